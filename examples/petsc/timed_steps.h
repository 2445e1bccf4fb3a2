/* Runs a TS, timing its first steps, which include all set-up, apart from the others. */
#ifndef TIMED_STEPS_H
#define TIMED_STEPS_H

#include <petscts.h>

static PetscErrorCode SolveUpTo(TS ts, Vec u, PetscInt last, PetscLogDouble* seconds) {
  PetscLogDouble start;
  PetscReal norm;

  PetscFunctionBeginUser;
  PetscCall(TSSetMaxSteps(ts, last));
  PetscCall(PetscBarrier((PetscObject)ts));
  PetscCall(PetscTime(&start));
  PetscCall(TSSolve(ts, u));
  PetscCall(VecNorm(u, NORM_INFINITY, &norm)); /* waits for the GPU */
  PetscCall(PetscTime(seconds));
  *seconds -= start;
  PetscFunctionReturn(0);
}

static PetscErrorCode SolveAndTime(TS ts, Vec u) {
  PetscInt last, first, all;
  PetscLogDouble set_up, rest;

  PetscFunctionBeginUser;
  PetscCall(TSGetMaxSteps(ts, &last));
  PetscCall(SolveUpTo(ts, u, PetscMin(last / 2, 20), &set_up));
  PetscCall(TSGetStepNumber(ts, &first));
  PetscCall(SolveUpTo(ts, u, last, &rest));
  PetscCall(TSGetStepNumber(ts, &all));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "%" PetscInt_FMT " steps in %.3f s; after the first %" PetscInt_FMT
                        ", %.2f us a step\n",
                        all, set_up + rest, first, 1e6 * rest / PetscMax(all - first, 1)));
  PetscFunctionReturn(0);
}

/* Describes the linear problem u' = A u. The options may change all that is set here. */
static PetscErrorCode CreateLinearTS(Mat A, PetscReal step, PetscInt steps, TS* ts) {
  PetscFunctionBeginUser;
  PetscCall(TSCreate(PETSC_COMM_WORLD, ts));
  PetscCall(TSSetProblemType(*ts, TS_LINEAR));
  PetscCall(TSSetRHSFunction(*ts, NULL, TSComputeRHSFunctionLinear, NULL));
  PetscCall(TSSetRHSJacobian(*ts, A, A, TSComputeRHSJacobianConstant, NULL));
  PetscCall(TSSetTimeStep(*ts, step));
  PetscCall(TSSetMaxSteps(*ts, steps));
  PetscCall(TSSetExactFinalTime(*ts, TS_EXACTFINALTIME_MATCHSTEP));
  PetscFunctionReturn(0);
}

#endif
