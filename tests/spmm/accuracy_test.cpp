// Every SpMM method, at every precision that it has, against the plain product.
#include <gmock/gmock.h>

#include <cmath>

#include <sptc/core/requests.hpp>

#include <sptc/product/spmv_chooser.hpp>

#include "spmm/several.hpp"
#include "support/files.hpp"

namespace test {
namespace {

using sptc::Method;
using sptc::Precision;

class Spmm : public testing::TestWithParam<std::tuple<sptc::Options, Place>> {
 protected:
  void SetUp() override {
    SPTC_SKIP_IF_ABSENT(call_.place);
    if (!runs_at(call_.place, call_.options.method)) GTEST_SKIP() << "needs a Hopper GPU";
  }

  bool takes_rows() const { return sptc::detail::is_spmm_only(call_.options.method); }

  /// In doubles by columns, as in PETSc, and by rows in the narrowest types that suit the
  /// precision.
  void expect_both_layouts(const Matrix& A, int count, const char* mode = "N") const {
    SeveralCall call = call_;
    call.mode = mode;
    const Columns x = random_columns(*mode == 'T' ? A.rows : A.columns, count);
    EXPECT_EQ(expect_contract(A, x, call).method, call.options.method);
    if (!takes_rows()) return;
    call.x_storage = call.y_storage = by_rows;
    const bool fits =
        std::all_of(A.values.begin(), A.values.end(), [](double a) { return std::fabs(a) < 1e30; });
    if (fits && precision_ != Precision::fp64)
      call.types = precision_ == Precision::f16 ? Types::half_x : Types::floats;
    EXPECT_EQ(expect_contract(A, x, call).method, call.options.method);
  }

