#include <petscksp.h>

#include "plugin/stencil/grids.hpp"

namespace test {
namespace {

PetscErrorCode fill_level(KSP ksp, Mat /*A*/, Mat P, void* /*context*/) {
  DM da = nullptr;
  OK(KSPGetDM(ksp, &da));
  OK(MatZeroEntries(P));
  fill(da, Medium::inclusion, P);
  return 0;
}

class GridSolver {
 public:
  GridSolver(const char* type, PetscInt fields)
      : da_(make_da({{33, 17}, {none, none}, fields, 1, DMDA_STENCIL_STAR, false})),
        size_(33 * 17 * fields) {
    OK(DMSetMatType(da_, type));
    if (std::string(type) == MATAIJ) OK(DMSetVecType(da_, VECSTANDARD));
    OK(KSPCreate(PETSC_COMM_WORLD, ksp_.out()));
    OK(KSPSetDM(ksp_, da_));
    OK(KSPSetComputeOperators(ksp_, fill_level, nullptr));
    OK(KSPSetTolerances(ksp_, 1e-30, PETSC_DEFAULT, PETSC_DEFAULT, 2));
    OK(KSPSetFromOptions(ksp_));
  }

  KSP ksp() const { return ksp_; }

  /// After a few iterations, and after as many with a changed matrix.
  Vector iterates() {
    Mat A = nullptr;
    Vector all;
    OK(KSPSetUp(ksp_));
    OK(KSPGetOperators(ksp_, &A, nullptr));
    for (int round = 0; round < 2; ++round) {
      const OwnedVec x = right_vec(A, Vector(size_));
      OK(KSPSolve(ksp_, left_vec(A, random_vector(size_)), x));
      for (const double value : gathered(x)) all.push_back(value);
      OK(MatShift(A, -2));
    }
    return all;
  }

