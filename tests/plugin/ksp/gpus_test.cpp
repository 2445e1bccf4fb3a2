// Which GPU each rank of a node takes.
#include "petsc/gpus.hpp"

#include <gmock/gmock.h>

namespace test {
namespace {

using sptc::plugin::GpuView;
using sptc::plugin::spread_over_gpus;
using testing::ElementsAre;

/// Ranks with these numbers in the world, which all see the same GPUs.
std::vector<GpuView> under_petsc(const std::vector<int>& ranks, int gpus) {
  std::vector<GpuView> views;
  views.reserve(ranks.size());
  for (const int rank : ranks) views.push_back({1, gpus, rank % gpus});
  return views;
}

TEST(Gpus, PetscsChoiceStandsIfItIsEven) {
  EXPECT_THAT(spread_over_gpus(under_petsc({4, 5, 6, 7, 8}, 2)), ElementsAre(0, 1, 0, 1, 0));
}

TEST(Gpus, RanksThatAreDealtToNodesInTurnUseThemAll) {
  EXPECT_THAT(spread_over_gpus(under_petsc({1, 3, 5, 7}, 2)), ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(spread_over_gpus(under_petsc({0, 4, 8, 12}, 4)), ElementsAre(0, 1, 2, 3));
}

TEST(Gpus, NeighboursShareOneIfPetscHasNoCuda) {
  EXPECT_THAT(spread_over_gpus(std::vector<GpuView>(7, {1, 3})), ElementsAre(0, 0, 0, 1, 1, 2, 2));
}

TEST(Gpus, RanksThatSeeDifferentOnesAreSpreadApart) {
  EXPECT_THAT(spread_over_gpus({{1, 2}, {2, 2}, {1, 2}, {2, 2}, {3, 1}, {0, 0}}),
              ElementsAre(0, 0, 1, 1, 0, -1));
}

}  // namespace
}  // namespace test
