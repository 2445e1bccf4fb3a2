// The pure functions behind SpMM: the method, the balance, the heights and the matching.
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include <sptc/product/placement.hpp>
#include <sptc/product/spmm_chooser.hpp>
#include <sptc/spmm/balance.hpp>
#include <sptc/spmm/matched/matching.hpp>
#include <sptc/spmm/tiles/heights.hpp>

namespace sptc::detail::spmm {
namespace {

constexpr Vectors in_columns{32, 8, {1, 1'000'000}, {1, 1'000'000}};
constexpr Vectors few_columns{8, 8, {1, 1'000'000}, {1, 1'000'000}};
constexpr Vectors half_rows{32, 2, {32, 1}, {32, 1}};
constexpr Vectors wide_half_rows{128, 2, {128, 1}, {128, 1}};
constexpr Vectors float_rows{32, 4, {32, 1}, {32, 1}};

constexpr Sharing elasticity{0.2, 0.3, 0.25, 0.1, 0.015};
constexpr Sharing grid{0.7, 0.3, 0.1, 0.2, 0.045};
constexpr Sharing graph{0.98, 1, 1, 0.97};

Problem problem_with(const Vectors& vectors, std::int64_t entries = 30'000'000,
                     int capability = 80) {
  return {1'000'000, 1'000'000, entries,    vectors.x_bytes == 8 ? 8 : 4,
          4,         true,      capability, vectors};
}

Choice choice_for(Precision precision, const Problem& problem, const Sharing& sharing,
                  bool thorough = false) {
  const auto survey = [](Method method) { return Survey{method == Method::sliced, 1, 8}; };
  return spmm::choose(
      Method::automatic, precision, problem, survey, [&] { return sharing; }, thorough);
}

Method chosen(Precision precision, const Vectors& vectors, const Sharing& sharing,
              std::int64_t entries = 30'000'000, int capability = 80) {
  return choice_for(precision, problem_with(vectors, entries, capability), sharing).method;
}

TEST(SpmmChooser, TakesTensorCoresWhereRowsShareColumns) {
  EXPECT_EQ(chosen(Precision::fp64, in_columns, elasticity), Method::cached);
  EXPECT_EQ(chosen(Precision::fp64, in_columns, elasticity, 2'900'000), Method::sliced);
  EXPECT_EQ(chosen(Precision::f16, in_columns, elasticity), Method::condensed);
  EXPECT_EQ(chosen(Precision::tf32, float_rows, elasticity), Method::condensed);
  EXPECT_EQ(chosen(Precision::f16, half_rows, grid), Method::condensed);
  EXPECT_EQ(chosen(Precision::f16, half_rows, {0.0625, 0.06, 0.06, 0.01}), Method::tiles);
}

TEST(SpmmChooser, PadsNoFp64OnAGpuThatIsSlowAtIt) {
  EXPECT_EQ(chosen(Precision::fp64, in_columns, elasticity, 30'000'000, 89), Method::sliced);
  EXPECT_EQ(chosen(Precision::f16, half_rows, elasticity, 30'000'000, 89), Method::condensed);
}

TEST(SpmmChooser, TakesScalarUnitsElsewhere) {
  EXPECT_EQ(chosen(Precision::fp64, in_columns, grid), Method::sliced);
  EXPECT_EQ(chosen(Precision::fp64, in_columns, graph), Method::rows);
  EXPECT_EQ(chosen(Precision::tf32, float_rows, grid), Method::rows);
  EXPECT_EQ(chosen(Precision::f16, wide_half_rows, graph), Method::rows);
  EXPECT_EQ(chosen(Precision::fp32, float_rows, elasticity), Method::rows);
}

TEST(SpmmChooser, AThinMatrixRepaysNeitherACopyOfXNorEmptyWindows) {
  EXPECT_EQ(chosen(Precision::fp64, in_columns, graph, 2'000'000), Method::sliced);
  EXPECT_EQ(chosen(Precision::f16, half_rows, elasticity, 2'000'000), Method::rows);
}

TEST(SpmmChooser, CopiesScatteredColumnsSoonerForManyVectors) {
  constexpr Sharing as_refined{0.55, 0.6, 0.4, 0.25, 0.07};
  EXPECT_EQ(chosen(Precision::fp64, in_columns, as_refined), Method::condensed);
  EXPECT_EQ(chosen(Precision::fp64, few_columns, as_refined), Method::sliced);
}

TEST(SpmmChooser, CachesColumnsOnceTheSetUpIsRepaidUnlessTheyAreRegularOrScattered) {
  const auto reviewed = [](const Vectors& vectors, const Sharing& sharing) {
    return choice_for(Precision::fp64, problem_with(vectors), sharing, true).method;
  };
  constexpr Sharing mesh{0.55, 0.5, 0.28, 0.21, 0.045};
  const Choice first = choice_for(Precision::fp64, problem_with(few_columns), mesh);
  EXPECT_EQ(first.method, Method::sliced);
  EXPECT_GT(first.products_before_review, 0);
  EXPECT_EQ(reviewed(few_columns, mesh), Method::cached);
  EXPECT_EQ(reviewed(in_columns, grid), Method::sliced);
  EXPECT_EQ(reviewed(in_columns, graph), Method::rows);
  constexpr Sharing as_refined{0.2, 0.3, 0.25, 0.1, 0.03};
  EXPECT_EQ(reviewed(in_columns, as_refined), Method::condensed);
  EXPECT_EQ(reviewed(few_columns, as_refined), Method::cached);
}

TEST(SpmmChooser, AReviewTakesSparseTensorCoresOnHopper) {
  if (!own_methods().at(Method::clustered).runs_on(90)) GTEST_SKIP() << "needs CUDA 12.5";
  const auto on_hopper = [](Precision precision, const Vectors& vectors, const Sharing& sharing,
                            bool thorough = true) {
    return choice_for(precision, problem_with(vectors, 30'000'000, 90), sharing, thorough).method;
  };
  EXPECT_EQ(on_hopper(Precision::f16, half_rows, elasticity, false), Method::condensed);
  EXPECT_EQ(on_hopper(Precision::f16, half_rows, elasticity), Method::clustered);
  EXPECT_EQ(on_hopper(Precision::f16, wide_half_rows, graph), Method::clustered);
  EXPECT_EQ(on_hopper(Precision::bf16, float_rows, elasticity), Method::clustered);
  EXPECT_EQ(on_hopper(Precision::f16, in_columns, elasticity), Method::condensed);
  EXPECT_EQ(on_hopper(Precision::tf32, float_rows, elasticity), Method::condensed);
}

TEST(SpmmChooser, AwaitsAReviewOnlyWhereOneMayGain) {
  const auto awaits = [](const Problem& problem, const Sharing& sharing, bool thorough = false) {
    return choice_for(Precision::f16, problem, sharing, thorough).products_before_review > 0;
  };
  EXPECT_TRUE(awaits(problem_with(half_rows), elasticity));
  EXPECT_TRUE(awaits(problem_with(in_columns, 13'000'000), graph));
  EXPECT_FALSE(awaits(problem_with(half_rows), elasticity, true));
  EXPECT_FALSE(awaits(problem_with(in_columns), elasticity));
  EXPECT_TRUE(awaits(problem_with(half_rows, 4'000'000), grid));
  EXPECT_FALSE(awaits(problem_with(wide_half_rows, 4'000'000), grid));
}

TEST(SpmmChooser, ReordersOnlyInAReviewAndNeverByColumns) {
  EXPECT_TRUE(choice_for(Precision::f16, problem_with(half_rows), elasticity, true).reorders);
  EXPECT_FALSE(choice_for(Precision::f16, problem_with(half_rows), elasticity).reorders);
  EXPECT_FALSE(choice_for(Precision::f16, problem_with(in_columns), elasticity, true).reorders);
}

TEST(Blocks, PayInSmallMatricesAndInLongRows) {
  EXPECT_TRUE(columns_gain_together(100'000, 700'000, 4, true));
  EXPECT_FALSE(columns_gain_together(100'000, 700'000, 3, false));
  EXPECT_TRUE(columns_gain_together(1'000'000, 27'000'000, 16, false));
  EXPECT_FALSE(columns_gain_together(1'000'000, 27'000'000, 16, true));
  EXPECT_FALSE(columns_gain_together(1'000'000, 7'000'000, 16, false));
}

Load load_of(const std::vector<std::int64_t>& lengths, int places) {
  Load load{std::vector<std::int64_t>(lengths.size() + 1), places};
  std::partial_sum(lengths.begin(), lengths.end(), load.starts.begin() + 1);
  return load;
}

TEST(Balance, EachWindowGoesToTheFirstFreePlace) {
  EXPECT_EQ(simulate(load_of({3, 1, 4, 1, 5}, 1)), 14);
  EXPECT_EQ(simulate(load_of({3, 1, 4, 1, 5}, 2)), 9);
  EXPECT_EQ(simulate(load_of({3, 1, 4, 1, 5}, 9)), 5);
}

TEST(Balance, OnlyUnevenWindowsAreCut) {
  std::vector<std::int64_t> lengths(10'000, 10);
  EXPECT_FALSE(choose_balance(load_of(lengths, 100)).even);
  EXPECT_GE(tune_cap(load_of(lengths, 100)).cap, 10);
  // Early on, a long window is hidden behind the others.
  lengths.front() = 900;
  EXPECT_FALSE(choose_balance(load_of(lengths, 100)).even);
  lengths.back() = 900;
  EXPECT_TRUE(choose_balance(load_of(lengths, 100)).even);
  EXPECT_THAT(tune_cap(load_of(lengths, 100)).cap,
              testing::AllOf(testing::Ge(10), testing::Le(64)));
}

TEST(Heights, TallWindowsNeedLessSharingWhenXIsWide) {
  const Thresholds narrow = HeightModel{8, 2, 1000}.predict();
  const Thresholds wide = HeightModel{128, 2, 1000}.predict();
  EXPECT_GT(wide.medium, 1);
  EXPECT_LT(wide.medium, narrow.medium);
  EXPECT_LT(narrow.medium, 2);
}

TEST(Heights, AMixMustRepayItsFurtherPassesOverX) {
  const HeightModel::Slots mixed{1000, 0, 1000};
  const HeightModel::Slots single{9000, 5000, 2000};
  EXPECT_EQ((HeightModel{32, 2, 10}.settle(mixed, single).tall),
            (HeightModel{32, 2, 10}.predict().tall));
  EXPECT_EQ((HeightModel{32, 2, 1'000'000}.settle(mixed, single).tall), 4);
}

TEST(Matching, NoRowKeepsMoreThanHalfOfAChunk) {
  std::mt19937 random(5);
  for (const int packed : {1, 2}) {
    for (int trial = 0; trial < 200; ++trial) {
      std::vector<std::uint16_t> rows(std::size_t{group_units} * packed);
      for (auto& mask : rows) {
        mask = static_cast<std::uint16_t>(1U << random() % 16);
        for (int more = 0; more < trial % 8; ++more) mask |= 1U << random() % 16;
      }
      std::vector<std::uint8_t> places(rows.size());
      const int chunks = match_group(rows.data(), packed, places.data());
      if (trial % 8 == 0) {
        EXPECT_LE(chunks, group_units / 2 + 2);
      }
      std::vector<std::uint16_t> placed(std::size_t{2} * packed * chunks);
      for (std::size_t s = 0; s < rows.size(); ++s)
        ASSERT_EQ(std::exchange(placed.at(places[s]), rows[s]), 0);
      for (int cell = 0; cell < 16 * chunks; ++cell) {
        int kept = 0;
        for (int s = 0; s < 2 * packed; ++s)
          kept += placed[cell / 16 * 2 * packed + s] >> cell % 16 & 1;
        ASSERT_LE(kept, packed);
      }
    }
  }
}

}  // namespace
}  // namespace sptc::detail::spmm
