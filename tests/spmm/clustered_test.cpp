// `clustered`, at the edges of its rings and of its matching.
#include <gmock/gmock.h>

#include <cmath>

#include "spmm/several.hpp"

namespace test {
namespace {

using sptc::Method;
using sptc::Precision;
using testing::HasSubstr;

class Clustered : public testing::TestWithParam<Place> {
 protected:
  void SetUp() override {
    SPTC_SKIP_IF_ABSENT(GetParam());
    if (!runs_at(GetParam(), Method::clustered)) GTEST_SKIP() << "needs a Hopper GPU";
  }

  sptc::Report check(const Matrix& A, int count) const {
    sptc::Report report = expect_contract(A, random_columns(A.columns, count), call_);
    EXPECT_EQ(report.method, Method::clustered);
    return report;
  }

  SeveralCall call_{
      GetParam(), {Method::clustered, Precision::f16}, by_rows, by_rows, Types::half_x};
};

INSTANTIATE_TEST_SUITE_P(On, Clustered, both_places, place_name);

/// A window for each number of slots. Column c is in row c % 64 of it alone, so that all match.
Matrix windows_of(const std::vector<int>& slots) {
  Matrix A;
  A.columns = *std::max_element(slots.begin(), slots.end());
  for (const int count : slots) {
    for (int row = 0; row < 64; ++row, ++A.rows) {
      for (int c = row; c < count; c += 64) A.add(c, 1 + (A.rows + c) % 13);
      A.end_row();
    }
  }
  return A;
}

TEST_P(Clustered, WindowsEndAtEveryStageOfTheRings) {
  std::vector<int> slots{0};
  for (int tiles = 1; tiles <= 12; ++tiles) slots.push_back(32 * tiles - tiles % 3);
  const Matrix A = windows_of(slots);
  for (const int count : {32, 40, 128})
    EXPECT_THAT(check(A, count).reason, testing::Not(HasSubstr("no task has more")));
}

TEST_P(Clustered, ColumnsOfDifferentRowsNeedNoPadding) {
  const sptc::Report report = check(windows_of({128, 256}), 8);
  EXPECT_THAT(report.reason, HasSubstr("; 0% of the slots are padding"));
  EXPECT_EQ(report.units, "sparse tensor cores");
}

TEST_P(Clustered, FullColumnsAreHalfPadding) {
  // There are more chunks than the matching keeps open, and every register is stored.
  const sptc::Report report = check(with_lengths(std::vector(64, 160), 160), 8);
  EXPECT_THAT(report.reason, HasSubstr("; 50% of the slots are padding"));
  EXPECT_NEAR(report.bytes_per_entry, 2.5, 0.1);
}

TEST_P(Clustered, ScalesAndAddsInRowsOfFloats) {
  const Matrix A = windows_of({70, 33});
  call_.alpha = -2;
  call_.beta = 3;
  // Floats are scaled column by column, and an odd count leaves half a pair.
  for (const auto& [types, count] :
       {std::pair(Types::half_x, 16), {Types::floats, 12}, {Types::floats, 11}}) {
    Columns x;
    Columns expected(count, ramp(A.rows));
    for (int c = 0; c < count; ++c) {
      x.emplace_back(A.columns, std::ldexp(1, c - 4));
      for (std::int64_t row = 0; row < A.rows; ++row) {
        expected[c][row] *= 3;
        for (auto e = A.offsets[row]; e < A.offsets[row + 1]; ++e)
          expected[c][row] -= 2 * A.values[e] * x[c][0];
      }
    }
    call_.types = types;
    call_.y = Columns(count, ramp(A.rows));
    call_.y_storage.padding = count % 2;
    EXPECT_EQ(multiply_several(A, x, call_).y, expected) << count;
  }
}

TEST_P(Clustered, HasOnlySixteenBits) {
  call_.options.precision = Precision::tf32;
  EXPECT_THAT([&] { check(identity(4), 8); },
              testing::ThrowsMessage<std::invalid_argument>(
                  HasSubstr("clustered cannot give precision tf32")));
}

}  // namespace
}  // namespace test
