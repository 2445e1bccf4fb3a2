#include <gmock/gmock.h>
#include <lzma.h>
#include <zlib.h>

#include <sptc/matrix_market.hpp>

#include <KokkosSparse_CrsMatrix.hpp>

#include "support/files.hpp"
#include "support/matrices.hpp"

namespace test {
namespace {

using sptc::detail::read_host_csr;
using testing::HasSubstr;
using Complex = std::complex<double>;
using Dense = std::vector<Vector>;

const std::string general = "%%MatrixMarket matrix coordinate real general\n";
const std::string plain = general + "2 3 3\n1 1 1.5\n1 3 -2\n2 2 400\n";
const Dense plain_rows{{1.5, 0, -2}, {0, 400, 0}};

Matrix read(const std::string& bytes) { return read_host_csr<double>(TemporaryFile(bytes).path()); }

Dense rows_of(const std::string& bytes) {
  const Matrix A = read(bytes);
  Dense rows(A.rows, Vector(A.columns));
  for (std::int64_t i = 0; i < A.rows; ++i) {
    for (auto e = A.offsets[i]; e < A.offsets[i + 1]; ++e) rows[i][A.indices[e]] = A.values[e];
  }
  return rows;
}

/// The message, less the file's name with which it must begin.
std::string refusal_of(const std::string& path) {
  try {
    read_host_csr<double>(path);
  } catch (const std::runtime_error& error) {
    EXPECT_THAT(error.what(), testing::StartsWith(path));
    return error.what() + path.size();
  }
  return "no error";
}

std::string refusal(const std::string& bytes) { return refusal_of(TemporaryFile(bytes).path()); }

std::string replaced(const std::string& text, char old, const std::string& with) {
  std::string result;
  for (const char c : text) result += c == old ? with : std::string(1, c);
  return result;
}

std::string utf16(const std::string& text, bool little) {
  std::string result = little ? "\xFF\xFE" : "\xFE\xFF";
  for (const char c : text) result += little ? std::string{c, '\0'} : std::string{'\0', c};
  return result;
}

std::string gzipped(const std::string& text) {
  const TemporaryFile file("");
  gzFile out = gzopen(file.path().c_str(), "wb");
  gzwrite(out, text.data(), static_cast<unsigned>(text.size()));
  gzclose(out);
  std::ifstream in(file.path(), std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

std::string xz(const std::string& text) {
  std::string out(text.size() + 1000, '\0');
  std::size_t size = 0;
  EXPECT_EQ(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC64, nullptr,
                                    reinterpret_cast<const std::uint8_t*>(text.data()), text.size(),
                                    reinterpret_cast<std::uint8_t*>(out.data()), &size, out.size()),
            LZMA_OK);
  return out.substr(0, size);
}

TEST(MatrixMarket, TakesFilesAsPeopleSaveThem) {
  const std::string long_comment =
      general + "%" + std::string(200000, 'x') + "\n" + plain.substr(general.size());
  for (const std::string& bytes :
       {plain, replaced(plain, '\n', "\r\n"), replaced(plain, '\n', "\r"),
        replaced(plain, '\n', " \n\n% note\n "), replaced(plain, ' ', "\t  "),
        "\xEF\xBB\xBF" + plain, "\n" + plain + "\x1A", plain.substr(0, plain.size() - 1),
        utf16(long_comment, true), utf16(plain, false), gzipped(long_comment), xz(long_comment),
        xz(plain.substr(0, 50)) + xz(plain.substr(50)),
        std::string("%matrixmarket MATRIX Coordinate Double GENERAL\n2 3 3\n2 2 4D2\n1 3 -2.\n1 1 "
                    "+.15E+1 % last\n"),
        general + "2.0 3 3\n1.0e+00 1 1.5\n1 3 -2\n2 2 0.4+003\n",
        std::string("%%MatrixMarket matrix array real general\n2 3\n1.5\n0\n0\n400\n-2\n0\n")}) {
    EXPECT_EQ(rows_of(bytes), plain_rows) << bytes.substr(0, 200);
  }
}

TEST(MatrixMarket, ExpandsSymmetries) {
  const std::string head = "%%MatrixMarket matrix ";
  EXPECT_EQ(rows_of(head + "coordinate integer symmetric\n2 2 2\n1 1 5\n2 1 7\n"),
            (Dense{{5, 7}, {7, 0}}));
  EXPECT_EQ(rows_of(head + "coordinate pattern symmetric\n2 2 1\n1 2\n"), (Dense{{0, 1}, {1, 0}}));
  EXPECT_EQ(rows_of(head + "coordinate real skew-symmetric\n2 2 1\n2 1 7\n"),
            (Dense{{0, -7}, {7, 0}}));
  EXPECT_EQ(rows_of(head + "array real symmetric\n2 2\n1\n2\n3\n"), (Dense{{1, 2}, {2, 3}}));
  EXPECT_EQ(rows_of(head + "array real skew-symmetric\n3 3\n1\n2\n3\n"),
            (Dense{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}}));
  const TemporaryFile hermitian(head + "coordinate complex hermitian\n2 2 1\n2 1 1 2\n");
  EXPECT_EQ(read_host_csr<Complex>(hermitian.path()).values,
            (std::vector<Complex>{{1, -2}, {1, 2}}));
  EXPECT_THAT(refusal_of(hermitian.path()), HasSubstr(":1: the matrix is complex"));
}

TEST(MatrixMarket, SumsRepeatsAndKeepsZeros) {
  const Matrix A = read(general + "1 3 5\n1 3 1\n1 1 0\n1 3 -1\n1 2 1e-400\n1 2 4e-320\n");
  EXPECT_EQ(A.indices, (std::vector<std::int32_t>{0, 1, 2}));
  EXPECT_EQ(A.values, (Vector{0, 4e-320, 0}));
}

TEST(MatrixMarket, RefusalsNameTheLineAndTheCause) {
  const std::string symmetric = "%%MatrixMarket matrix coordinate real symmetric\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", ": the file is empty"},
      {"2 2 1\n", ":1: no banner"},
      {"%%MatrixMarket matrix coordinate real\n", ":1: the banner's symmetry is missing"},
      {"%%MatrixMarket vector coordinate real general\n", ":1: the banner's object is 'vector'"},
      {general, ":1: the file ends before"},
      {general + "99999999999999999999 2 1\n",
       ":2: the row count '99999999999999999999' is outside"},
      {general + "2 -2 1\n", ":2: the column count '-2' is outside"},
      {general + "2 2 4000000000000\n1 1 1\n",
       ":2: 4000000000000 entries are declared, but the file ends after 1"},
      {general + "2 2 1\r\n\r\n0 1 1\r\n", ":4: the row index '0' is outside the range 1 to 2"},
      {general + "2 2 1\n1 1.5 1\n", ":3: the column index '1.5' is not a whole number"},
      {general + "2 2 1\n1 1\n", ":3: the value is missing"},
      {general + "2 2 1\n1 1 1,5\n", ":3: the value '1,5' is not a number; separate"},
      {general + "2 2 1\n1 1 1-2\n", ":3: the value '1-2' is not a number"},
      {general + "2 2 1\n1 1 1e999\n", ":3: the value '1e999' is beyond the range"},
      {general + "2 2 1\n1 1 1 2\n", ":3: the banner calls for 3 numbers"},
      {general + "2 2 1\n1 1 1\n2 2 1\n", ":4: there are more entries than the 1 declared"},
      {symmetric + "3 2 0\n", ":2: the banner declares a symmetry"},
      {symmetric + "2 2 2\n2 1 5\n1 2 5\n", ":4: this entry mirrors that of line 3"},
      {"%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n1 1 5\n",
       ":3: a skew-symmetric"},
      {gzipped(plain).substr(0, 40), ": the gzip data is damaged"},
      {xz(plain).substr(0, 100), ": the xz data is damaged"},
      {"BZh91AY", ": it is compressed by bzip2"},
      {gzipped("a.mtx" + std::string(252, '\0') + "ustar  " + plain), ":1: this is a tar archive"},
  };
  for (const auto& [bytes, cause] : cases) EXPECT_THAT(refusal(bytes), testing::StartsWith(cause));
  EXPECT_THAT(refusal(replaced(plain, ' ', "\xC2\xA0")), HasSubstr("not plain ASCII"));
  EXPECT_THAT(refusal_of(testing::TempDir() + "sptc-absent"), HasSubstr("No such file"));
  EXPECT_THAT(refusal_of(testing::TempDir()), HasSubstr("Is a directory"));
}

