/* Linked into a PETSc program so as to wrap KSPSolve and its set-up, this times the program's first
   system, prints a line of CSV, and ends the process. See examples/solves.sh.

   Processes that name the same file in SPTC_TURNS assemble side by side, and are then timed one at
   a time, while the others wait. */
#include <fcntl.h>
#include <petscksp.h>
#include <petsctime.h>
#include <sys/file.h>
#include <unistd.h>

enum { repeats = 5 };

static int turns = -1;

__attribute__((constructor)) static void JoinTheAssembly(void) {
  const char* path = getenv("SPTC_TURNS");
  if (path != NULL) turns = open(path, O_RDONLY);
  if (turns >= 0) flock(turns, LOCK_SH);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
PetscErrorCode __real_KSPSolve(KSP ksp, Vec b, Vec x);
PetscErrorCode __real_KSPSetUp(KSP ksp);

/* From zero. The norms wait for a GPU. */
static PetscErrorCode TimeSolve(KSP ksp, Vec b, Vec x, PetscLogDouble* seconds) {
  PetscReal norm;

  PetscFunctionBeginUser;
  *seconds = 0;
  PetscCall(VecZeroEntries(x));
  PetscCall(VecDotRealPart(b, x, &norm));
  PetscCall(PetscTimeSubtract(seconds));
  PetscCall(__real_KSPSolve(ksp, b, x));
  PetscCall(VecNorm(x, NORM_1, &norm));
  PetscCall(PetscTimeAdd(seconds));
  PetscFunctionReturn(0);
}

static PetscErrorCode TrueResidual(KSP ksp, Vec b, Vec x, PetscReal* relative) {
  Mat A;
  Vec r;
  PetscReal size;

  PetscFunctionBeginUser;
  PetscCall(KSPGetOperators(ksp, &A, NULL));
  PetscCall(VecDuplicate(b, &r));
  PetscCall(MatResidual(A, b, x, r));
  PetscCall(VecNorm(r, NORM_2, relative));
  PetscCall(VecNorm(b, NORM_2, &size));
  PetscCall(VecDestroy(&r));
  *relative /= size;
  PetscFunctionReturn(0);
}

static PetscErrorCode AwaitTheTurn(PetscLogDouble* not_counted) {
  PetscFunctionBeginUser;
  PetscCall(PetscTimeAdd(not_counted));
  if (turns >= 0) flock(turns, LOCK_EX);
  PetscCall(PetscTimeSubtract(not_counted));
  PetscFunctionReturn(0);
}

PetscErrorCode __wrap_KSPSolve(KSP ksp, Vec b, Vec x) {
  PetscLogDouble set_up = 0, first, best = PETSC_MAX_REAL;
  PetscReal residual;
  PetscInt iterations, rows;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(PetscTimeSubtract(&set_up));
  /* Without b, the program leaves its assembly to the set-up. */
  if (b != NULL) PetscCall(AwaitTheTurn(&set_up));
  PetscCall(__real_KSPSetUp(ksp));
  if (b == NULL) {
    PetscCall(KSPGetRhs(ksp, &b));
    PetscCall(KSPGetSolution(ksp, &x));
#if PETSC_VERSION_GE(3, 25, 0)
    PetscCall(KSPSetDMActive(ksp, KSP_DMACTIVE_ALL, PETSC_FALSE));
#else
    PetscCall(KSPSetDMActive(ksp, PETSC_FALSE));
#endif
    PetscCall(AwaitTheTurn(&set_up));
  }
  PetscCall(PetscTimeAdd(&set_up));
  PetscCall(TimeSolve(ksp, b, x, &first));
  for (int i = 0; i < repeats; ++i) {
    PetscLogDouble again;
    PetscCall(TimeSolve(ksp, b, x, &again));
    best = PetscMin(best, again);
  }
  PetscCall(TrueResidual(ksp, b, x, &residual));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(VecGetSize(b, &rows));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCViewFromOptions(pc, NULL, "-timed_pc_view"));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "timed,%" PetscInt_FMT ",%" PetscInt_FMT ",%.1e,%.4f,%.5f,%.5f\n", rows,
                        iterations, (double)residual, set_up, first, best));
  fflush(stdout);
  _exit(0);
}

/* A program that sets up by itself is timed for that all the same. */
PetscErrorCode __wrap_KSPSetUp(KSP ksp) {
  (void)ksp;
  return 0;
}

PetscErrorCode __wrap_KSPSetUpOnBlocks(KSP ksp) { return __wrap_KSPSetUp(ksp); }
/* NOLINTEND(bugprone-reserved-identifier) */
