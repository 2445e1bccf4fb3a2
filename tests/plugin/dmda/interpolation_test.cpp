// DMCreateInterpolation gives aij's matrix and scaling, whether sptc or PETSc writes them.
#include "plugin/dmda/comparison.hpp"

namespace test {
namespace {

struct Transfer {
  OwnedMat matrix;
  OwnedVec scaling;

  Transfer(DM coarse, DM fine, MatType type) {
    OK(DMSetMatType(coarse, type));
    OK(DMCreateInterpolation(coarse, fine, matrix.out(), scaling.out()));
  }

  /// With several fields, the matrix is a MAIJ one around this.
  Mat of_one_field() const {
    Mat scalar = nullptr;
    OK(MatMAIJGetAIJ(matrix, &scalar));
    return scalar;
  }
};

void expect_interpolation_of_aij(const Shape& shape, DMDAInterpolationType kind,
                                 const Index& ratios, bool by_sptc) {
  SCOPED_TRACE(describe(shape) + ", ratios " + testing::PrintToString(ratios));
  const OwnedDM coarse = make_da(shape);
  OwnedDM fine;
  OK(DMDASetInterpolationType(coarse, kind));
  OK(DMDASetRefinementFactor(coarse, ratios[0], ratios[1], ratios[2]));
  OK(DMRefine(coarse, PETSC_COMM_WORLD, fine.out()));
  const EventCount written("SptcGridInterp");
  const Transfer plain(coarse, fine, MATAIJ);
  EXPECT_EQ(written.calls(), 0);
  for (const MatType type : {MATAIJSPTC, MATSTENCILSPTC}) {
    const Transfer ours(coarse, fine, type);
    expect_identical(ours.of_one_field(), plain.of_one_field());
    EXPECT_EQ(gathered(ours.scaling), gathered(plain.scaling));
  }
  EXPECT_EQ(written.calls(), by_sptc ? 2 : 0);
}

TEST(GridInterpolation, LinearIsThatOfAij) {
  for (const Shape& shape :
       {Shape{{33}, {none}}, Shape{{34}, {periodic}, 2}, Shape{{13, 9}, {none, ghosted}},
        Shape{{12, 9}, {periodic, mirror}, 3},
        Shape{{14, 8}, {periodic, periodic}, 1, 2, DMDA_STENCIL_BOX},
        Shape{{9, 5, 6}, {none, none, none}, 1, 1, DMDA_STENCIL_STAR, false},
        Shape{{8, 5, 4}, {periodic, none, periodic}, 2, 1, DMDA_STENCIL_BOX}}) {
    for (const Index& ratios : {Index{2, 2, 2}, Index{4, 1, 2}, Index{1, 8, 1}}) {
      // In 1-D, PETSc has no room for a row with two columns of another rank.
      if (shape.points.size() == 1 && ranks() > 1 && ratios[0] > 2) continue;
      expect_interpolation_of_aij(shape, DMDA_Q1, ratios, true);
    }
  }
}

TEST(GridInterpolation, ConstantIsThatOfAij) {
  const Shape box{{9, 6, 5}, {none, periodic, none}, 2};
  expect_interpolation_of_aij({{12, 9}, {none, none}}, DMDA_Q0, {2, 2, 2}, true);
  expect_interpolation_of_aij({{11, 8}, {periodic, ghosted}, 2, 2}, DMDA_Q0, {2, 2, 2}, true);
  expect_interpolation_of_aij(box, DMDA_Q0, {2, 2, 2}, true);
  expect_interpolation_of_aij(box, DMDA_Q0, {1, 2, 1}, true);
  if (ranks() == 1) expect_interpolation_of_aij({{16}, {periodic}}, DMDA_Q0, {2, 2, 2}, true);
}

TEST(GridInterpolation, WeightsThatRoundAreLeftToPetsc) {
  expect_interpolation_of_aij({{13, 9}, {none, none}}, DMDA_Q1, {2, 3, 1}, false);
}

TEST(GridInterpolation, ServesMultigridUnderTheMatrixTypeAlone) {
  const ScopedOptions options("-mat_type aijsptc");
  const OwnedDM fine = make_da({{33, 33}, {none, none}, 1, 1, DMDA_STENCIL_STAR, false});
  const EventCount patterns("SptcGridPattern");
  const EventCount interpolations("SptcGridInterp");
  Owned<KSP, KSPDestroy> ksp;
  PC pc = nullptr;
  const auto fill_level = [](KSP level, Mat /*A*/, Mat B, void* /*context*/) {
    DM da = nullptr;
    const PetscErrorCode status = KSPGetDM(level, &da);
    fill(da, Medium::walls, B);
    return status;
  };
  OK(KSPCreate(PETSC_COMM_WORLD, ksp.out()));
  OK(KSPSetDM(ksp, fine));
  OK(KSPSetComputeOperators(ksp, fill_level, nullptr));
  OK(KSPGetPC(ksp, &pc));
  OK(PCSetType(pc, PCMG));
  OK(PCMGSetLevels(pc, 3, nullptr));
  OK(KSPSetUp(ksp));
  EXPECT_EQ(patterns.calls(), 3);
  EXPECT_EQ(interpolations.calls(), 2);
}

TEST(GridInterpolation, RefusesWhatAijRefuses) {
  const OwnedDM coarse = make_da({{9, 9}, {none, none}});
  for (const Shape& shape : {Shape{{18, 17}, {none, none}}, Shape{{17, 17}, {none, none}, 2},
                             Shape{{17, 17}, {none, periodic}}, Shape{{17}, {none}}}) {
    const OwnedDM fine = make_da(shape);
    const auto error_with = [&](MatType type) {
      Mat matrix = nullptr;
      OK(DMSetMatType(coarse, type));
      return error_of([&] { return DMCreateInterpolation(coarse, fine, &matrix, nullptr); });
    };
    EXPECT_EQ(error_with(MATAIJSPTC), error_with(MATAIJ));
  }
}

}  // namespace
}  // namespace test
