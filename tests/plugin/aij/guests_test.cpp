// PETSc's own matrices for the GPU, whose products sptc takes under -sptc_all or -pc_type sptc.
#include "plugin/support.hpp"

namespace test {
namespace {

class Guests : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!has_cuda_types()) GTEST_SKIP() << "needs a GPU, and a PETSc with CUDA";
    if (GetParam() == std::string(MATAIJKOKKOS) && !PetscDefined(HAVE_KOKKOS_KERNELS))
      GTEST_SKIP() << "needs a PETSc with Kokkos";
  }
};

TEST_P(Guests, KeepTheirTypeAndGetOurProducts) {
  const Matrix matrix = with_lengths(std::vector<int>(40, 9), 31);
  const OwnedMat plain = make_mat(MATAIJ, matrix);
  const ScopedOptions options("-sptc_all");
  const OwnedMat A = make_mat(GetParam(), matrix);
  for (int round = 0; round < 2; ++round) {
    for (const bool transposed : {false, true}) {
      const Vector x = ramp(transposed ? 40 : 31);
      EXPECT_THAT(product(A, x, transposed),
                  testing::Pointwise(testing::DoubleNear(1e-11), product(plain, x, transposed)));
    }
    for (Mat each : {Mat{A}, Mat{plain}}) OK(MatScale(each, 1.5));
  }
  EXPECT_EQ(own_products(A), 4);
  MatType type = nullptr;
  OK(MatGetType(A, &type));
  EXPECT_THAT(type, testing::EndsWith(GetParam()));
}

TEST_P(Guests, ComeBackAfterBeingBoundToTheHost) {
  const ScopedOptions options("-sptc_all");
  const OwnedMat A = make_mat(GetParam(), identity(12));
  const auto product_of_ones = [&] { return product(A, Vector(12, 1)); };
  EXPECT_THAT(product_of_ones(), testing::Each(1));
  for (const PetscBool bound : {PETSC_TRUE, PETSC_FALSE}) OK(MatBindToCPU(A, bound));
  OK(MatScale(A, 2));
  EXPECT_THAT(product_of_ones(), testing::Each(2));
  EXPECT_EQ(own_products(A), 2);
}

TEST_P(Guests, AreLeftAloneByTheMatrixTypeOption) {
  const ScopedOptions options("-mat_type aijsptc");
  const OwnedMat A = make_mat(GetParam(), identity(12));
  EXPECT_EQ(product(A, ramp(12)), ramp(12));
  EXPECT_EQ(own_products(A), 0);
}

TEST_P(Guests, HaveTheirCycleFused) {
  const ScopedOptions options(
      "-guest_mat_sptc_method auto -ksp_type cg -ksp_rtol 1e-11 -pc_type sptc -pc_sptc_type gamg "
      "-mg_levels_pc_type jacobi");
  const OwnedMat A = make_mat(GetParam(), laplacian(40, 40));
  OK(MatShift(A, 0.4));
  OK(MatSetOptionsPrefix(A, "guest_"));
  const OwnedVec x = right_vec(A, {});
  Owned<KSP, KSPDestroy> solver;
  OK(KSPCreate(PETSC_COMM_WORLD, solver.out()));
  OK(KSPSetOperators(solver, A, A));
  OK(KSPSetFromOptions(solver));
  OK(KSPSolve(solver, left_vec(A, product(A, Vector(1600, 1))), x));
  EXPECT_THAT(gathered(x), testing::Each(testing::DoubleNear(1, 1e-8)));
  EXPECT_THAT(viewed([&](PetscViewer viewer) { return KSPView(solver, viewer); }),
              testing::HasSubstr("the cycle is fused, on the GPU"));
}

TEST_P(Guests, GiveJacobiTheirPresentDiagonalOnTheGpu) {
  const ScopedOptions options("-sptc_all -pc_type jacobi");
  const OwnedMat A = make_mat(GetParam(), identity(300));
  const OwnedVec x = right_vec(A, {});
  Owned<PC, PCDestroy> pc;
  OK(PCCreate(PETSC_COMM_WORLD, pc.out()));
  OK(PCSetOperators(pc, A, A));
  OK(PCSetFromOptions(pc));
  for (const double inverse : {0.5, 0.25}) {
    OK(MatScale(A, 2));
    OK(PCApply(pc, left_vec(A, Vector(300, 1)), x));
    EXPECT_THAT(gathered(x), testing::Each(inverse));
  }
  PetscObject own = nullptr;
  OK(PetscObjectQuery(reinterpret_cast<PetscObject>(PC(pc)), "sptc_inverse_diagonal", &own));
  EXPECT_EQ(own != nullptr, ranks() == 1);
}

TEST_P(Guests, GetGamgsOwnLevelsFromSptcInTheirOwnType) {
  const Matrix matrix = laplacian(40, 40);
  std::array<std::vector<PetscInt>, 2> iterations;
  for (const bool by_sptc : {false, true}) {
    const ScopedOptions options(
        std::string("-ksp_type cg -ksp_rtol 1e-11 -pc_type gamg -mg_levels_pc_type jacobi") +
        (by_sptc ? " -sptc_all" : ""));
    const OwnedMat A = make_mat(GetParam(), matrix);
    const OwnedVec x = right_vec(A, {});
    const int coarsenings = count_of_event("SptcCoarsen");
    Owned<KSP, KSPDestroy> solver;
    OK(KSPCreate(PETSC_COMM_WORLD, solver.out()));
    OK(KSPSetOperators(solver, A, A));
    OK(KSPSetFromOptions(solver));
    for (const double shift : {0.31, 0.3}) {
      OK(MatShift(A, shift));
      OK(KSPSolve(solver, left_vec(A, product(A, Vector(1600, 1))), x));
      EXPECT_THAT(gathered(x), testing::Each(testing::DoubleNear(1, 1e-8)));
      OK(KSPGetIterationNumber(solver, &iterations.at(by_sptc ? 1 : 0).emplace_back()));
    }
    EXPECT_EQ(count_of_event("SptcCoarsen") > coarsenings, by_sptc && ranks() == 1);
    PC pc = nullptr;
    Mat P = nullptr;
    MatType type = nullptr;
    OK(KSPGetPC(solver, &pc));
    OK(PCMGGetInterpolation(pc, 1, &P));
    OK(MatGetType(P, &type));
    EXPECT_THAT(type, testing::EndsWith(GetParam()));
  }
  EXPECT_EQ(iterations[1], iterations[0]);
}

INSTANTIATE_TEST_SUITE_P(Types, Guests, testing::Values(MATAIJCUSPARSE, MATAIJKOKKOS));

}  // namespace
}  // namespace test
