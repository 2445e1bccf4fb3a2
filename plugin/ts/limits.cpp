#include "ts/limits.hpp"

#include <algorithm>
#include <cmath>

#include "stencil/matrix.hpp"

namespace sptc::plugin {

PetscErrorCode why_stock_steps(TS ts, const char** reason) {
  DM dm = nullptr;
  PetscErrorCode (*function)(TS, PetscReal, Vec, Vec, void*) = nullptr;
  PetscErrorCode (*jacobian)(TS, PetscReal, Vec, Mat, Mat, void*) = nullptr;
  TSAdapt adapt = nullptr;
  PetscBool fixed = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(TSGetDM(ts, &dm));
  PetscCall(DMTSGetRHSFunction(dm, &function, nullptr));
  PetscCall(DMTSGetRHSJacobian(dm, &jacobian, nullptr));
  PetscCall(TSGetAdapt(ts, &adapt));
  PetscCall(PetscObjectTypeCompare(object(adapt), TSADAPTNONE, &fixed));
  *reason = nullptr;
  if (function != TSComputeRHSFunctionLinear || jacobian != TSComputeRHSJacobianConstant) {
    *reason =
        "the problem is not given by TSComputeRHSFunctionLinear and TSComputeRHSJacobianConstant";
  } else if (ts->Arhs == nullptr || !is_stencilsptc(ts->Arhs)) {
    *reason = "the matrix is not of the type stencilsptc";
  } else if (ts->Arhs->assembled == PETSC_FALSE || ts->rhsjacobian.shift != 0 ||
             ts->rhsjacobian.scale != 1) {
    *reason = "the matrix is unassembled, or still shifted by an implicit scheme";
  } else if (stencil_of(ts->Arhs).options().check) {
    *reason = "-mat_sptc_check needs each product";
  } else if (fixed == PETSC_FALSE) {
    *reason = "the step size adapts, which -ts_adapt_type none would stop";
  } else if (ts->prestage != nullptr || ts->poststage != nullptr ||
             ts->functiondomainerror != nullptr || adapt->checkstage != nullptr ||
             adapt->monitor != nullptr || ts->event != nullptr || ts->trajectory != nullptr ||
             ts->quadraturets != nullptr || ts->forward_solve == PETSC_TRUE) {
    *reason = "a callback, an event, a trajectory or a sensitivity needs the stages";
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool has_observers(TS ts) {
  return ts->numbermonitors > 0 || ts->poststep != nullptr || may_resize(ts);
}

PetscErrorCode count_plain_steps(TS ts, PetscInt* count) {
  const PetscInt last = last_step(ts);
  PetscInt points = 0;
  const PetscReal* times = nullptr;

  PetscFunctionBegin;
  PetscCall(get_evaluation_times(ts, &points, &times));
  PetscReal horizon = ts->max_time;
  for (PetscInt i = 0; i < points; ++i) {
    if (times[i] > ts->ptime) horizon = std::min(horizon, times[i]);
  }
  const double margin =
      1 + std::max<double>(ts->adapt->matchstepfac[1], 1 + ts->adapt->matchstepfac[0]);
  // Each addition to the time may round up, by a share of a step that this allows for.
  const double slack = 1 + std::max(std::fabs(horizon), std::fabs(ts->ptime)) *
                               PETSC_MACHINE_EPSILON / ts->time_step;
  const double in_time =
      horizon == PETSC_MAX_REAL ? HUGE_VAL : (horizon - ts->ptime) / ts->time_step / slack - margin;
  *count = ts->time_step > 0 && in_time > 0
               ? static_cast<PetscInt>(
                     std::min({in_time, static_cast<double>(last - ts->steps - 1), 1e9}))
               : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
