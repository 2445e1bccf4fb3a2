/* An ordinary SLEPc program, which knows nothing of the plugin. Its time goes to PCMatApply, to
   MatMatMult and to SLEPc's dense algebra, which -dm_mat_type aijcusparse puts on the GPU. */
#include <petsctime.h>
#include <slepceps.h>

#include "elasticity.h"

static const char help[] =
    "Finds the lowest modes of an elastic cube by LOBPCG, with multigrid as its preconditioner.\n"
    "  -modes N    how many, by default 32\n" ELASTICITY_HELP;

int main(int argc, char** argv) {
  PetscInt modes = 32;
  PetscInt found = 0;
  PetscInt iterations = 0;
  PetscScalar values[2];
  PetscReal largest_error = 0;
  PetscLogDouble times[2];
  Mat A = NULL;
  EPS eps = NULL;
  ST transformation = NULL;
  KSP ksp = NULL;
  PC pc = NULL;

  PetscCall(SlepcInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-modes", &modes, NULL));
  PetscCall(create_stiffness(&A));

  PetscCall(PetscTime(&times[0]));
  PetscCall(EPSCreate(PETSC_COMM_WORLD, &eps));
  PetscCall(EPSSetOperators(eps, A, NULL));
  PetscCall(EPSSetProblemType(eps, EPS_HEP));
  PetscCall(EPSSetType(eps, EPSLOBPCG));
  PetscCall(EPSSetWhichEigenpairs(eps, EPS_SMALLEST_REAL));
  PetscCall(EPSSetDimensions(eps, modes, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(EPSSetTolerances(eps, 1e-6, 1000));
  PetscCall(EPSGetST(eps, &transformation));
  PetscCall(STSetPreconditionerMat(transformation, A));
  PetscCall(STGetKSP(transformation, &ksp));
  PetscCall(KSPSetType(ksp, KSPPREONLY));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(EPSSetFromOptions(eps));
  PetscCall(EPSSolve(eps));
  PetscCall(PetscTime(&times[1]));

  PetscCall(EPSGetConverged(eps, &found));
  PetscCheck(found >= modes, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED,
             "only %" PetscInt_FMT " modes were found", found);
  for (PetscInt m = 0; m < modes; ++m) {
    PetscReal error = 0;
    PetscCall(EPSComputeError(eps, m, EPS_ERROR_RELATIVE, &error));
    PetscCall(EPSGetEigenvalue(eps, m, &values[m > 0], NULL));
    largest_error = PetscMax(largest_error, error);
  }
  PetscCall(EPSGetIterationNumber(eps, &iterations));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "eigenvalues from %.6e to %.6e, error %.0e; %" PetscInt_FMT
                        " iterations, %.3f s with the set-up\n",
                        (double)PetscRealPart(values[0]), (double)PetscRealPart(values[modes > 1]),
                        (double)largest_error, iterations, times[1] - times[0]));
  PetscCall(EPSDestroy(&eps));
  PetscCall(MatDestroy(&A));
  PetscCall(SlepcFinalize());
  return 0;
}
