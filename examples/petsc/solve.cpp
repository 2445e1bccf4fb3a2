// An ordinary PETSc program, which knows nothing of the plugin: the command line chooses the
// matrix's type.
#include <petscksp.h>
#include <petsctime.h>

#include <array>

#include "input_matrix.hpp"

namespace {

const char* const help =
    "Solves A x = A 1 twice, and prints the residual and the times.\n" INPUT_MATRIX_HELP;

/// BiCGStab with Jacobi for a square matrix and least squares for another, unless options say
/// otherwise.
PetscErrorCode create_solver(Mat A, KSP* ksp) {
  PetscInt rows = 0;
  PetscInt columns = 0;
  PC pc = nullptr;

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(A, &rows, &columns));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
  PetscCall(KSPSetOperators(*ksp, A, A));
  PetscCall(KSPSetType(*ksp, rows == columns ? KSPBCGS : KSPLSQR));
  PetscCall(KSPGetPC(*ksp, &pc));
  PetscCall(PCSetType(pc, rows == columns ? PCJACOBI : PCNONE));
  PetscCall(KSPSetTolerances(*ksp, 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, 5000));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscFunctionReturn(PetscErrorCode{});
}

PetscErrorCode solve(Mat A) {
  KSP ksp = nullptr;
  Vec x = nullptr;
  Vec b = nullptr;
  Vec r = nullptr;
  std::array<PetscLogDouble, 3> times{};
  PetscReal rhs = 0;
  PetscReal residual = 0;
  PetscInt iterations = 0;
  const char* reason = nullptr;

  PetscFunctionBeginUser;
  PetscCall(create_solver(A, &ksp));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(b, &r));
  PetscCall(VecSet(x, 1));
  PetscCall(PetscTime(times.data()));
  PetscCall(MatMult(A, x, b));
  for (int round = 1; round <= 2; ++round) {
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(VecNorm(b, NORM_2, &rhs));
    PetscCall(MatResidual(A, b, x, r));
    PetscCall(VecNorm(r, NORM_2, &residual));
    PetscCall(PetscTime(&times[round]));
  }
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(KSPGetConvergedReasonString(ksp, &reason));
  PetscCall(PetscPrintf(
      PETSC_COMM_WORLD,
      "%s after %" PetscInt_FMT " iterations, residual %.2e; first solve %.4f s, again %.4f s\n",
      reason, iterations, static_cast<double>(rhs > 0 ? residual / rhs : residual),
      times[1] - times[0], times[2] - times[1]));
  for (Vec* v : {&x, &b, &r}) PetscCall(VecDestroy(v));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PetscErrorCode{});
}

}  // namespace

int main(int argc, char** argv) {
  Mat A = nullptr;
  bool failed = false;

  PetscCall(PetscInitialize(&argc, &argv, nullptr, help));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(fill_from_options(A, &failed));
  if (!failed) {
    PetscCall(solve(A));
    PetscCall(MatViewFromOptions(A, nullptr, "-report"));
  }
  PetscCall(MatDestroy(&A));
  PetscCall(PetscFinalize());
  return failed ? 1 : 0;
}
