// Every method and precision against the contracts, in the emulator and on the GPU.
#include <cmath>
#include <numeric>

#include <sptc/product/spmv_chooser.hpp>

#include "support/files.hpp"
#include "support/product.hpp"
#include "support/reference.hpp"

namespace test {
namespace {

using sptc::Method;
using sptc::Precision;

template <class Values>
Values in_single_precision(Values values) {
  for (double& value : values) value = static_cast<float>(value);
  return values;
}

Vector scaled(Vector values, int exponent) {
  for (double& value : values) value = std::ldexp(value, exponent);
  return values;
}

using Setting = std::tuple<Place, Method, Precision>;

class Accuracy : public testing::TestWithParam<Setting> {
 protected:
  void SetUp() override { SPTC_SKIP_IF_ABSENT(call_.place); }

  /// Also checks that the method asked for did the work.
  void expect_contract(const Matrix& A, const Vector& x, const char* mode = "N") const {
    Call call = call_;
    call.mode = mode;
    const Outcome outcome = multiply(A, x, call);
    EXPECT_TRUE(keeps_contract(*mode == 'N' ? A : transpose(A), x, outcome.y, precision_)) << mode;
    if (call.options.method != Method::automatic) {
      EXPECT_EQ(outcome.report.method, call.options.method);
    }
  }

