#include "support/reference.hpp"

#include <cmath>
#include <map>

namespace test {
namespace {

struct RoundOffs {
  long double input;
  long double sum;
  long double underflow;
};

RoundOffs round_offs(sptc::Precision precision) {
  static const std::map<sptc::Precision, RoundOffs> table{
      {sptc::Precision::fp64, {0x1p-53, 0x1p-53, 0}},
      {sptc::Precision::fp32, {0x1p-24, 0x1p-24, 0}},
      {sptc::Precision::tf32, {0x1p-11, 0x1p-24, 0x1p-120}},
      {sptc::Precision::f16, {0x1p-11, 0x1p-24, 0x1p-32}},
      {sptc::Precision::bf16, {0x1p-8, 0x1p-24, 0x1p-120}},
  };
  return table.at(precision);
}

}  // namespace

testing::AssertionResult keeps_contract(const Matrix& A, const Vector& x, const Vector& y,
                                        sptc::Precision precision, double least_normal) {
  if (static_cast<std::int64_t>(y.size()) != A.rows) {
    return testing::AssertionFailure()
           << "y has " << y.size() << " entries for " << A.rows << " rows";
  }
  const RoundOffs u = round_offs(precision);
  const double least_scaled = least_normal * 0x1p14;
  double largest_x = least_scaled;
  for (const double value : x) {
    if (std::isfinite(value)) largest_x = std::max(largest_x, std::fabs(value));
  }
  for (std::int64_t row = 0; row < A.rows; ++row) {
    long double exact = 0;
    long double size = 0;
    double largest_a = least_scaled;
    for (auto e = A.offsets[row]; e < A.offsets[row + 1]; ++e) {
      const long double product = static_cast<long double>(A.values[e]) * x[A.indices[e]];
      exact += product;
      size += std::fabs(product);
      largest_a = std::max(largest_a, std::fabs(A.values[e]));
    }
    const auto length = static_cast<long double>(A.offsets[row + 1] - A.offsets[row]);
    const long double bound = (3 * u.input + length * u.sum) * size +
                              length * (u.underflow * largest_a * largest_x + least_normal);
    const bool right =
        std::isfinite(exact) ? std::fabs(y[row] - exact) <= bound : !std::isfinite(y[row]);
    if (!right) {
      return testing::AssertionFailure() << "row " << row << " of " << length << " entries is "
                                         << y[row] << ", not " << exact << " within " << bound;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace test
