#include "ts/limits.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <petsc/private/dmimpl.h>
#include <petsc/private/vecimpl.h>

#include <algorithm>
#include <cmath>

#include "aij/aijsptc.hpp"
#include "aij/type_options.hpp"
#include "petsc/solver_options.hpp"
#include "petscsptc.h"
#include "stencil/matrix.hpp"
#include "vec/arrays.hpp"
#include "vec/deferral.hpp"

namespace sptc::plugin {
namespace {

bool has_observers(TS ts) {
  return ts->numbermonitors > 0 || ts->prestep != nullptr || ts->postevaluate != nullptr ||
         ts->poststep != nullptr || ts->testjacobian == PETSC_TRUE ||
         ts->testjacobiantranspose == PETSC_TRUE || may_resize(ts);
}

/// The machine code of one of PETSc's functions; empty if the loader does not know it.
struct Code {
  template <class Function>
  explicit Code(Function* function) : begin(reinterpret_cast<const char*>(function)) {
    Dl_info info;
    void* symbol = nullptr;
    if (dladdr1(begin, &info, &symbol, RTLD_DL_SYMENT) != 0 && symbol != nullptr)
      end += static_cast<const ElfW(Sym)*>(symbol)->st_size;
  }

  bool contains(const void* address) const { return address > begin && address <= end; }

  const char* begin;
  const char* end = begin;
};

/// A program's own loop can make every call that TSSolve makes, so only the stack tells them apart.
bool is_called_by_tssolve() {
  static const Code step(TSStep);
  static const Code solve(TSSolve);
  std::array<void*, 32> frames{};
  auto* const last = frames.begin() + backtrace(frames.data(), frames.size() - 1);
  auto* const frame = std::find_if(frames.begin(), last, [](const void* address) {
    return step.contains(address) || solve.contains(address);
  });
  return frame != last && (solve.contains(frame[0]) || solve.contains(frame[1]));
}

const char* why_not_wanted(TS ts) {
  if (!has_our_type(ts->Arhs)) return "the matrix is neither aijsptc nor stencilsptc";
  if (solvers_option() == SolversOption::never) return "-sptc_solvers is never";
  return solvers_option() == SolversOption::always || is_stencilsptc(ts->Arhs) ||
                 is_large_enough_for_a_stage(ts->Arhs)
             ? nullptr
             : "the matrix is too small to gain";
}

/// Whether the DM, which may be null, makes matrices of this type.
bool makes(DM dm, std::string_view type) {
  return dm != nullptr && dm->mattype != nullptr && dm->mattype == type;
}

/// The right-hand side may multiply by any matrix, so this goes by what else the program has asked.
PetscErrorCode why_updates_not_wanted(TS ts, const char** reason) {
  DM dm = nullptr;
  VecCache* cache = nullptr;

  PetscFunctionBegin;
  PetscCall(VecGetDM(ts->vec_sol, &dm));
  PetscCall(find_cache(ts->vec_sol, &cache));
  const bool has_stencil = makes(dm, MATSTENCILSPTC) || makes(ts->dm, MATSTENCILSPTC) ||
                           (ts->Arhs != nullptr && is_stencilsptc(ts->Arhs));
  const bool is_ours = has_stencil || makes(dm, MATAIJSPTC) || makes(ts->dm, MATAIJSPTC) ||
                       has_our_type(ts->Arhs) || cache != nullptr || any_option_names_our_types();
  const PetscLayout rows = ts->vec_sol->map;
  if (!is_ours) {
    *reason = "the problem has no matrix of sptc's types";
  } else if (solvers_option() == SolversOption::never) {
    *reason = "-sptc_solvers is never";
  } else if (solvers_option() != SolversOption::always && !has_stencil &&
             rows->N / rows->size < least_rows_for_a_stage) {
    *reason = "the problem is too small to gain";
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode why_stock_updates(TS ts, bool is_switched_on, const char** reason) {
  PetscBool is_multirate = PETSC_FALSE;

  PetscFunctionBegin;
  *reason = nullptr;
  if (!is_switched_on) PetscCall(why_updates_not_wanted(ts, reason));
  if (*reason != nullptr) PetscFunctionReturn(PETSC_SUCCESS);
  if (std::string_view(object(ts)->type_name) == TSRK)
    PetscCall(TSRKGetMultirate(ts, &is_multirate));
  if (!scalars_are_served || !is_standard_vector(ts->vec_sol)) {
    *reason = "sptc fuses only the updates of real, standard vectors";
  } else if (is_multirate == PETSC_TRUE || ts->quadraturets != nullptr) {
    *reason = "a multirate scheme or a quadrature has time steppers of its own";
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode why_stock_steps(TS ts, bool is_switched_on, const char** reason) {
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
  if ((function != TSComputeRHSFunctionLinear && function != nullptr) ||
      jacobian != TSComputeRHSJacobianConstant || ts->Arhs == nullptr) {
    *reason =
        "the problem is not given by TSComputeRHSFunctionLinear and TSComputeRHSJacobianConstant";
  } else if (!is_switched_on && why_not_wanted(ts) != nullptr) {
    *reason = why_not_wanted(ts);
  } else if (!scalars_are_served || (!has_our_type(ts->Arhs) && family_of(ts->Arhs) == nullptr)) {
    *reason = "sptc has no kernels for this matrix";
  } else if (ts->Arhs->assembled == PETSC_FALSE || ts->rhsjacobian.shift != 0 ||
             ts->rhsjacobian.scale != 1) {
    *reason = "the matrix is unassembled, or still shifted by an implicit scheme";
  } else if (is_stencilsptc(ts->Arhs) && stencil_of(ts->Arhs).options().check) {
    *reason = "-mat_sptc_check needs each product";
  } else if (fixed == PETSC_FALSE) {
    *reason = "the step size adapts, which -ts_adapt_type none would stop";
  } else if (ts->prestage != nullptr || ts->poststage != nullptr ||
             ts->functiondomainerror != nullptr || adapt->checkstage != nullptr ||
             adapt->monitor != nullptr || ts->event != nullptr || ts->trajectory != nullptr ||
             ts->quadraturets != nullptr || ts->forward_solve == PETSC_TRUE) {
    *reason = "a callback, an event, a trajectory or a sensitivity needs the stages";
  }
  if (*reason == nullptr && is_switched_on)
    PetscCall(adopt_with_own_options(ts->Arhs, Past::unknown));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode count_unseen_steps(TS ts, PetscInt* count) {
  const PetscInt last = last_step(ts);
  PetscInt points = 0;
  const PetscReal* times = nullptr;

  PetscFunctionBegin;
  *count = 0;
  if (has_observers(ts) || !is_called_by_tssolve()) PetscFunctionReturn(PETSC_SUCCESS);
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
