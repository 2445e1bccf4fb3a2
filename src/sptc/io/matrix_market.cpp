// The grammar of Matrix Market files. Memory grows with the entries actually read, never with the
// count that the file declares.
#include <algorithm>
#include <initializer_list>
#include <limits>
#include <new>
#include <numeric>
#include <tuple>

#include <sptc/io/host_csr.hpp>
#include <sptc/io/text_reader.hpp>

namespace sptc::detail {
namespace {

enum class Field { real, integer, pattern, complex };
enum class Symmetry { general, symmetric, skew, hermitian };

struct Header {
  bool dense = false;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;
  std::int64_t size_line = 0;
};

template <class Value>
struct Entry {
  std::int32_t row;
  std::int32_t column;
  Value value;
  std::int64_t line;  ///< negative for the mirror image of that line's entry
};

std::string lower_case(std::string_view word) {
  std::string text(word);
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

/// The position of the banner's word `i` among the valid ones.
int keyword(const TextReader& in, std::size_t i, const std::string& what,
            std::initializer_list<std::string_view> valid) {
  const std::string word = i < in.words().size() ? lower_case(in.words()[i]) : "";
  const auto* found = std::find(valid.begin(), valid.end(), word);
  if (found != valid.end()) return static_cast<int>(found - valid.begin());
  std::string list;
  for (const std::string_view each : valid) list += (list.empty() ? "" : ", ") + std::string(each);
  in.fail("the banner's " + what + " is " + (word.empty() ? "missing" : quote(word)) +
          "; the valid words are " + list);
}

bool next_data_line(TextReader& in) {
  while (in.next_line()) {
    if (in.words()[0][0] != '%') return true;
  }
  return false;
}

void expect_no_more(const TextReader& in, std::size_t used) {
  if (in.words().size() > used && in.words()[used][0] != '%') {
    in.fail("the banner calls for " + std::to_string(used) + " numbers on this line, but " +
            quote(in.words()[used]) + " follows them");
  }
}

Header read_banner(TextReader& in) {
  if (!in.next_line()) in.fail_at(0, "the file is empty");
  const std::string first = lower_case(in.words()[0]);
  if (first != "%%matrixmarket" && first != "%matrixmarket") {
    const auto is_tar_magic = [](std::string_view word) {
      return word.find(std::string_view("\0ustar", 6)) != std::string_view::npos;
    };
    in.fail(std::any_of(in.words().begin(), in.words().end(), is_tar_magic)
                ? "this is a tar archive; unpack it and name the .mtx file inside"
                : "no banner; a Matrix Market file begins like "
                  "'%%MatrixMarket matrix coordinate real general'");
  }
  Header header;
  keyword(in, 1, "object", {"matrix"});
  header.dense = keyword(in, 2, "format", {"coordinate", "array"}) == 1;
  const int field = keyword(in, 3, "field", {"real", "integer", "pattern", "complex", "double"});
  header.field = field > static_cast<int>(Field::complex) ? Field::real : static_cast<Field>(field);
  header.symmetry = static_cast<Symmetry>(
      keyword(in, 4, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
  if (header.dense && header.field == Field::pattern) in.fail("an array cannot be a pattern");
  return header;
}

void read_size(TextReader& in, Header& header) {
  if (!next_data_line(in)) in.fail("the file ends before the line with the matrix's size");
  header.size_line = in.line_number();
  header.rows = in.integer(0, "row count", 0, std::numeric_limits<std::int32_t>::max());
  header.columns = in.integer(1, "column count", 0, std::numeric_limits<std::int32_t>::max());
  if (!header.dense) {
    header.entries = in.integer(2, "entry count", 0, std::numeric_limits<std::int64_t>::max());
  } else if (header.symmetry == Symmetry::general) {
    header.entries = header.rows * header.columns;
  } else {
    header.entries = header.rows * (header.rows + (header.symmetry == Symmetry::skew ? -1 : 1)) / 2;
  }
  expect_no_more(in, header.dense ? 2 : 3);
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    in.fail("the banner declares a symmetry, but the matrix is not square: " +
            std::to_string(header.rows) + " by " + std::to_string(header.columns));
  }
}

template <class Value>
Value read_value(const TextReader& in, Field field, std::size_t word) {
  Value value = field == Field::pattern ? 1 : in.number(word++, "value");
  if constexpr (!std::is_arithmetic_v<Value>) {
    if (field == Field::complex) value.imag(in.number(word++, "imaginary part"));
  }
  expect_no_more(in, word);
  return value;
}

template <class Value>
Value mirrored(Value value, Symmetry symmetry) {
  if constexpr (!std::is_arithmetic_v<Value>) {
    if (symmetry == Symmetry::hermitian) return std::conj(value);
  }
  return symmetry == Symmetry::skew ? -value : value;
}

template <class Value>
std::vector<Entry<Value>> read_entries(TextReader& in, const Header& header) {
  const bool general = header.symmetry == Symmetry::general;
  // An array lists each column from the top, or from the top of its lower triangle.
  const auto top_of = [&](std::int64_t column) {
    return general ? 0 : column + (header.symmetry == Symmetry::skew ? 1 : 0);
  };
  std::vector<Entry<Value>> entries;
  std::int64_t row = top_of(0) - 1;
  std::int64_t column = 0;
  for (std::int64_t count = 0; count < header.entries; ++count) {
    if (!next_data_line(in)) {
      in.fail_at(header.size_line, std::to_string(header.entries) +
                                       " entries are declared, but the file ends after " +
                                       std::to_string(count));
    }
    if (!header.dense) {
      row = in.integer(0, "row index", 1, header.rows) - 1;
      column = in.integer(1, "column index", 1, header.columns) - 1;
    } else if (++row == header.rows) {
      row = top_of(++column);
    }
    const auto value = read_value<Value>(in, header.field, header.dense ? 0 : 2);
    const auto i = static_cast<std::int32_t>(row);
    const auto j = static_cast<std::int32_t>(column);
    if (i == j && header.symmetry == Symmetry::skew && value != Value{0}) {
      in.fail("a skew-symmetric matrix must have zeros on its diagonal");
    }
    entries.push_back({i, j, value, in.line_number()});
    if (i != j && !general) {
      entries.push_back({j, i, mirrored(value, header.symmetry), -in.line_number()});
    }
  }
  if (next_data_line(in)) {
    in.fail("there are more entries than the " + std::to_string(header.entries) + " declared");
  }
  return entries;
}

template <class Value>
HostCsr<Value> compress(const TextReader& in, const Header& header,
                        std::vector<Entry<Value>> entries) {
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
    return std::make_tuple(a.row, a.column, std::abs(a.line)) <
           std::make_tuple(b.row, b.column, std::abs(b.line));
  });
  HostCsr<Value> matrix{
      header.rows, header.columns, std::vector<std::int64_t>(header.rows + 1), {}, {}};
  const Entry<Value>* previous = nullptr;
  for (const Entry<Value>& entry : entries) {
    if (previous == nullptr || previous->row != entry.row || previous->column != entry.column) {
      matrix.add(entry.column, entry.value);
      ++matrix.offsets[entry.row + 1];
    } else if ((previous->line < 0) == (entry.line < 0)) {
      matrix.values.back() += entry.value;
    } else {
      in.fail_at(std::abs(entry.line),
                 "this entry mirrors that of line " + std::to_string(std::abs(previous->line)) +
                     "; store one triangle only, or declare the matrix general");
    }
    previous = &entry;
  }
  std::partial_sum(matrix.offsets.begin(), matrix.offsets.end(), matrix.offsets.begin());
  return matrix;
}

}  // namespace

template <class Value>
HostCsr<Value> read_host_csr(const std::string& path) {
  TextReader in(path);
  Header header = read_banner(in);
  if (std::is_arithmetic_v<Value> && header.field == Field::complex) {
    in.fail("the matrix is complex, but real scalars were asked for");
  }
  read_size(in, header);
  try {
    return compress(in, header, read_entries<Value>(in, header));
  } catch (const std::bad_alloc&) {
    in.fail_at(header.size_line, "a matrix of this size does not fit in memory");
  }
}

template HostCsr<double> read_host_csr(const std::string&);
template HostCsr<std::complex<double>> read_host_csr(const std::string&);

}  // namespace sptc::detail