 private:
  OwnedDM da_;
  PetscInt size_;
  Owned<KSP, KSPDestroy> ksp_;
};

TEST(StencilSolvers, SweepOnTheGpu) {
  if (!on_gpu()) GTEST_SKIP() << "there is no GPU";
  for (const char* choice : {"", "-pc_type sor", "-pc_type pbjacobi", "-pc_type asm",
                             "-pc_type bjacobi -sub_pc_type icc"}) {
    const ScopedOptions options(choice);
    const int before = count_of_event("SptcSweep");
    GridSolver(MATSTENCILSPTC, 2).iterates();
    EXPECT_GT(count_of_event("SptcSweep"), before) << choice;
  }
}

TEST(StencilSolvers, SweepWithoutAnAijCopy) {
  const ScopedOptions always("-sptc_solvers always");
  std::vector<std::string> choices{"-pc_type sor", "-pc_type sor -pc_sor_its 2 -pc_sor_omega 1.3",
                                   "-pc_type sor -ksp_type richardson -pc_sor_local_backward"};
  if (ranks() == 1)
    choices.insert(choices.end(), {"-pc_type ilu", "-pc_type icc", "-pc_factor_levels 1"});
  for (const std::string& choice : choices) {
    for (const PetscInt fields : {1, 3}) {
      const ScopedOptions options(choice);
      const int before = count_of_event("SptcSweep");
      GridSolver solver(MATSTENCILSPTC, fields);
      const Vector ours = solver.iterates();
      Mat A = nullptr;
      OK(KSPGetOperators(solver.ksp(), &A, nullptr));
      EXPECT_GT(count_of_event("SptcSweep"), before) << choice;
      EXPECT_THAT(viewed(A), testing::Not(testing::HasSubstr("aij copy"))) << choice;
      EXPECT_THAT(ours, testing::Pointwise(testing::DoubleNear(2e-10),
                                           GridSolver(MATAIJ, fields).iterates()))
          << choice;
    }
  }
}

TEST(StencilSolvers, SweepEveryShapeAsAijDoes) {
  const ScopedOptions always("-sptc_solvers always");
  for (const Shape& shape : usual_shapes()) {
    const OwnedDM da = make_da(shape);
    for (const Medium medium : {Medium::constant, Medium::scaled, Medium::rough}) {
      const auto relaxed = [&](const char* type) {
        const OwnedMat A = assembled_on(da, type, medium);
        PetscInt rows = 0;
        OK(MatGetSize(A, &rows, nullptr));
        const OwnedVec x = right_vec(A, random_vector(rows, 3));
        OK(MatSOR(A, left_vec(A, random_vector(rows)), 1.1, SOR_LOCAL_SYMMETRIC_SWEEP, 0, 2, 1, x));
        return gathered(x);
      };
      const int before = count_of_event("SptcSweep");
      EXPECT_THAT(relaxed(MATSTENCILSPTC),
                  testing::Pointwise(testing::DoubleNear(1e-12), relaxed(MATAIJ)))
          << describe(shape);
      EXPECT_EQ(count_of_event("SptcSweep"), before + 2) << describe(shape);
    }
  }
}

TEST(StencilSolvers, GiveTheIteratesOfAij) {
  // More steps would converge, and leave the estimate to round-off.
  const ScopedOptions estimate("-mg_levels_ksp_chebyshev_esteig_steps 3");
  std::vector<std::string> choices{
      "",
      "-pc_type jacobi -ksp_type bicg",
      "-pc_type jacobi -ksp_type cg -sptc_solvers always",
      "-pc_type pbjacobi",
      "-pc_type sor",
      "-pc_type asm",
      "-pc_type fieldsplit",
      "-pc_type redundant",
      "-pc_type mg -pc_mg_levels 3",
      "-pc_type mg -pc_mg_levels 3 -pc_mg_galerkin both",
      "-pc_type gamg -pc_gamg_agg_nsmooths 0 -mg_levels_ksp_type richardson",
      "-pc_type sptc -pc_sptc_type mg -pc_mg_levels 3 -mg_levels_pc_type jacobi"};
  if (ranks() == 1)
    choices.insert(choices.end(), {"-pc_type lu", "-pc_type icc", "-pc_type cholesky"});
  if (has_cuda_types()) choices.emplace_back("-pc_type mg -pc_mg_levels 3 -vec_type cuda");
  for (const std::string& choice : choices) {
    for (const PetscInt fields : {1, 2}) {
      if (fields == 1 && choice == "-pc_type fieldsplit") continue;
      const ScopedOptions options(choice);
      // On several ranks sptc's aggregates are not PETSc's.
      const char* stock =
          ranks() > 1 && choice.find("gamg") != std::string::npos ? MATAIJSPTC : MATAIJ;
      EXPECT_THAT(
          GridSolver(MATSTENCILSPTC, fields).iterates(),
          testing::Pointwise(testing::DoubleNear(2e-10), GridSolver(stock, fields).iterates()))
          << choice;
    }
  }
}

TEST(StencilSolvers, MultigridHasStencilsOnEveryLevel) {
  const ScopedOptions options(
      "-pc_type mg -pc_mg_levels 3 -mg_levels_pc_type jacobi -mg_coarse_ksp_type cg "
      "-mg_coarse_ksp_max_it 2 -mg_coarse_pc_type jacobi");
  GridSolver solver(MATSTENCILSPTC, 1);
  solver.iterates();
  PC pc = nullptr;
  OK(KSPGetPC(solver.ksp(), &pc));
  for (PetscInt level = 0; level < 3; ++level) {
    KSP smoother = nullptr;
    Mat A = nullptr;
    OK(PCMGGetSmoother(pc, level, &smoother));
    OK(KSPGetOperators(smoother, &A, nullptr));
    EXPECT_GT(own_products(A), 0);
    EXPECT_THAT(viewed(A), testing::AllOf(testing::HasSubstr(MATSTENCILSPTC),
                                          testing::Not(testing::HasSubstr("aij copy"))));
    if (level == 0 || !on_gpu()) continue;
    OK(PCMGGetInterpolation(pc, level, &A));
    EXPECT_THAT(viewed(A), testing::HasSubstr("sptc, "));
  }
}

}  // namespace
}  // namespace test
