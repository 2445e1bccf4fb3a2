// Each way through the kernels of a sparse product.
#include <gmock/gmock.h>

#include <sptc/spgemm/shapes.hpp>

#include "spgemm/operands.hpp"

namespace test::spgemm {
namespace {

using testing::ElementsAre;

class ProductPaths : public ProductTest {
 protected:
  struct Path {
    std::vector<int> capacities;
    bool cuts_nodes;
  };

  Path path_of(const Matrix& a_nodes, const Matrix& b_nodes, int block) {
    SCOPED_TRACE("blocks of " + std::to_string(block));
    const Matrix a = widened(a_nodes, block, block);
    const Matrix b = widened(b_nodes, block, block);
    const sptc::detail::Csr left = placed(a);
    const sptc::detail::Csr right = placed(b);
    core::Product product(place(), left.pattern, right.pattern);
    EXPECT_EQ(product.block(), block);
    const std::vector<int> capacities = product.capacities();
    product.list_columns(place(), left.pattern, right.pattern);
    EXPECT_TRUE(
        is_same(fetched(product.evaluate(place(), left, right)), plain_product({{a}, {b}})));
    return {capacities, product.cuts_nodes()};
  }

  /// Too many to give each a thread block.
  static constexpr int many = core::few_nodes + 53;
};

TEST_P(ProductPaths, FewNodesGoToTheBitmap) {
  for (const int block : {1, 2, 3}) {
    const Path path = path_of(laplacian(7, 5), laplacian(7, 5), block);
    EXPECT_THAT(path.capacities, ElementsAre(0));
    EXPECT_FALSE(path.cuts_nodes);
  }
}

TEST_P(ProductPaths, ASampleSizesTheSets) {
  const Matrix a = laplacian(many / 11, 11);
  for (const int block : {1, 2, 3}) EXPECT_THAT(path_of(a, a, block).capacities, ElementsAre(16));
}

TEST_P(ProductPaths, SetsGrowUntilTheBitmapTakesOver) {
  // Both sides of each capacity.
  std::vector<int> lengths(many, 2);
  for (int i = 0; i < 5; ++i) {
    const int capacity = std::min(8 << 2 * i, core::largest_set);
    lengths[100 * i + 1] = capacity;
    lengths[many - 1 - i] = capacity + 1;
  }
  for (const int block : {1, 2, 3}) {
    const Path path = path_of(identity(many), with_lengths(lengths, 5000), block);
    EXPECT_THAT(path.capacities, ElementsAre(8, 32, 128, 512, core::largest_set, 0));
    EXPECT_TRUE(path.cuts_nodes);
  }
}

TEST_P(ProductPaths, LanesMeetAtTheSameColumns) {
  const int rows = on_gpu() ? 3 * many : many;
  for (const int columns : {7, 30, 100}) {
    const int longest = on_gpu() ? 25 : 7;
    path_of(scattered(rows, 50, longest), scattered(50, columns, 2 * longest), 1);
  }
}

TEST_P(ProductPaths, TheBitmapHasSeveralWindows) {
  const Matrix a = with_lengths({5, 0, 1, 9, 2}, 9);
  const Matrix b = with_lengths({700, 3, 0, 900, 1500, 1, 40, 600, 2}, 3 * core::bitmap_bits + 11);
  for (const int block : {1, 2, 3}) {
    const Path path = path_of(a, b, block);
    EXPECT_THAT(path.capacities, ElementsAre(core::largest_set, 0));
    EXPECT_TRUE(path.cuts_nodes);
  }
}

TEST_P(ProductPaths, AFullRowAmongShortOnes) {
  const int order = on_gpu() ? 30011 : 1201;
  std::vector<int> lengths(order, 2);
  lengths[order / 2] = order;
  lengths[order / 2 + 1] = 0;
  for (const int block : {1, 3})
    EXPECT_TRUE(
        path_of(with_lengths(lengths, order), scattered(order, order, 3), block).cuts_nodes);
}

TEST_P(ProductPaths, ElasticityGoesInBlocksOnEachLevel) {
  const Matrix grid = on_gpu() ? laplacian(61, 47) : laplacian(8, 6);
  for (const auto& [fine, coarse] : {std::pair(3, 6), {6, 6}, {2, 4}, {2, 3}}) {
    const Matrix a = widened(grid, fine, fine);
    const Matrix p = widened(prolongator(grid, 2), fine, coarse);
    const char* expected = fine > 2      ? "in blocks of 3 x 3"
                           : coarse == 4 ? "in blocks of 2 x 2"
                                         : "by rows";
    EXPECT_EQ(check({{a}, {p}}), expected);
    EXPECT_EQ(check({{p, true}, {a}, {p}}), expected);
  }
}

TEST_P(ProductPaths, OneEntryOutOfPlaceEndsTheBlocks) {
  const Matrix a = widened(laplacian(5, 4), 3, 3);
  Matrix other = a;
  ++other.indices[other.offsets[2] - 1];
  EXPECT_EQ(check({{a}, {other}}), "by rows");
  EXPECT_EQ(check({{other}, {a}}), "by rows");
}

INSTANTIATE_TEST_SUITE_P(, ProductPaths, in_kernels, where_name);

}  // namespace
}  // namespace test::spgemm