  SeveralCall call_{std::get<1>(GetParam()), std::get<0>(GetParam())};
  Precision precision_ = call_.options.precision;
};

/// Windows of every height, empty rows, and rows that must be split.
Matrix mixed_rows() {
  std::vector<int> lengths(64, 40);
  lengths.insert(lengths.end(), {3, 0, 700, 1, 90, 0, 0, 0, 5, 5, 2100, 2, 2, 2, 33, 17, 9, 9, 1});
  Matrix A = with_lengths(lengths, 2500);
  const Matrix shared = with_lengths(std::vector(80, 20), 2500, 64);
  Matrix all = shared;
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (auto e = A.offsets[row]; e < A.offsets[row + 1]; ++e) all.add(A.indices[e], A.values[e]);
    all.end_row();
  }
  all.rows = shared.rows + A.rows;
  return all;
}

TEST_P(Spmm, AwkwardMatrices) {
  for (const NamedMatrix& each : awkward_matrices()) {
    SCOPED_TRACE(each.name);
    const Matrix A = each.make();
    expect_both_layouts(A, call_.place == Place::gpu ? 40 : 8);
    if (A.columns < 1000 || call_.place == Place::gpu) expect_both_layouts(A, 3, "T");
  }
}

TEST_P(Spmm, AnyNumberOfVectors) {
  const Matrix A = call_.place == Place::gpu ? mixed_rows() : with_lengths({3, 0, 150, 1, 9}, 160);
  for (const int count : {1, 2, 3, 7, 9, 16, 17, 32, 33, 64, 72, 128, 136})
    expect_both_layouts(A, count);
}

TEST_P(Spmm, RealMatrices) {
  const std::vector<Record> records = real_matrices();
  if (records.empty()) GTEST_SKIP() << "SPTC_TEST_DATA names no folder with matrices/expected.tsv";
  for (const Record& record : records) {
    SCOPED_TRACE(record.at("file"));
    const Matrix A = sptc::detail::read_host_csr<double>(record.at("file"));
    expect_both_layouts(A, 3, "T");
    if (call_.place != Place::gpu) continue;
    for (const int count : {1, 3, 8, 32, 33, 128}) expect_both_layouts(A, count);
  }
}

TEST_P(Spmm, LeadingDimensionsAndMisalignedStarts) {
  const Matrix A = from_rows({{1, 0, 2}, {0, 3, 0}, {4, 0, 5}});
  const Columns x{{1, 2, 3}, {4, 5, 6}};
  const Columns expected{{7, 6, 19}, {16, 15, 46}};
  const std::vector<Storage> storages{
      {true, 2}, {true, 2, 1}, {false, 6}, {false, 3}, {false, 8, 1}};
  for (const int count : {1, 2, 7, 8, 9, 17}) {
    Columns wide(count);
    Columns product(count);
    for (int c = 0; c < count; ++c)
      std::tie(wide[c], product[c]) = std::tie(x[c % 2], expected[c % 2]);
    for (const Storage& in : storages) {
      for (const Storage& out : storages) {
        std::tie(call_.x_storage, call_.y_storage) = std::tie(in, out);
        EXPECT_EQ(multiply_several(A, wide, call_).y, product);
      }
    }
  }
}

TEST_P(Spmm, AlphaAndBeta) {
  // Small whole numbers are exact at every precision.
  Matrix A = mixed_rows();
  for (double& value : A.values) value = std::round(2 * value);
  const Columns x(8, Vector(A.columns, 1.0));
  call_.y = Columns(8, ramp(A.rows));
  for (const auto& [beta, storage] : {std::pair(3.0, Storage{}), {1.0, by_rows}, {-1.0, by_rows}}) {
    call_.alpha = -2;
    call_.beta = beta;
    call_.x_storage = call_.y_storage = storage;
    Vector expected = ramp(A.rows);
    for (std::int64_t row = 0; row < A.rows; ++row) {
      expected[row] *= beta;
      for (auto e = A.offsets[row]; e < A.offsets[row + 1]; ++e) expected[row] -= 2 * A.values[e];
    }
    EXPECT_EQ(multiply_several(A, x, call_).y, Columns(8, expected));
  }
}

TEST_P(Spmm, TakesNewValuesWithoutANewAnalysis) {
  const Matrix A = mixed_rows();
  call_.new_values = random_vector(A.entries(), 7);
  for (double& value : call_.new_values) value *= 0x1p70;
  for (const char* mode : {"N", "T"}) {
    call_.mode = mode;
    const sptc::Report report =
        expect_contract(A, random_columns(*mode == 'T' ? A.rows : A.columns, 4), call_);
    if (takes_rows()) {
      EXPECT_EQ(std::pair(report.analyses, report.refreshes), std::pair(1L, 1L));
    }
  }
}

TEST_P(Spmm, EachColumnMayHaveItsOwnUnits) {
  const Matrix A = laplacian(40, 30);
  Columns x = random_columns(A.columns, 5);
  for (double& value : x[0]) value *= 1e-200;
  for (double& value : x[1]) value *= 1e200;
  // A sample of the column would miss these.
  x[2][601] = 1e9;
  x[3].assign(A.columns, 0);
  x[3][601] = 1e-30;
  expect_contract(A, x, call_);
}

TEST_P(Spmm, FloatsNearTheEndsOfTheirRange) {
  if (precision_ == Precision::fp64) call_.options.precision = Precision::fp32;
  call_.types = Types::floats;
  if (takes_rows()) call_.x_storage = call_.y_storage = by_rows;
  constexpr double most = std::numeric_limits<float>::max();
  expect_contract(from_rows({{0.25, 0.25}, {1e-40, 3e-41}}), Columns(8, {most, most}), call_);
  expect_contract(from_rows({{most, -most}, {most, 0}}), Columns(8, {0.25, 0.125}), call_);
}

TEST_P(Spmm, InfStaysInItsColumnAndWindow) {
  Columns x(8, Vector(200, 1.0));
  x[1][0] = INFINITY;
  const Columns y = multiply_several(identity(200), x, call_).y;
  EXPECT_FALSE(std::isfinite(y[1][0]));
  const int window = call_.options.method == Method::clustered ? 64 : 16;
  EXPECT_EQ(Vector(y[1].begin() + window, y[1].end()), Vector(200 - window, 1.0));
  EXPECT_EQ(y[0], x[0]);
  EXPECT_EQ(y[2], x[2]);
}

TEST_P(Spmm, WithoutRoundingAnInfReachesOnlyTheRowsThatHaveItsColumn) {
  if (call_.options.precision != Precision::fp64 || call_.options.method == Method::tiles)
    GTEST_SKIP() << "padding may spread it";
  for (Matrix A : {in_blocks(laplacian(5, 6), 3), with_lengths({5000, 3, 4000, 0, 9}, 6000)}) {
    for (std::size_t e = 0; e < A.values.size(); e += 7) A.values[e] = 0;
    for (const int count : {3, 35}) {
      Columns x = random_columns(A.columns, count);
      for (int c = 0; c < count; c += 2) x[c][A.indices[std::size_t{5} * c]] = INFINITY;
      for (const bool by_columns : {true, !takes_rows()}) {
        call_.x_storage = call_.y_storage = {by_columns};
        expect_contract(A, x, call_);
      }
    }
  }
}

TEST_P(Spmm, StoredZerosAreEntries) {
  Matrix A = with_lengths(std::vector(40, 12), 30);
  const Vector values = A.values;
  for (std::size_t e = 0; e < values.size(); ++e) A.values[e] = e % 3 == 0 ? values[e] : 0;
  expect_contract(A, random_columns(A.columns, 4), call_);
  call_.new_values = values;
  expect_contract(A, random_columns(A.columns, 4), call_);
}

TEST_P(Spmm, SplitRowsGiveTheSameBitsEachTime) {
  const Matrix A = with_lengths({5000, 3, 4000, 6000}, 6000);
  const Columns x = random_columns(A.columns, 8);
  const Columns first = multiply_several(A, x, call_).y;
  for (int again = 0; again < 2; ++again) EXPECT_EQ(multiply_several(A, x, call_).y, first);
}

std::vector<sptc::Options> all_options() {
  std::vector<sptc::Options> all{
      {Method::rows, Precision::fp64},   {Method::rows, Precision::fp32},
      {Method::rows, Precision::f16},    {Method::tiles, Precision::fp32},
      {Method::cached, Precision::fp64}, {Method::cached, Precision::fp32}};
  for (const auto& [method, definition] : sptc::detail::own_methods()) {
    if (!sptc::detail::is_spmm_only(method)) all.push_back({method, definition.highest_precision});
  }
  for (const Precision precision :
       {Precision::fp64, Precision::tf32, Precision::f16, Precision::bf16}) {
    all.push_back({Method::tiles, precision});
    all.push_back({Method::condensed, precision, precision == Precision::tf32});
    if (precision != Precision::fp64) all.push_back({Method::matched, precision});
    if (precision >= Precision::f16)
      all.push_back({Method::clustered, precision, precision == Precision::bf16});
  }
  return all;
}

INSTANTIATE_TEST_SUITE_P(, Spmm, testing::Combine(testing::ValuesIn(all_options()), both_places),
                         [](const auto& each) {
                           const sptc::Options& options = std::get<0>(each.param);
                           return std::string(name(options.method)) + "_" +
                                  name(options.precision) + "_" + name(std::get<1>(each.param));
                         });

}  // namespace
}  // namespace test
