// What a sparse product gives, and the memory that it takes.
#include <gmock/gmock.h>

#include <cstring>
#include <limits>

#include "spgemm/operands.hpp"

namespace test::spgemm {
namespace {

using sptc::detail::take_pool_use;
using testing::HasSubstr;

class SparseProducts : public ProductTest {
 protected:
  void check_each_kind(const Matrix& a, const Matrix& p, Widths widths = {}) {
    const Matrix r = whole(transpose(p), 2);
    check({{a}, {p}}, widths);
    check({{p, true}, {a}}, widths);
    check({{a}, {r, true}}, widths);
    check({{p, true}, {a}, {p}}, widths);
    check({{r}, {a}, {r, true}}, widths);
    check({{r}, {a}, {p}}, widths);
  }

  /// Returns the chain's description.
  std::string check_work_space(const std::vector<Term>& terms) {
    const std::int64_t before = take_pool_use().bytes;
    const std::vector<core::Factor> factors = factors_of(terms);
    const std::int64_t inputs = take_pool_use().bytes - before;
    core::Chain chain(place(), alone, factors);
    chain.keep_work_space();
    sptc::detail::SharedCsr c = chain.evaluate(place(), alone, factors).local;
    chain.sum(place(), alone, factors, c.own_values.data());
    const std::int64_t operands = inputs + bytes_of_csr(c.pattern);
    EXPECT_LE(take_pool_use().peak - before - operands, operands * 3 / 2) << chain.describe();
    EXPECT_TRUE(is_same(fetched(c), plain_product(terms)));
    return chain.describe();
  }
};

TEST_P(SparseProducts, OneByHand) {
  const auto factors = factors_of(
      {{from_rows({{1, 2, 0}, {0, 0, 0}, {0, 3, 4}})}, {from_rows({{0, 5}, {6, 0}, {7, 8}})}});
  EXPECT_TRUE(is_same(fetched(core::multiply(place(), alone, factors).local),
                      from_rows({{12, 5}, {0, 0}, {46, 32}})));
}

TEST_P(SparseProducts, EachKindOnAGrid) {
  const Matrix a = whole(on_gpu() ? laplacian(300, 211) : laplacian(13, 9));
  check({{a}, {a}});
  check_each_kind(a, prolongator(a, 5));
}

TEST_P(SparseProducts, EachKindWithRaggedAndEmptyRows) {
  const int order = on_gpu() ? 10007 : 101;
  check_each_kind(scattered(order, order, 9), scattered(order, order / 3, 4));
}

TEST_P(SparseProducts, AnyWidthOfIndicesAndValues) {
  const Matrix a = scattered(40, 40, 6);
  const Matrix p = scattered(40, 11, 3);
  for (const Widths widths : {Widths{true, false, true}, {true, true, false}, {false, true, false}})
    check_each_kind(a, p, widths);
}

TEST_P(SparseProducts, WithoutRowsColumnsOrEntries) {
  for (const int order : {0, 5, 6}) {
    for (const int coarse : {0, 3}) {
      SCOPED_TRACE(std::to_string(order) + " x " + std::to_string(coarse));
      check_each_kind(scattered(order, order, 0), scattered(order, coarse, 2));
      check_each_kind(scattered(order, order, 3), scattered(order, coarse, 0));
    }
  }
}

TEST_P(SparseProducts, AwkwardLeftFactors) {
  for (const auto& [name, make] : awkward_matrices()) {
    const Matrix a = whole(make());
    if (GetParam() == Where::emulator && a.entries() > 10000) continue;
    SCOPED_TRACE(name);
    check({{a}, {scattered(static_cast<int>(a.columns), 700, 3)}});
  }
}

TEST_P(SparseProducts, TheLastOfTwoBillionColumns) {
  Matrix b = scattered(30, 1000, 9);
  b.columns = INT32_MAX;
  for (std::int32_t& column : b.indices) column = INT32_MAX - 1 - (999 - column) * 2000000;
  b.indices.back() = INT32_MAX - 1;
  check({{scattered(20, 30, 9)}, {b}});
}

TEST_P(SparseProducts, KeepEntriesThatCancel) {
  const auto factors = factors_of({{from_rows({{1, 1}})}, {from_rows({{2, 1}, {-2, 1}})}});
  const Matrix c = fetched(core::multiply(place(), alone, factors).local);
  EXPECT_THAT(c.indices, testing::ElementsAre(0, 1));
  EXPECT_THAT(c.values, testing::ElementsAre(0, 2));
}

TEST_P(SparseProducts, NanAndInfReachOnlyTheirOwnEntries) {
  for (const int block : {1, 2, 3}) {
    Matrix a = widened(laplacian(7, 7), block, block);
    Matrix b = whole(a, 2);
    a.values[17] = std::numeric_limits<double>::quiet_NaN();
    a.values[90] = b.values[150] = std::numeric_limits<double>::infinity();
    b.values[0] = -b.values[150];
    check({{a}, {b}});
  }
}

TEST_P(SparseProducts, GiveTheSameBitsTwice) {
  for (const int block : {1, 3}) {
    const Matrix grid = on_gpu() ? laplacian(90, 70) : laplacian(8, 7);
    const Matrix a = in_blocks(grid, block);
    const Matrix p = in_blocks(prolongator(grid, 4), block);
    const std::vector<Term> terms{{p, true}, {a}, {p}};
    const Matrix first = fetched(core::multiply(place(), alone, factors_of(terms)).local);
    const Matrix second = fetched(core::multiply(place(), alone, factors_of(terms)).local);
    ASSERT_TRUE(is_same(first, plain_product(terms), 1e-12));
    EXPECT_EQ(std::memcmp(first.values.data(), second.values.data(), 8 * first.values.size()), 0);
  }
}

TEST_P(SparseProducts, TakeNewValuesInTheSamePatterns) {
  const Matrix a = laplacian(11, 10);
  const Matrix p = prolongator(a, 6);
  for (const std::size_t count : {2, 3}) {
    std::vector<core::Factor> patterns = factors_of({{p, true}, {a}, {p}});
    patterns.resize(count);
    for (core::Factor& factor : patterns) factor.matrix.local.drop_values();
    EXPECT_FALSE(core::multiply(place(), alone, patterns).local.has_values());
    core::Chain chain(place(), alone, patterns);
    for (const unsigned seed : {2, 3, 4}) {
      const Matrix new_a = whole(a, seed);
      const Matrix new_p = whole(p, seed);
      std::vector<Term> terms{{new_p, true}, {new_a}};
      if (count == 3) terms.push_back({new_p});
      EXPECT_TRUE(is_same(fetched(chain.evaluate(place(), alone, factors_of(terms)).local),
                          plain_product(terms)));
      chain.keep_work_space();
    }
  }
}

TEST_P(SparseProducts, RefuseARightFactorThatDoesNotAscend) {
  for (const int second : {0, 1}) {
    Matrix b = from_rows({{1, 2}, {3, 4}});
    b.indices = {0, 1, 1, second};
    const auto factors = factors_of({{identity(2)}, {b}});
    EXPECT_THAT([&] { core::multiply(place(), alone, factors); },
                testing::ThrowsMessage<std::invalid_argument>(HasSubstr("must ascend")));
  }
}

TEST_P(SparseProducts, WorkSpaceDoesNotFollowTheMultiplications) {
  const int order = on_gpu() ? 170 : 50;
  const Matrix dense = whole(with_lengths(std::vector<int>(order, order), order));
  check_work_space({{dense}, {dense}});
  const Matrix tall = whole(with_lengths(std::vector<int>(1000, 7), 7));
  check_work_space({{tall, true}, {tall}});
}

TEST_P(SparseProducts, MultigridNeedsNoSlabs) {
  const Matrix a = whole(laplacian(30, 29));
  const Matrix p = prolongator(a, 7);
  EXPECT_EQ(check_work_space({{p, true}, {a}, {p}}), "by rows");
}

TEST_P(SparseProducts, WorkSpaceIsBoundedIfTheProductInBetweenIsHuge) {
  // Each row of A meets P's one long row.
  constexpr int order = 601;
  Matrix a = identity(order);
  a.indices.assign(order, 0);
  std::vector<int> lengths(order, 1);
  lengths[0] = 300;
  const Matrix p = whole(with_lengths(lengths, 300));
  EXPECT_THAT(check_work_space({{scattered(4, order, 200)}, {a}, {p}}), HasSubstr("slabs"));
}

TEST_P(SparseProducts, WorkSpaceIsBoundedIfTheProlongatorIsTheLargest) {
  const Matrix a = whole(laplacian(20, 19));
  for (const int length : {10, 23}) {
    const Matrix p = whole(with_lengths(std::vector<int>(a.rows, length), 23));
    EXPECT_THAT(check_work_space({{p, true}, {a}, {p}}), HasSubstr("slabs"));
  }
}

TEST_P(SparseProducts, ALargeResultMakesRoomForTheProductInBetween) {
  const Matrix a = whole(laplacian(20, 19));
  EXPECT_EQ(check_work_space({{a}, {a}, {a}}), "by rows");
}

TEST_P(SparseProducts, SlabsOfAnySize) {
  for (const int block : {1, 3}) {
    const Matrix a = widened(laplacian(7, 6), block, block);
    const Matrix p = widened(prolongator(laplacian(7, 6), 3), block, block);
    const Matrix r = whole(transpose(p));
    const sptc::detail::Csr left = placed(r, {block == 3});
    const sptc::detail::Csr middle = placed(a);
    const sptc::detail::Csr right = placed(p);
    for (const int bytes : {0, 500 * block * block}) {
      const core::TripleProduct product(place(), left.pattern, middle.pattern, right.pattern,
                                        bytes);
      EXPECT_GT(product.slabs(), bytes == 0 ? r.rows - 1 : 1);
      sptc::detail::SharedCsr c = product.pattern();
      product.sum(place(), left, middle, right, c.new_values(place().space));
      EXPECT_TRUE(is_same(fetched(c), plain_product({{r}, {a}, {p}})));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, SparseProducts, everywhere, where_name);

}  // namespace
}  // namespace test::spgemm
