/* An ordinary PETSc program, which knows nothing of the plugin. Its time goes to KSPMatSolve. */
#include <petscksp.h>
#include <petsctime.h>

#include "elasticity.h"

static const char help[] =
    "Finds the displacements of an elastic cube under several random loads: by KSPMatSolve,\n"
    "and by a KSPSolve for each. The times are those of a second round, without any set-up.\n"
    "  -cases N    the number of loads, by default 32\n" ELASTICITY_HELP;

static PetscErrorCode solve_one_by_one(KSP ksp, Mat loads, Mat displacements) {
  PetscInt cases = 0;
  Mat A = NULL;
  Vec b = NULL;
  Vec x = NULL;
  Vec column = NULL;

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(loads, NULL, &cases));
  PetscCall(KSPGetOperators(ksp, &A, NULL));
  PetscCall(MatCreateVecs(A, &x, &b));
  for (PetscInt c = 0; c < cases; ++c) {
    PetscCall(MatGetColumnVector(loads, b, c));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(MatDenseGetColumnVecWrite(displacements, c, &column));
    PetscCall(VecCopy(x, column));
    PetscCall(MatDenseRestoreColumnVecWrite(displacements, c, &column));
  }
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscFunctionReturn(0);
}

/* The largest among the cases, relative to its load. */
static PetscErrorCode find_residual(KSP ksp, Mat loads, Mat displacements, PetscReal* largest) {
  PetscInt cases = 0;
  PetscReal norms[2];
  Mat A = NULL;
  Vec work[3];

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(loads, NULL, &cases));
  PetscCall(KSPGetOperators(ksp, &A, NULL));
  for (int v = 0; v < 3; ++v) PetscCall(MatCreateVecs(A, &work[v], NULL));
  *largest = 0;
  for (PetscInt c = 0; c < cases; ++c) {
    PetscCall(MatGetColumnVector(loads, work[0], c));
    PetscCall(MatGetColumnVector(displacements, work[1], c));
    PetscCall(MatResidual(A, work[0], work[1], work[2]));
    PetscCall(VecNorm(work[2], NORM_2, &norms[0]));
    PetscCall(VecNorm(work[0], NORM_2, &norms[1]));
    *largest = PetscMax(*largest, norms[0] / norms[1]);
  }
  for (int v = 0; v < 3; ++v) PetscCall(VecDestroy(&work[v]));
  PetscFunctionReturn(0);
}

static PetscErrorCode time_solves(const char* how, PetscErrorCode (*solve)(KSP, Mat, Mat), KSP ksp,
                                  Mat loads, PetscLogDouble* seconds) {
  Mat displacements = NULL;
  PetscLogDouble start = 0;
  PetscInt iterations = 0;
  PetscReal residual = 0;

  PetscFunctionBeginUser;
  PetscCall(MatDuplicate(loads, MAT_DO_NOT_COPY_VALUES, &displacements));
  for (int round = 0; round < 2; ++round) {
    PetscCall(PetscTime(&start));
    PetscCall(solve(ksp, loads, displacements));
    PetscCall(PetscTime(seconds));
  }
  *seconds -= start;
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(find_residual(ksp, loads, displacements, &residual));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "%s: %.4f s, %" PetscInt_FMT
                        " iterations in the last case, residual %.1e\n",
                        how, *seconds, iterations, (double)residual));
  PetscCall(MatDestroy(&displacements));
  PetscFunctionReturn(0);
}

int main(int argc, char** argv) {
  PetscInt cases = 32;
  PetscInt rows = 0;
  Mat A = NULL;
  Mat loads = NULL;
  KSP ksp = NULL;
  PC pc = NULL;
  PetscLogDouble together = 0;
  PetscLogDouble apart = 0;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-cases", &cases, NULL));
  PetscCheck(cases > 0, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "-cases must be positive");
  PetscCall(create_stiffness(&A));
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  PetscCall(
      MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DECIDE, cases, NULL, &loads));
  PetscCall(MatSetRandom(loads, NULL));

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetTolerances(ksp, 1e-8, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPSetErrorIfNotConverged(ksp, PETSC_TRUE));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(time_solves("one by one", solve_one_by_one, ksp, loads, &apart));
  PetscCall(time_solves("together", KSPMatSolve, ksp, loads, &together));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "the ratio is %.2f\n", apart / together));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&loads));
  PetscCall(MatDestroy(&A));
  PetscCall(PetscFinalize());
  return 0;
}
