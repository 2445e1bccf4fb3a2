// Whole solves: with aijsptc under every common preconditioner, and under -pc_type sptc.
#include <petscdmda.h>
#include <petscksp.h>

#include "plugin/support.hpp"

namespace test {
namespace {

using testing::HasSubstr;

/// Diffusion on the grid of the KSP's DM, with coefficients that no narrow type holds exactly.
PetscErrorCode diffusion(KSP ksp, Mat /*A*/, Mat P, void* /*context*/) {
  DM dm = nullptr;
  DMDALocalInfo grid;
  OK(KSPGetDM(ksp, &dm));
  OK(DMDAGetLocalInfo(dm, &grid));
  for (PetscInt n = 0; n < grid.xm * grid.ym; ++n) {
    const PetscInt i = grid.xs + n % grid.xm;
    const PetscInt j = grid.ys + n / grid.xm;
    const MatStencil row{0, j, i, 0};
    const std::array<MatStencil, 5> columns{
        {row, {0, j, i - 1, 0}, {0, j, i + 1, 0}, {0, j - 1, i, 0}, {0, j + 1, i, 0}}};
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const MatStencil& at = columns[c];
      const PetscScalar value = c == 0 ? 4.01 / 3 : -1.0 / 3;
      if (at.i >= 0 && at.j >= 0 && at.i < grid.mx && at.j < grid.my) {
        OK(MatSetValuesStencil(P, 1, &row, 1, &at, &value, INSERT_VALUES));
      }
    }
  }
  assemble(P);
  return PetscErrorCode{};
}

struct Solve {
  PetscInt iterations = 0;
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  PetscReal residual = 0;  ///< true, and relative
  PetscInt64 own_products = 0;
  std::string view;
};

/// Solves twice, and describes the second solve, for which the values have changed. The vectors
/// are of the given type, but if that is `with_ghosts`, only b and x.
Solve solve(const char* type, const std::string& options_text, VecType vectors = VECSTANDARD) {
  constexpr PetscInt side = 13;
  const ScopedOptions options("-ksp_rtol 1e-10 -mg_levels_pc_type jacobi -mat_block_size 1 " +
                              options_text);
  Owned<DM, DMDestroy> dm;
  OK(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, side,
                  side, PETSC_DECIDE, PETSC_DECIDE, 1, 1, nullptr, nullptr, dm.out()));
  OK(DMSetMatType(dm, type));
  const bool on_host = std::string(vectors) == with_ghosts;
  OK(DMSetVecType(dm, on_host ? VECSTANDARD : vectors));
  OK(DMSetUp(dm));
  Owned<KSP, KSPDestroy> ksp;
  OK(KSPCreate(PETSC_COMM_WORLD, ksp.out()));
  OK(KSPSetDM(ksp, dm));
  OK(KSPSetComputeOperators(ksp, diffusion, nullptr));
  OK(KSPSetFromOptions(ksp));
  OwnedVec b;
  OwnedVec x;
  OwnedVec r;
  for (OwnedVec* v : {&b, &x, &r}) OK(DMCreateGlobalVector(dm, v->out()));
  for (OwnedVec* v : {&b, &x}) {
    PetscInt size = 0;
    OK(VecGetLocalSize(r, &size));
    if (on_host) OK(VecDestroy(v->out()));
    if (on_host) OK(VecCreateGhost(PETSC_COMM_WORLD, size, PETSC_DETERMINE, 0, nullptr, v->out()));
  }
  OK(VecSet(b, 1));
  OK(KSPSolve(ksp, b, x));
  Mat A = nullptr;
  OK(KSPGetOperators(ksp, &A, nullptr));
  use_only_the_grid(ksp);
  OK(MatScale(A, 1.1));
  OK(KSPSolve(ksp, b, x));

  Solve result;
  OK(KSPGetIterationNumber(ksp, &result.iterations));
  OK(KSPGetConvergedReason(ksp, &result.reason));
  OK(MatResidual(A, b, x, r));
  OK(VecNorm(r, NORM_2, &result.residual));
  result.residual /= side;
  result.own_products = own_products(A);
  result.view = viewed([&](PetscViewer viewer) { return KSPView(ksp, viewer); });
  return result;
}

void expect_same_solve(const Solve& ours, const Solve& plain) {
  EXPECT_GT(ours.reason, 0);
  EXPECT_NEAR(ours.iterations, plain.iterations, 1);
  EXPECT_LT(ours.residual, std::max(10 * plain.residual, 1e-10));
  EXPECT_GT(ours.own_products, 0);
}

