// DMCreateMatrix gives aij's matrix, whether sptc or PETSc writes the pattern.
#include "plugin/dmda/comparison.hpp"

namespace test {
namespace {

void expect_pattern_of_aij(DM da, bool by_sptc) {
  const EventCount written("SptcGridPattern");
  const OwnedMat plain = grid_matrix(da, MATAIJ);
  EXPECT_EQ(written.calls(), 0);
  const OwnedMat ours = grid_matrix(da, MATAIJSPTC);
  EXPECT_EQ(written.calls(), by_sptc ? 1 : 0);
  expect_identical(ours, plain);
  fill(da, Medium::rough, plain);
  fill(da, Medium::rough, ours);
  expect_identical(ours, plain);
}

TEST(GridPattern, IsThatOfAijForEveryShape) {
  const std::vector<std::vector<PetscInt>> sizes{{41}, {14, 11}, {9, 7, 6}};
  const std::array sides{none, periodic, ghosted};
  for (const std::vector<PetscInt>& points : sizes) {
    for (int variant = 0; variant < 12; ++variant) {
      Shape shape{points, {}, variant % 5 == 0 ? 3 : 1, variant % 4 == 3 ? 2 : 1};
      shape.type = variant % 2 == 0 ? DMDA_STENCIL_STAR : DMDA_STENCIL_BOX;
      shape.uneven = variant < 6;
      for (std::size_t a = 0; a < points.size(); ++a)
        shape.sides.push_back(sides[(variant + a * (variant / 3)) % 3]);
      SCOPED_TRACE(describe(shape));
      const bool is_plain_line = points.size() == 1 && ranks() == 1 && shape.sides[0] == none;
      expect_pattern_of_aij(make_da(shape), !is_plain_line);
    }
  }
}

TEST(GridPattern, TakesMirrorsAndAWidthOfZero) {
  for (const Shape& shape : {Shape{{40}, {mirror}, 2, 2}, Shape{{21, 23}, {periodic, mirror}, 1, 2},
                             Shape{{17, 9}, {none, periodic}, 2, 0}}) {
    SCOPED_TRACE(describe(shape));
    expect_pattern_of_aij(make_da(shape), true);
  }
}

TEST(GridPattern, IsTheSameFromSeveralThreads) {
  if (ranks() > 1) GTEST_SKIP() << "a rank would have too few entries";
  expect_pattern_of_aij(make_da({{31, 29, 27}, {periodic, none, none}, 1, 1, DMDA_STENCIL_BOX}),
                        true);
}

TEST(GridPattern, FollowsBlockFills) {
  constexpr std::array<PetscInt, 9> at_point{1, 1, 0, 0, 0, 0, 1, 0, 1};
  constexpr std::array<PetscInt, 9> between{0, 0, 1, 0, 0, 0, 0, 1, 1};
  constexpr std::array<PetscInt, 8> unsorted{4, 6, 7, 8, 2, 0, 1, 2};
  for (const Shape& shape : {Shape{{15, 12}, {periodic, none}, 3, 2, DMDA_STENCIL_BOX},
                             Shape{{7, 9, 6}, {none, periodic, ghosted}, 3}}) {
    for (int variant = 0; variant < 3; ++variant) {
      const OwnedDM da = make_da(shape);
      OK(variant == 2
             ? DMDASetBlockFillsSparse(da, unsorted.data(), unsorted.data())
             : DMDASetBlockFills(da, variant == 0 ? at_point.data() : nullptr, between.data()));
      const EventCount written("SptcGridPattern");
      expect_identical(grid_matrix(da, MATAIJSPTC), grid_matrix(da, MATAIJ));
      EXPECT_EQ(written.calls(), 1);
    }
  }
}

TEST(GridPattern, IsLeftToPetscWhereAStencilMeetsItself) {
  const OwnedDM da =
      make_da({{33, 2, 2}, {none, periodic, periodic}, 1, 1, DMDA_STENCIL_STAR, false});
  const EventCount written("SptcGridPattern");
  expect_identical(grid_matrix(da, MATAIJSPTC), grid_matrix(da, MATAIJ));
  EXPECT_EQ(written.calls(), 0);
}

TEST(GridPattern, FollowsTheOptions) {
  const OwnedDM da = make_da({{14, 11}, {none, none}, 2});
  for (const auto& [options, calls] :
       {std::pair("-mat_type aijsptc", 1), std::pair("-mat_type aijsptc -sptc_solvers never", 0),
        std::pair("-mat_type baij", 0)}) {
    SCOPED_TRACE(options);
    const bool is_blocked = std::string(options) == "-mat_type baij";
    const OwnedMat plain = grid_matrix(da, is_blocked ? MATBAIJ : MATAIJ);
    const EventCount written("SptcGridPattern");
    const ScopedOptions scope(options);
    expect_identical(grid_matrix(da, is_blocked ? MATAIJSPTC : MATAIJ), plain);
    EXPECT_EQ(written.calls(), calls);
  }
}

TEST(GridPattern, HasInodesOnlyIfAijHas) {
  const ScopedOptions options("-mat_no_inode");
  expect_pattern_of_aij(make_da({{14, 11}, {none, none}, 2}), true);
}

TEST(GridPattern, IsNotWrittenIfTheProgramWantsNone) {
  const OwnedDM da = make_da({{14, 11}, {periodic, none}});
  OK(DMSetMatrixPreallocateOnly(da, PETSC_TRUE));
  expect_pattern_of_aij(da, false);
}

TEST(GridPattern, CanBePreallocatedAgain) {
  const OwnedDM da = make_da({{14, 11}, {none, none}});
  const std::array both{grid_matrix(da, MATAIJSPTC), grid_matrix(da, MATAIJ)};
  for (Mat A : both) {
    fill(da, Medium::rough, A);
    OK(MatSeqAIJSetPreallocation(A, 7, nullptr));
    OK(MatMPIAIJSetPreallocation(A, 7, nullptr, 4, nullptr));
    fill(da, Medium::walls, A);
  }
  expect_identical(both[0], both[1]);
}

}  // namespace
}  // namespace test
