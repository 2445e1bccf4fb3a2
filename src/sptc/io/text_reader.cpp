#include <sptc/io/text_reader.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>

namespace sptc::detail {
namespace {

constexpr std::size_t block_bytes = 1 << 16;
constexpr std::size_t longest_line = 1 << 24;

/// The last is the end-of-file mark that DOS editors leave.
bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\x1A'; }

bool is_printable(char c) { return c >= ' ' && c <= '~'; }

template <class Number>
std::errc parse(std::string_view text, Number& number) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return end == text.data() + text.size() ? error : std::errc::invalid_argument;
}

/// Fortran writes 1.5D+03, and drops the letter to fit three digits: 1.5-103.
std::string from_fortran(std::string_view word) {
  std::string text(word);
  const std::size_t letter = text.find_first_of("dDeE");
  const std::size_t sign = text.find_first_of("+-", 1);
  if (letter != std::string::npos) {
    text[letter] = 'e';
  } else if (sign != std::string::npos && text.find('.') < sign && text.size() - sign == 4) {
    text.insert(sign, "e");
  }
  return text;
}

}  // namespace

std::string quote(std::string_view word) {
  constexpr std::size_t longest = 40;
  std::string text(word.substr(0, longest));
  std::replace_if(
      text.begin(), text.end(), [](char c) { return !is_printable(c); }, '?');
  return "'" + text + (word.size() > longest ? "...'" : "'");
}

TextReader::TextReader(std::string path) : path_(std::move(path)) {
  try {
    source_ = open_bytes(path_);
  } catch (const std::runtime_error& error) {
    fail_at(0, error.what());
  }
}

void TextReader::fail(const std::string& cause) const {
  // No-break spaces and colour codes look like good text in an editor.
  const bool odd = std::any_of(line_.begin(), line_.end(),
                               [](char c) { return !is_printable(c) && !is_blank(c); });
  fail_at(line_number_,
          cause + (odd ? " (the line has characters that are not plain ASCII text)" : ""));
}

void TextReader::fail_at(std::int64_t line, const std::string& cause) const {
  throw std::runtime_error(path_ + (line > 0 ? ":" + std::to_string(line) : "") + ": " + cause);
}

bool TextReader::refill() {
  block_.resize(block_bytes);
  try {
    block_.resize(source_->read(block_.data(), block_.size()));
  } catch (const std::runtime_error& error) {
    fail_at(0, error.what());
  }
  position_ = 0;
  if (!started_) {
    started_ = true;
    if (block_.compare(0, 3, "\xEF\xBB\xBF") == 0) position_ = 3;
    if (block_.compare(0, 2, "\xFF\xFE") == 0) utf16_low_byte_ = 0;
    if (block_.compare(0, 2, "\xFE\xFF") == 0) utf16_low_byte_ = 1;
    if (utf16_low_byte_ >= 0) position_ = 1;
  }
  if (utf16_low_byte_ >= 0) {
    // Only comments can hold more than ASCII, so nothing else need be decoded.
    for (std::size_t i = 0; i + 1 < block_.size(); i += 2) {
      block_[i / 2] = block_[i + 1 - utf16_low_byte_] == 0 ? block_[i + utf16_low_byte_] : '?';
    }
    block_.resize(block_.size() / 2);
  }
  return position_ < block_.size();
}

bool TextReader::read_line() {
  line_.clear();
  ++line_number_;
  while (position_ < block_.size() || refill()) {
    const char c = block_[position_++];
    const bool second_of_pair = after_carriage_return_ && c == '\n';
    after_carriage_return_ = c == '\r';
    if (second_of_pair) continue;
    if (c == '\n' || c == '\r') return true;
    if (line_.size() == longest_line) fail("the line is longer than 16 MiB");
    line_.push_back(c);
  }
  if (line_.empty()) --line_number_;
  return !line_.empty();
}

bool TextReader::next_line() {
  words_.clear();
  while (words_.empty() && read_line()) {
    auto end = line_.cbegin();
    while (true) {
      const auto begin = std::find_if_not(end, line_.cend(), is_blank);
      if (begin == line_.cend()) break;
      end = std::find_if(begin, line_.cend(), is_blank);
      words_.emplace_back(&*begin, end - begin);
    }
  }
  return !words_.empty();
}

std::string_view TextReader::word(std::size_t i, std::string_view what) const {
  if (i >= words_.size()) fail("the " + std::string(what) + " is missing");
  return words_[i];
}

double TextReader::number(std::size_t i, std::string_view what) const {
  const std::string_view text = word(i, what);
  double value = 0;
  if (parse(text, value) == std::errc()) return value;
  const std::string usual = from_fortran(text);
  const std::errc error = parse(usual, value);
  if (error == std::errc()) return value;
  const std::string subject = "the " + std::string(what) + " " + quote(text);
  if (error == std::errc::result_out_of_range) {
    long double wide = 0;
    if (parse(usual, wide) == std::errc() && std::fabs(wide) < 1) return static_cast<double>(wide);
    fail(subject + " is beyond the range of double precision");
  }
  fail(subject + " is not a number" +
       (text.find_first_of(",;") != std::string_view::npos
            ? "; separate fields by blanks and write decimals with a point"
            : ""));
}

std::int64_t TextReader::integer(std::size_t i, std::string_view what, std::int64_t least,
                                 std::int64_t most) const {
  const std::string_view text = word(i, what);
  std::int64_t value = 0;
  bool in_range = true;
  if (parse(text, value) != std::errc()) {
    const double real = number(i, what);
    if (real != std::floor(real)) {
      fail("the " + std::string(what) + " " + quote(text) + " is not a whole number");
    }
    in_range = std::fabs(real) < 0x1p53;
    if (in_range) value = static_cast<std::int64_t>(real);
  }
  if (!in_range || value < least || value > most) {
    fail("the " + std::string(what) + " " + quote(text) + " is outside the range " +
         std::to_string(least) + " to " + std::to_string(most));
  }
  return value;
}

}  // namespace sptc::detail
