// Reads a text file as lines of words and numbers, and words its errors as "FILE:LINE: cause".
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <sptc/io/byte_source.hpp>

namespace sptc::detail {

/// Takes any line ends, and UTF-8 or UTF-16 byte order marks. Independent of the locale.
class TextReader {
 public:
  explicit TextReader(std::string path);

  /// Moves to the next line that is not blank; false at the end of the file.
  bool next_line();
  /// The line's words, which blanks separate; never empty.
  const std::vector<std::string_view>& words() const { return words_; }
  std::int64_t line_number() const { return line_number_; }

  /// Word `i` as a number; `what` names it in errors. Fortran's exponents are understood.
  double number(std::size_t i, std::string_view what) const;
  /// The same for a whole number from `least` to `most`, which may be written like 3.0 or 1e3.
  std::int64_t integer(std::size_t i, std::string_view what, std::int64_t least,
                       std::int64_t most) const;

  /// Throw std::runtime_error. Line 0 stands for the file as a whole.
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_at(std::int64_t line, const std::string& cause) const;

 private:
  bool refill();
  bool read_line();
  std::string_view word(std::size_t i, std::string_view what) const;

  std::string path_;
  std::unique_ptr<ByteSource> source_;
  std::string block_;
  std::size_t position_ = 0;
  bool started_ = false;
  int utf16_low_byte_ = -1;
  bool after_carriage_return_ = false;
  std::string line_;
  std::int64_t line_number_ = 0;
  std::vector<std::string_view> words_;
};

/// A word from a file, quoted and made safe and short enough for a message.
std::string quote(std::string_view word);

}  // namespace sptc::detail