std::vector<std::string> preconditioners() {
  std::vector<std::string> all{"none",
                               "jacobi",
                               "pbjacobi",
                               "sor",
                               "bjacobi",
                               "asm",
                               "gasm",
                               "redundant",
                               "gamg -pc_gamg_coarse_eq_limit 20",
                               "mg -pc_mg_levels 3",
                               "mg -pc_mg_levels 3 -pc_mg_galerkin",
                               "bjacobi -sub_pc_type gamg",
                               "ksp -ksp_type fgmres -ksp_ksp_max_it 3",
                               "composite -pc_composite_pcs jacobi,sor"};
  if (ranks() == 1)
    all.insert(all.end(), {"ilu -pc_factor_levels 1", "icc", "lu", "cholesky", "eisenstat"});
#ifdef PETSC_HAVE_HYPRE
  all.emplace_back("hypre");
#endif
  return all;
}

TEST(Solves, MatchAijUnderEveryPreconditioner) {
  for (const std::string& pc : preconditioners()) {
    SCOPED_TRACE(pc);
    const Solve plain = solve(MATAIJ, "-pc_type " + pc);
    expect_same_solve(solve(MATAIJSPTC, "-pc_type " + pc), plain);
    if (on_gpu()) expect_same_solve(solve(MATAIJSPTC, "-pc_type " + pc, with_ghosts), plain);
  }
}

TEST(Solves, TakePetscsGpuVectors) {
  if (!has_cuda_types()) GTEST_SKIP() << "needs a GPU, and a PETSc with CUDA";
  for (const std::string pc : {"jacobi", "sor", "mg -pc_mg_levels 3", "gamg"}) {
    const Solve plain = solve(MATAIJ, "-pc_type " + pc);
    for (VecType kind : device_vec_types()) {
      SCOPED_TRACE(pc + " with " + kind);
      expect_same_solve(solve(MATAIJSPTC, "-pc_type " + pc, kind), plain);
      expect_same_solve(solve(MATAIJSPTC, "-pc_type sptc -pc_sptc_type " + pc, kind), plain);
    }
  }
}

TEST(Solves, MatchAijUnderEveryKrylovMethod) {
  for (const std::string ksp : {"cg", "bcgs", "minres", "fgmres", "gcr", "pipecg", "tfqmr", "bicg",
                                "lgmres", "pgmres", "bcgsl"}) {
    SCOPED_TRACE(ksp);
    const std::string options = "-pc_type jacobi -ksp_type " + ksp;
    const Solve plain = solve(MATAIJ, options);
    for (VecType kind : {VECSTANDARD, with_ghosts})
      expect_same_solve(solve(MATAIJSPTC, options, kind), plain);
  }
}

TEST(Solves, RunEveryLevelOnOurKernels) {
  for (const char* pc : {"gamg -pc_gamg_coarse_eq_limit 20", "mg -pc_mg_levels 3",
                         "mg -pc_mg_levels 3 -pc_mg_galerkin"}) {
    const std::string view = solve(MATAIJSPTC, std::string("-pc_type ") + pc).view;
    const std::size_t level = view.find("on level 1");
    ASSERT_NE(level, std::string::npos);
    EXPECT_THAT(view.substr(level, view.find("on level 2") - level),
                testing::ContainsRegex("products [1-9]"))
        << pc;
  }
}

/// What GAMG's finest interpolation makes of a ramp, for a matrix of blocks that is a product, and
/// so has its values on the GPU alone if there is one.
Vector interpolated_by_gamg(const char* type) {
  const ScopedOptions options("-pc_type gamg -pc_gamg_threshold 0.2 -pc_gamg_agg_nsmooths 0");
  const OwnedMat A = make_mat(type, in_blocks(laplacian(12, 12), 2));
  OwnedMat square;
  OK(MatMatMult(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, square.out()));
  OK(MatSetBlockSize(square, 2));
  // There sptc's aggregates are not PETSc's.
  Mat same = square;
  if (ranks() > 1) OK(MatConvert(same, MATAIJSPTC, MAT_INPLACE_MATRIX, &same));
  Owned<PC, PCDestroy> pc;
  OK(PCCreate(PETSC_COMM_WORLD, pc.out()));
  OK(PCSetOperators(pc, square, square));
  OK(PCSetFromOptions(pc));
  OK(PCSetUp(pc));
  Mat interpolation = nullptr;
  PetscInt levels = 0;
  PetscInt columns = 0;
  OK(PCMGGetLevels(pc, &levels));
  OK(PCMGGetInterpolation(pc, levels - 1, &interpolation));
  OK(MatGetSize(interpolation, nullptr, &columns));
  return product(interpolation, ramp(columns));
}

TEST(Solves, CoarsenBlocksByTheirNewestValues) {
  EXPECT_THAT(interpolated_by_gamg(MATAIJSPTC),
              testing::Pointwise(testing::DoubleNear(1e-10), interpolated_by_gamg(MATAIJ)));
}

TEST(SwitchedOn, ChangesNothingAtFullPrecision) {
  for (const std::string& pc : preconditioners()) {
    SCOPED_TRACE(pc);
    expect_same_solve(solve(MATAIJSPTC, "-pc_type sptc -pc_sptc_type " + pc),
                      solve(MATAIJ, "-pc_type " + pc));
  }
}

