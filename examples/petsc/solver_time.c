/* Preloaded into any PETSc program, this adds up the time that it spends on setting up
   preconditioners and on linear solves, and prints it at the end. See examples/whole_runs.sh.

   The assembly that KSPSetUp asks of the program is not counted; that of coarse levels is. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <petscksp.h>

#define IN_PETSC(function) ((__typeof__(function)*)dlsym(RTLD_NEXT, #function))

static KSP solving;
static int set_ups_running, counts, failures;
static long all_iterations;
static double total;

/* Starts or stops the clock, and returns whether it was running. */
static int Count(int wanted) {
  const int before = counts;
  if (wanted == before) return before;
  /* Unlike the runtime's call, the driver's does not start the GPU on a rank that has not. */
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  int (*wait_for_gpu)(void) = driver ? (int (*)(void))dlsym(driver, "cuCtxSynchronize") : NULL;
  if (wait_for_gpu != NULL && !wanted) wait_for_gpu();
  total += wanted ? -MPI_Wtime() : MPI_Wtime();
  counts = wanted;
  return before;
}

static PetscErrorCode CountSetUp(PetscErrorCode (*set_up)(PC), PC pc) {
  const int before = Count(1);
  ++set_ups_running;
  const PetscErrorCode status = set_up(pc);
  --set_ups_running;
  Count(before);
  return status;
}

PetscErrorCode PCSetUp(PC pc) { return CountSetUp(IN_PETSC(PCSetUp), pc); }

PetscErrorCode PCSetUpOnBlocks(PC pc) { return CountSetUp(IN_PETSC(PCSetUpOnBlocks), pc); }

PetscErrorCode KSPSetUp(KSP ksp) {
  const int before = Count(counts && (ksp != solving || set_ups_running > 0));
  const PetscErrorCode status = IN_PETSC(KSPSetUp)(ksp);
  Count(before);
  return status;
}

PetscErrorCode KSPSolve(KSP ksp, Vec b, Vec x) {
  KSPConvergedReason reason;
  PetscInt count;

  PetscFunctionBeginUser;
  if (solving != NULL || counts) PetscFunctionReturn(IN_PETSC(KSPSolve)(ksp, b, x));
  solving = ksp;
  Count(1);
  PetscCall(IN_PETSC(KSPSolve)(ksp, b, x));
  Count(0);
  solving = NULL;
  PetscCall(KSPGetIterationNumber(ksp, &count));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  all_iterations += count;
  failures += reason < 0;
  PetscFunctionReturn(0);
}

PetscErrorCode PetscFinalize(void) {
  if (failures == 0)
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "solver time,%ld,%.3f\n", all_iterations, total));
  return IN_PETSC(PetscFinalize)();
}