  const Precision precision_ = std::get<2>(GetParam());
  Call call_{std::get<0>(GetParam()), {std::get<1>(GetParam()), precision_}};
};

/// Scalar methods store f16 for bf16 too, so only tensor cores are tried with both.
std::vector<Setting> all_settings() {
  std::vector<Setting> settings;
  for (const Place place : {Place::emulator, Place::gpu}) {
    settings.emplace_back(place, Method::automatic, Precision::fp64);
    for (const auto& [method, definition] : sptc::detail::own_methods()) {
      if (sptc::detail::is_spmm_only(method)) continue;
      for (const Precision precision :
           {Precision::fp64, Precision::tf32, Precision::f16, Precision::bf16}) {
        if (precision >= definition.highest_precision &&
            (precision != Precision::f16 || definition.emulated_on_host))
          settings.emplace_back(place, method, precision);
      }
    }
  }
  return settings;
}

std::string setting_name(const testing::TestParamInfo<Setting>& info) {
  const auto [place, method, precision] = info.param;
  return std::string(sptc::name(method)) + "_" + sptc::name(precision) + "_" + name(place);
}

INSTANTIATE_TEST_SUITE_P(, Accuracy, testing::ValuesIn(all_settings()), setting_name);

TEST_P(Accuracy, AwkwardMatrices) {
  for (const NamedMatrix& each : awkward_matrices()) {
    SCOPED_TRACE(each.name);
    const Matrix A = each.make();
    expect_contract(A, random_vector(A.columns));
    expect_contract(A, random_vector(A.rows), "T");
  }
}

TEST_P(Accuracy, AwkwardMatricesInSinglePrecision) {
  if (precision_ == Precision::fp64) call_.options.precision = Precision::fp32;
  for (const NamedMatrix& each : awkward_matrices()) {
    Matrix A = each.make();
    A.values = in_single_precision(A.values);
    const Vector x = in_single_precision(random_vector(A.columns));
    EXPECT_TRUE(
        keeps_contract(A, x, multiply<float>(A, x, call_).y, call_.options.precision, 0x1p-126))
        << each.name;
  }
}

TEST_P(Accuracy, RealMatrices) {
  const std::vector<Record> records = real_matrices();
  if (records.empty()) GTEST_SKIP() << "SPTC_TEST_DATA names no folder with matrices/expected.tsv";
  for (const Record& record : records) {
    SCOPED_TRACE(record.at("file"));
    const Matrix A = sptc::detail::read_host_csr<double>(record.at("file"));
    EXPECT_EQ(A.entries(), std::stoll(record.at("entries")));
    expect_contract(A, random_vector(A.columns));
    expect_contract(A, ramp(A.columns));
    expect_contract(A, random_vector(A.rows), "T");
    const Vector y = multiply(A, ramp(A.columns), call_).y;
    EXPECT_NEAR(std::accumulate(y.begin(), y.end(), 0.0), std::stod(record.at("sum_y")),
                std::stod(record.at("sum_abs")) * (precision_ == Precision::fp64 ? 1e-12 : 0.01));
  }
}

const Matrix& all_classes() {
  static const Matrix A =
      with_lengths({3, 3, 3, 20, 20, 20, 1, 1, 1, 90, 90, 90, 300, 0, 0, 2100}, 2500, 3);
  return A;
}

TEST_P(Accuracy, AlphaAndBeta) {
  // Small whole numbers are exact at every precision.
  Matrix A = all_classes();
  for (double& value : A.values) value = std::round(2 * value);
  const Vector x(A.columns, 1.0);
  const Vector product = multiply(A, x, call_).y;
  ASSERT_TRUE(keeps_contract(A, x, product, Precision::fp64));
  call_.alpha = -2;
  call_.beta = 3;
  call_.y = ramp(A.rows);
  const Vector y = multiply(A, x, call_).y;
  for (std::size_t i = 0; i < y.size(); ++i) EXPECT_EQ(y[i], -2 * product[i] + 3 * call_.y[i]) << i;
}

TEST_P(Accuracy, BetaZeroIgnoresAnOldNan) {
  const Matrix A = from_rows({{1, 2, 0}, {0, 0, 0}, {0, 0, 3}});
  EXPECT_EQ(multiply(A, {1, 2, 3}, call_).y, (Vector{5, 0, 9}));
  call_.mode = "T";
  EXPECT_EQ(multiply(A, {1, 2, 3}, call_).y, (Vector{1, 2, 9}));
}

TEST_P(Accuracy, AlphaZeroOnlyScalesY) {
  call_.alpha = 0;
  EXPECT_EQ(multiply(identity(2), {NAN, 1}, call_).y, (Vector{0, 0}));
  call_.beta = 2;
  call_.y = {7, 7};
  EXPECT_EQ(multiply(identity(2), {NAN, 1}, call_).y, (Vector{14, 14}));
}

TEST_P(Accuracy, AnEmptyMatrixLeavesTheAddend) {
  call_.beta = 1;
  call_.y = {7, 7};
  EXPECT_EQ(multiply(with_lengths({0, 0}, 2), {1, 1}, call_).y, (Vector{7, 7}));
  EXPECT_EQ(multiply(with_lengths({0, 0}, 0), {}, call_).y, (Vector{7, 7}));
}

TEST_P(Accuracy, LongRowsOfOnes) {
  for (const int length : {255, 256, 257, 4097, 65537}) {
    const Matrix A = from_rows({Vector(length, 1.0)});
    EXPECT_EQ(multiply(A, Vector(length, 1.0), call_).y[0], length);
    expect_contract(A, ramp(length));
    if (precision_ == Precision::fp64) {
      EXPECT_EQ(multiply(A, ramp(length), call_).y[0], 0.5 * length * (length + 1));
    }
  }
}

TEST_P(Accuracy, AnyUnitsGiveTheSameDigits) {
  if (call_.options.method == Method::automatic) GTEST_SKIP() << "csr need not repeat its bits";
  Matrix A = all_classes();
  const Vector x = random_vector(A.columns);
  const Vector y = multiply(A, x, call_).y;
  for (const auto& [for_a, for_x] :
       {std::pair{1000, -1000}, {-1000, 1000}, {500, 500}, {-450, -450}, {0, 17}, {-40, 0}}) {
    A.values = scaled(all_classes().values, for_a);
    EXPECT_EQ(multiply(A, scaled(x, for_x), call_).y, scaled(y, for_a + for_x))
        << for_a << " " << for_x;
  }
}

TEST_P(Accuracy, XThatGrowsAlongARow) {
  Vector x = random_vector(all_classes().columns);
  for (std::size_t j = 0; j < x.size(); ++j) x[j] = std::ldexp(x[j], static_cast<int>(j / 2) - 600);
  const Matrix A = from_rows({random_vector(all_classes().columns)});
  expect_contract(A, x);
  expect_contract(all_classes(), x);
}

TEST_P(Accuracy, SubnormalAndZeroInputs) {
  expect_contract(all_classes(), Vector(all_classes().columns, 0.0));
  expect_contract(all_classes(), scaled(random_vector(all_classes().columns), -1050));
  expect_contract(from_rows({{0x1p-1060, 0x1p-1070}, {0x1p1023, 0}}), {0.5, 1e300});
}

TEST_P(Accuracy, NonFiniteXLeavesTheScaleOfOtherRowsRight) {
  for (const double poison : {double{INFINITY}, double{NAN}}) {
    Vector x(100, 1e30);
    x[0] = poison;
    const Vector y = multiply(identity(100), x, call_).y;
    EXPECT_FALSE(std::isfinite(y[0]));
    for (int i = 1; i < 100; ++i) EXPECT_NEAR(y[i], 1e30, 1e28) << i;
  }
}

TEST_P(Accuracy, WithoutRoundingAnInfReachesOnlyTheRowsThatHaveItsColumn) {
  if (precision_ != Precision::fp64) GTEST_SKIP() << "padding may spread it";
  Matrix A = all_classes();
  for (std::size_t e = 0; e < A.values.size(); e += 7) A.values[e] = 0;
  for (const std::int64_t row : {0, 4, 10, 12, 15}) {
    Vector x = random_vector(A.columns);
    x[A.indices[A.offsets[row]]] = INFINITY;
    expect_contract(A, x);
  }
}

TEST_P(Accuracy, NonFiniteValuesReachTheirRows) {
  const Matrix& clean = all_classes();
  for (const int row : {0, 4, 10, 12, 15}) {
    Matrix A = clean;
    A.values[A.offsets[row] + 1] = row % 2 == 0 ? INFINITY : NAN;
    const Vector y = multiply(A, random_vector(A.columns), call_).y;
    EXPECT_FALSE(std::isfinite(y[row])) << row;
    EXPECT_LE(std::count_if(y.begin(), y.end(), [](double v) { return !std::isfinite(v); }), 4)
        << row;
  }
}

TEST_P(Accuracy, RepeatsItsBits) {
  if (call_.options.method == Method::automatic) GTEST_SKIP() << "csr need not repeat its bits";
  const Vector x = random_vector(all_classes().columns);
  EXPECT_EQ(multiply(all_classes(), x, call_).y, multiply(all_classes(), x, call_).y);
}

class Strips : public PlaceTest {
 protected:
  static sptc::Report report(const Matrix& A, Precision precision) {
    return multiply(A, random_vector(A.columns), {GetParam(), {Method::strips, precision}}).report;
  }
};
INSTANTIATE_TEST_SUITE_P(On, Strips, both_places, place_name);

TEST_P(Strips, DoesNotRoundUnasked) {
  const Matrix A = from_rows({{1 + 0x1p-40, -1}, {0, 1e5}});
  const Outcome outcome = multiply(A, {1, 1}, {GetParam(), {Method::strips}});
  EXPECT_EQ(outcome.y, (Vector{0x1p-40, 1e5}));
  EXPECT_EQ(outcome.report.precision, Precision::fp64);
  EXPECT_EQ(outcome.report.emulated, GetParam() == Place::emulator);
}

TEST_P(Strips, RoundsWhenAsked) {
  const Matrix A = from_rows({{1 + 0x1p-9}, {1 + 0x1p-12}});
  const auto at = [&](Precision p) {
    return multiply(A, {1}, {GetParam(), {Method::strips, p}}).y;
  };
  EXPECT_EQ(at(Precision::fp32), A.values);
  EXPECT_EQ(at(Precision::tf32), (Vector{1 + 0x1p-9, 1}));
  EXPECT_EQ(at(Precision::f16), (Vector{1 + 0x1p-9, 1}));
  EXPECT_EQ(at(Precision::bf16), (Vector{1, 1}));
}

TEST_P(Strips, CountsTheEntriesThatUnderflow) {
  const Matrix A = from_rows({{1, 1e-13, 1e-6}, {1e-200, 0, 0}});
  EXPECT_EQ(report(A, Precision::f16).underflows, 1);
  EXPECT_NE(sptc::to_string(report(A, Precision::f16)).find("1 entries are too small"),
            std::string::npos);
  EXPECT_EQ(report(A, Precision::bf16).underflows, 0);
}

TEST_P(Strips, PutsShortRowsOnSparseTensorCores) {
  EXPECT_EQ(report(identity(50), Precision::f16).units, "sparse tensor cores");
  EXPECT_EQ(report(identity(50), Precision::fp64).units, "dense tensor cores");
  EXPECT_EQ(report(all_classes(), Precision::tf32).units, "dense and sparse tensor cores");
}

TEST_P(Strips, SharesANodesColumnsAndShortensThem) {
  const std::vector<int> lengths(960, 48);
  const auto bytes = [&](int columns, int sharing) {
    return report(with_lengths(lengths, columns, sharing), Precision::fp64).bytes_per_entry;
  };
  EXPECT_NEAR(bytes(1000, 1), 8 + 2, 0.35);
  EXPECT_NEAR(bytes(1000, 3), 8 + 2.0 / 3, 0.3);
  EXPECT_NEAR(bytes(1000000, 3), 8 + 4.0 / 3, 0.3);
}

TEST_P(Strips, BoundsItsMemoryOnVeryUnevenRows) {
  std::vector<int> lengths(20000, 2);
  for (std::size_t row = 0; row < lengths.size(); row += 997)
    lengths[row] = static_cast<int>(row / 4);
  const Matrix A = with_lengths(lengths, 10000);
  const std::int64_t extra = report(A, Precision::fp64).extra_bytes;
  EXPECT_GT(extra, 10 * A.entries());
  EXPECT_LT(extra, 18 * A.entries());
}

}  // namespace
}  // namespace test