TEST(SwitchedOn, TakesPetscsDefaultWhenNoTypeIsNamed) {
  expect_same_solve(solve(MATAIJSPTC, "-pc_type sptc"), solve(MATAIJ, ""));
}

const std::string narrow_multigrid = "-pc_type sptc -pc_sptc_type mg -pc_mg_levels 3 ";

TEST(SwitchedOn, NarrowsThePreconditionerAlone) {
  const PetscInt plain = solve(MATAIJ, "-ksp_type fgmres -pc_type mg -pc_mg_levels 3").iterations;
  for (const std::string precision : {"tf32", "f16", "bf16"}) {
    for (const char* type : {MATAIJSPTC, MATAIJ}) {
      SCOPED_TRACE(precision + " " + type);
      const Solve result =
          solve(type, narrow_multigrid + "-ksp_type fgmres -pc_sptc_precision " += precision);
      EXPECT_LT(result.residual, 1.01e-10);
      EXPECT_LE(result.iterations, 2 * plain);
      const std::size_t level = result.view.find("on level 1");
      EXPECT_THAT(result.view.substr(level, result.view.find("on level 2") - level),
                  HasSubstr("method strips, precision " + precision));
      EXPECT_THAT(result.view, HasSubstr("sparse tensor cores"));
      EXPECT_THAT(result.view, HasSubstr("method strips, precision fp64"));
      EXPECT_THAT(result.view, testing::Not(HasSubstr("rounds the operator")));
    }
  }
}

TEST(SwitchedOn, NeverLetsAKrylovMethodStopShort) {
  for (const char* ksp : {"gmres", "gmres -ksp_pc_side right", "bcgs", "cg", "fcg", "gcr", "fbcgs",
                          "richardson", "gmres -ksp_converged_use_initial_residual_norm"}) {
    SCOPED_TRACE(ksp);
    const Solve result = solve(
        MATAIJSPTC, narrow_multigrid + "-pc_mg_galerkin -pc_sptc_precision f16 -ksp_type " += ksp);
    EXPECT_GT(result.reason, 0);
    EXPECT_LT(result.residual, 1e-8);
  }
}

TEST(SwitchedOn, ReportsRunningOutOfIterations) {
  const Solve result =
      solve(MATAIJSPTC, narrow_multigrid + "-pc_mg_galerkin -pc_sptc_precision bf16 -ksp_max_it 3");
  EXPECT_EQ(result.reason, KSP_DIVERGED_ITS);
  EXPECT_GT(result.residual, 1e-10);
}

TEST(SwitchedOn, TakesTypedCallsAndReportsFailures) {
  const ScopedOptions options("-pc_type sptc -pc_sptc_type fieldsplit -fieldsplit_all_pc_type lu");
  const OwnedMat A = make_mat(MATAIJSPTC, from_rows({{1, 1}, {1, 1}}), PETSC_COMM_SELF);
  Owned<KSP, KSPDestroy> ksp;
  PC pc = nullptr;
  OK(KSPCreate(PETSC_COMM_SELF, ksp.out()));
  OK(KSPSetOperators(ksp, A, A));
  OK(KSPSetFromOptions(ksp));
  OK(KSPGetPC(ksp, &pc));
  for (const PetscInt size : {2, 0}) {
    Owned<IS, ISDestroy> field;
    OK(ISCreateStride(PETSC_COMM_SELF, size, 0, 1, field.out()));
    OK(PCFieldSplitSetIS(pc, size > 0 ? "all" : "none", field));
  }
  OK(KSPSolve(ksp, left_vec(A, {1, 2}), right_vec(A, {0, 0})));
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  OK(KSPGetConvergedReason(ksp, &reason));
  EXPECT_EQ(reason, KSP_DIVERGED_PC_FAILED);
  PC inner = nullptr;
  PCType type = nullptr;
  OK(PCSptcGetPC(pc, &inner));
  OK(PCGetType(inner, &type));
  EXPECT_STREQ(type, PCFIELDSPLIT);
}

TEST(SwitchedOn, RefusesBadOptions) {
  const auto error_with = [](const std::string& text) {
    const ScopedOptions options("-pc_type sptc " + text);
    Owned<PC, PCDestroy> pc;
    OK(PCCreate(PETSC_COMM_SELF, pc.out()));
    OK(PCSetType(pc, PCJACOBI));
    return error_of([&] { return PCSetFromOptions(pc); });
  };
  EXPECT_THAT(error_with("-pc_sptc_type sptc"), HasSubstr("cannot be sptc"));
  EXPECT_THAT(error_with("-pc_sptc_precision 16"), HasSubstr("the valid values are"));
}

}  // namespace
}  // namespace test
