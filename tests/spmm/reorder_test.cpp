// The order in which the tensor-core methods take rows.
#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <set>

#include <sptc/spmm/windows/reorder.hpp>

#include "support/product.hpp"

namespace test {
namespace {

using Order = std::vector<std::int32_t>;

class Reorder : public PlaceTest {
 protected:
  static Order order_of(const Matrix& A) {
    return with_space(GetParam(), [&](auto exec) {
      using sptc::detail::IndexArray;
      const auto offsets = to_view<std::int64_t>(exec, A.offsets);
      const auto indices = to_view<std::int32_t>(exec, A.indices);
      const auto order = to_vector(sptc::detail::spmm::similar_rows_together(
          exec, {A.rows, A.columns, A.entries(), IndexArray(offsets.data()),
                 IndexArray(indices.data())}));
      return Order(order.begin(), order.end());
    });
  }
};

INSTANTIATE_TEST_SUITE_P(On, Reorder, both_places, place_name);

Order counting(std::int64_t count) {
  Order numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Rows and columns are numbered at random, and alike.
Matrix shuffled(const Matrix& A) {
  Order old_row = counting(A.rows);
  std::shuffle(old_row.begin(), old_row.end(), std::mt19937(1));
  Order new_row(A.rows);
  for (int row = 0; row < A.rows; ++row) new_row[old_row[row]] = row;
  Matrix B;
  B.rows = B.columns = A.rows;
  for (const int row : old_row) {
    for (auto e = A.offsets[row]; e < A.offsets[row + 1]; ++e) B.add(new_row[A.indices[e]], 1);
    B.end_row();
  }
  return B;
}

/// The columns that windows of this height use, for each row.
double slots_per_row(const Matrix& A, const Order& order, int height) {
  std::set<std::pair<int, int>> slots;
  for (int place = 0; place < A.rows; ++place) {
    for (auto e = A.offsets[order[place]]; e < A.offsets[order[place] + 1]; ++e)
      slots.emplace(place / height, A.indices[e]);
  }
  return static_cast<double>(slots.size()) / static_cast<double>(A.rows);
}

TEST_P(Reorder, TakesEveryRowOnceAndAlwaysInTheSameOrder) {
  for (const NamedMatrix& each : awkward_matrices()) {
    SCOPED_TRACE(each.name);
    const Matrix A = each.make();
    Order order = order_of(A);
    EXPECT_EQ(order_of(A), order);
    std::sort(order.begin(), order.end());
    EXPECT_EQ(order, counting(A.rows));
  }
}

TEST_P(Reorder, FindsCompactPatchesOfAShuffledGridAtEveryScale) {
  const Matrix A = shuffled(laplacian(100, 90));
  const Order order = order_of(A);
  // Squares would have 1.5 and 1.125, and the shuffled rows have nearly 5 and 4.
  EXPECT_LT(slots_per_row(A, order, 64), 1.7);
  EXPECT_LT(slots_per_row(A, order, 1024), 1.2);
}

TEST_P(Reorder, CutsAGridIntoBoxes) {
  const Matrix A = laplacian(64, 64, true);
  EXPECT_LT(slots_per_row(A, order_of(A), 64), 1.55);
}

TEST_P(Reorder, PutsHubsTogether) {
  std::vector<int> lengths(600, 3);
  lengths[100] = 200;
  lengths[300] = 800;
  lengths[500] = 50;
  const Order order = order_of(with_lengths(lengths, 1000));
  EXPECT_EQ(Order(order.begin(), order.begin() + 3), (Order{300, 100, 500}));
}

}  // namespace
}  // namespace test
