// `cached`, at the limits of its chunks.
#include <gmock/gmock.h>

#include "spmm/several.hpp"

namespace test {
namespace {

using sptc::Method;
using sptc::Precision;
using testing::HasSubstr;

class Cached : public testing::TestWithParam<Place> {
 protected:
  void SetUp() override { SPTC_SKIP_IF_ABSENT(GetParam()); }

  sptc::Report check(const Matrix& A, int count) const {
    sptc::Report report = expect_contract(A, random_columns(A.columns, count), call_);
    EXPECT_EQ(report.method, Method::cached);
    return report;
  }

  SeveralCall call_{GetParam(), {Method::cached}};
};

INSTANTIATE_TEST_SUITE_P(On, Cached, both_places, place_name);

/// Appends a cluster. Its column c is in `users[c]` rows, which are spread over its windows.
void add_cluster(Matrix& A, const std::vector<int>& users, int first_column = 0) {
  const auto count = static_cast<int>(users.size());
  A.columns = std::max<std::int64_t>(A.columns, first_column + count);
  for (int row = 0; row < 128; ++row, ++A.rows) {
    for (int c = 0; c < count; ++c) {
      if ((row * 17 + c) % 128 < users[c]) A.add(first_column + c, 1 + (A.rows + c) % 13);
    }
    A.end_row();
  }
}

TEST_P(Cached, ChunksEndWhereSlotsOrBytesRunOut) {
  // A chunk's size depends on the mean weight of the slots, and on the number of columns.
  for (const int usual : {1, 20}) {
    Matrix A;
    add_cluster(A, std::vector(3000, usual));
    for (const int slots : {0, 1, 240, 250, 256, 257, 513}) add_cluster(A, std::vector(slots, 1));
    for (const int slots : {5, 6, 7, 13, 14, 15, 22}) add_cluster(A, std::vector(slots, 128));
    // The heaviest slots come right after the lightest.
    for (int light = 200; light < 260; light += 7) {
      std::vector users(light, 2);
      users.insert(users.end(), 2, 128);
      add_cluster(A, users);
    }
    for (const int count : {8, 19}) check(A, count);
  }
}

TEST_P(Cached, LongClustersAreCutIntoPieces) {
  Matrix A;
  for (int c = 0; c < 12; ++c) add_cluster(A, std::vector(c == 7 ? 12'000 : c % 5, 2), c);
  for (const int count : {8, 16})
    EXPECT_THAT(check(A, count).reason, HasSubstr("no task has more"));
}

TEST_P(Cached, NeverRounds) {
  call_.options.precision = Precision::f16;
  const SeveralOutcome outcome = multiply_several(from_rows({{1 + 0x1p-40}}), {{1}, {2}}, call_);
  EXPECT_EQ(outcome.y, (Columns{{1 + 0x1p-40}, {2 + 0x1p-39}}));
  EXPECT_EQ(outcome.report.precision, Precision::fp64);
}

}  // namespace
}  // namespace test