TEST(MatrixMarket, FillsACrsMatrixOrSaysWhyNot) {
  using Device = Kokkos::Device<Kokkos::DefaultHostExecutionSpace, Kokkos::HostSpace>;
  using Single = KokkosSparse::CrsMatrix<float, short, Device, void, int>;
  const auto A = sptc::read_matrix_market<Single>(TemporaryFile(plain).path());
  EXPECT_EQ(
      std::tuple(A.numRows(), A.numCols(), A.graph.row_map(1), A.graph.entries(1), A.values(2)),
      std::tuple(2, 3, 2, 2, 400));
  for (const char* too_large : {"1 1 1\n1 1 1e300\n", "1 40000 0\n"}) {
    EXPECT_THAT(
        [&] { sptc::read_matrix_market<Single>(TemporaryFile(general + too_large).path()); },
        testing::ThrowsMessage<std::runtime_error>(HasSubstr("too large for the")));
  }
}

TEST(MatrixMarket, GivesTheExpectedVerdicts) {
  const std::vector<Record> records = expected_results("mtx-cases");
  if (records.empty()) GTEST_SKIP() << "SPTC_TEST_DATA names no folder with mtx-cases/expected.tsv";
  for (const Record& record : records) {
    SCOPED_TRACE(record.at("file"));
    const std::string message = refusal_of(record.at("file"));
    EXPECT_EQ(message == "no error", record.at("verdict") == "ok") << message;
    if (const std::string& note = record.at("note"); note.rfind("line ", 0) == 0) {
      EXPECT_THAT(message,
                  testing::StartsWith(":" + std::to_string(std::stoi(note.substr(5))) + ":"));
    }
    if (record.at("verdict") == "refuse") continue;
    const auto A = read_host_csr<Complex>(record.at("file"));
    EXPECT_EQ(std::tuple(A.rows, A.columns, A.entries()),
              std::tuple(std::stoi(record.at("rows")), std::stoi(record.at("cols")),
                         std::stoi(record.at("entries"))));
    for (const bool weighted : {false, true}) {
      Complex sum = 0;
      for (int i = 0; i < A.rows; ++i) {
        for (auto e = A.offsets[i]; e < A.offsets[i + 1]; ++e) {
          sum += A.values[e] * (1.0 + A.indices[e]) * (weighted ? (1.0 + i) * (1 + i) : 1);
        }
      }
      double real = 0;
      double imaginary = 0;
      std::istringstream(record.at(weighted ? "weighted_sum_y" : "sum_y")) >> real >> imaginary;
      EXPECT_EQ(sum, Complex(real, imaginary));
    }
  }
}

}  // namespace
}  // namespace test
