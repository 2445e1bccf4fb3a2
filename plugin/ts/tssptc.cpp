// Takes the steps of the program's own euler, rk or ssp, which keeps its type and its settings.
#include "ts/tssptc.hpp"

#include "petsc/solver_options.hpp"
#include "petsc/wrap.hpp"
#include "petscsptc.h"
#include "report/events.hpp"
#include "report/summary.hpp"
#include "ts/limits.hpp"
#include "ts/scheme.hpp"
#include "ts/stepper.hpp"
#include "ts/updates.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* integrator_name = "sptc_integrator";
constexpr const char* around_the_right_hand_side = "with fused updates around the right-hand side";
constexpr PetscInt most_steps_per_exchange = 64;
/// The three types, and rk's multirate steps.
constexpr std::size_t kinds_of_step = 6;

/// Kept on a TS, through any change of its type.
struct Integrator {
  /// By -ts_type sptc.
  bool is_switched_on = false;
  PetscInt steps_asked = 0;
  Scheme scheme;
  Stepper stepper;
  Function<TS> stock_step = nullptr;
  /// Of our last step; 0 if the last was PETSc's, so that its stages are there.
  PetscReal own_step = 0;
  /// Whether the solution is on the GPU only because the right-hand side is expected there.
  bool went_ahead = false;

  int fused = 0;  ///< steps to an exchange, in the latest run
  std::int64_t leapt = 0;
  std::int64_t single = 0;
  std::int64_t around = 0;  ///< the right-hand side
  std::int64_t stock = 0;
  /// Of the latest step: why it was no polynomial, and if so, why its updates were not fused
  /// either.
  const char* why_stages = nullptr;
  const char* why_stock = nullptr;

  std::string describe_fusion() const {
    return fused > 0 ? std::to_string(fused) + " to a halo exchange"
                     : "with a halo exchange for each stage";
  }
};

PetscErrorCode get_integrator(TS ts, Integrator** found) {
  return get_kept(object(ts), integrator_name, found);
}

/// Sets `why_stages` and `why_stock` for the next steps.
PetscErrorCode prepare_steps(TS ts, Integrator& own) {
  const char* reason = nullptr;

  PetscFunctionBegin;
  PetscCall(why_stock_steps(ts, own.is_switched_on, &reason));
  if (reason == nullptr) {
    PetscCall(own.scheme.follow(ts));
    PetscCall(own.stepper.prepare(ts->Arhs, own.scheme.coefficients(), ts->time_step,
                                  static_cast<int>(own.steps_asked)));
    if (!own.stepper.is_accurate())
      reason = "round-off would grow in a polynomial of so long a step";
  }
  own.why_stages = reason;
  own.why_stock = nullptr;
  if (reason != nullptr) PetscCall(why_stock_updates(ts, own.is_switched_on, &own.why_stock));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// TSStep counts the last of them.
PetscErrorCode take_own_steps(TS ts, Integrator& own, PetscInt* count) {
  PetscReal next_size = ts->time_step;
  PetscBool accepted = PETSC_TRUE;

  PetscFunctionBegin;
  PetscCall(count_unseen_steps(ts, count));
  *count -= *count % std::max(own.stepper.steps_per_exchange(), 1);
  if (*count > 1) {
    PetscCall(own.stepper.leap(*count, ts->vec_sol));
    own.fused = own.stepper.steps_per_exchange();
    own.leapt += *count;
  } else {
    PetscCall(own.stepper.step(ts->vec_sol));
    *count = 1;
    ++own.single;
  }
  own.own_step = ts->time_step;
  // Each product stands for a call of both of the problem's functions.
  const auto products = *count * static_cast<PetscInt>(own.scheme.coefficients().size() - 1);
  ts->rhsfuncs += products;
  ts->rhsjacs += products;
  // One addition a step, so that the times are PETSc's to the last bit.
  for (PetscInt i = 1; i < *count; ++i, ++ts->steps) ts->ptime += ts->time_step;
  PetscCall(TSAdaptChoose(ts->adapt, ts, ts->time_step, nullptr, &next_size, &accepted));
  ts->ptime += ts->time_step;
  ts->time_step = next_size;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode take_step_by_stages(TS ts, Integrator& own) {
  // A scheme must not reuse the last stage of a step that had none.
  if (std::exchange(own.own_step, 0) != 0) ts->steprestart = PETSC_TRUE;
  ++(own.why_stock != nullptr ? own.stock : own.around);
  return own.why_stock != nullptr
             ? own.stock_step(ts)
             : step_with_fused_updates(own.stock_step, ts, std::exchange(own.went_ahead, false));
}

/// A step begins with copies of the solution, which on the host would take as long as a hundred
/// steps on the GPU. So if a stencil is likely to be multiplied there, the solution goes ahead.
PetscErrorCode set_up_steps(Function<TS> displaced, TS ts) {
  Integrator* own = nullptr;
  const char* reason = nullptr;
  std::string obstacle;
  bool goes = false;

  PetscFunctionBegin;
  PetscCall(displaced(ts));
  PetscCall(get_integrator(ts, &own));
  own->went_ahead = false;
  PetscCall(why_stock_updates(ts, own->is_switched_on, &reason));
  if (reason == nullptr && StencilMatrix::alive > 0) PetscCall(may_stay_on_gpu(ts->vec_sol, &goes));
  if (goes) PetscCall(try_to_start(true, &obstacle));
  if (goes && obstacle.empty()) PetscCall(reserve_on_gpu({ts->vec_sol}, &own->went_ahead));
  if (own->went_ahead)
    PetscCall(with_array(true, ts->vec_sol, Access::read, do_nothing<PetscScalar*>));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode take_step(Function<TS> displaced, TS ts) {
  Integrator* own = nullptr;
  PetscInt count = 1;

  PetscFunctionBegin;
  if (is_probing_a_scheme) PetscFunctionReturn(displaced(ts));
  PetscCall(get_integrator(ts, &own));
  own->stock_step = displaced;
  PetscCall(prepare_steps(ts, *own));
  const bool is_ours = own->why_stock == nullptr;
  const auto step = [&] {
    return own->why_stages == nullptr ? take_own_steps(ts, *own, &count)
                                      : take_step_by_stages(ts, *own);
  };
  const SolverScope solver(ts);
  PetscCall(summarised(
      Stage::steps, [&] { return is_ours ? during(Event::step, step) : step(); },
      [&] {
        return StageRun{Stage::steps, is_ours,
                        !is_ours                     ? own->why_stock
                        : own->why_stages != nullptr ? around_the_right_hand_side
                        : count > 1                  ? "in runs, " + own->describe_fusion()
                                                     : "one at a time",
                        count};
      }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// For what needs the last step's stages: PETSc takes that step again, from a copy of its start.
template <class... Arguments>
PetscErrorCode with_stages(PetscErrorCode (*displaced)(TS, Arguments...), TS ts,
                           Arguments... arguments) {
  Integrator* own = nullptr;

  PetscFunctionBegin;
  PetscCall(get_integrator(ts, &own));
  if (own->own_step != 0) {
    auto settings = std::tie(ts->vec_sol, ts->ptime, ts->time_step, ts->reason, ts->steprestart,
                             ts->exact_final_time);
    const std::tuple<Vec, PetscReal, PetscReal, TSConvergedReason, PetscBool,
                     TSExactFinalTimeOption>
        saved = settings;
    settings = std::tuple(own->stepper.previous(), ts->ptime_prev, std::exchange(own->own_step, 0),
                          TS_CONVERGED_ITERATING, PETSC_TRUE, TS_EXACTFINALTIME_STEPOVER);
    const PetscErrorCode status = own->stock_step(ts);
    settings = saved;
    PetscCall(status);
  }
  PetscCall(displaced(ts, arguments...));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// PETSc's macros expect the last parameter to have this name.
PetscErrorCode set_ts_from_options(PetscErrorCode (*displaced)(TS, OptionItems), TS ts,
                                   OptionItems PetscOptionsObject) {
  Integrator* own = nullptr;

  PetscFunctionBegin;
  PetscCall(displaced(ts, PetscOptionsObject));
  PetscCall(get_integrator(ts, &own));
  PetscCall(read_flag(object(ts), "-ts_sptc", &own->is_switched_on));
  PetscInt steps = own->steps_asked;
  PetscCall(PetscOptionsInt("-ts_sptc_steps",
                            "The most steps that share one halo exchange; 0 lets sptc choose",
                            "sptc", steps, &steps, nullptr));
  PetscCheck(steps >= 0 && steps <= most_steps_per_exchange, PetscObjectComm(object(ts)),
             PETSC_ERR_ARG_OUTOFRANGE,
             "-ts_sptc_steps must be from 1 to %" PetscInt_FMT ", or 0 to let sptc choose",
             most_steps_per_exchange);
  own->steps_asked = steps;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode view_ts(PetscErrorCode (*displaced)(TS, PetscViewer), TS ts, PetscViewer viewer) {
  Integrator* own = nullptr;
  PetscBool text = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(displaced(ts, viewer));
  PetscCall(get_integrator(ts, &own));
  PetscCall(PetscObjectTypeCompare(object(viewer), PETSCVIEWERASCII, &text));
  if (text == PETSC_FALSE || (!own->is_switched_on && !has_our_type(ts->Arhs) && own->around == 0))
    PetscFunctionReturn(PETSC_SUCCESS);
  std::string line = "sptc, " + std::to_string(own->leapt) + " steps in runs" +
                     (own->leapt > 0 ? ", " + own->describe_fusion() : "") + "; " +
                     std::to_string(own->single) + " one at a time";
  if (own->around > 0) {
    line += "; " + std::to_string(own->around) + " " + around_the_right_hand_side;
    if (own->why_stages != nullptr) line += std::string(", because ") + own->why_stages;
  }
  if (own->stock > 0) line += "; " + std::to_string(own->stock) + " by PETSc";
  if (own->why_stock != nullptr) line += std::string(", because ") + own->why_stock;
  PetscCall(PetscViewerASCIIPrintf(viewer, "  %s\n", line.c_str()));
  if (ts->Arhs != nullptr && is_stencilsptc(ts->Arhs)) {
    PetscCall(PetscViewerASCIIPushTab(viewer));
    PetscCall(view_reports(stencil_of(ts->Arhs), viewer));
    PetscCall(PetscViewerASCIIPopTab(viewer));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Serves for both `reset` and `destroy`.
PetscErrorCode forget_steps(PetscErrorCode (*displaced)(TS), TS ts) {
  Integrator* own = nullptr;

  PetscFunctionBegin;
  PetscCall(get_integrator(ts, &own));
  own->own_step = 0;
  PetscCall(own->stepper.reset());
  PetscCall(displaced(ts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_explicit(Function<TS> displaced, TS ts) {
  PetscFunctionBegin;
  PetscCall(displaced(ts));
  _TSOps& ops = *ts->ops;
  for (const PetscErrorCode status :
       {wrap<take_step, kinds_of_step>(ops.step), wrap<set_up_steps, kinds_of_step>(ops.setup),
        wrap<with_stages<PetscReal, Vec>, kinds_of_step>(ops.interpolate),
        wrap<with_stages<PetscInt, Vec, PetscBool*>, kinds_of_step>(ops.evaluatestep),
        wrap<with_stages<PetscInt*, Vec**>, kinds_of_step>(ops.getstages),
        wrap<with_stages<>, kinds_of_step>(ops.rollback),
        wrap<set_ts_from_options, kinds_of_step>(ops.setfromoptions),
        wrap<view_ts, kinds_of_step>(ops.view), wrap<forget_steps, kinds_of_step>(ops.reset),
        wrap<forget_steps, kinds_of_step>(ops.destroy)})
    PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// For a program that names the type in its code, and so has no scheme of its own yet.
PetscErrorCode switch_steps_on(TS ts) {
  Integrator* own = nullptr;

  PetscFunctionBegin;
  PetscCall(TSSetType(ts, TSRK));
  PetscCall(TSRKSetType(ts, TSRK1FE));
  PetscCall(get_integrator(ts, &own));
  own->is_switched_on = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode register_tssptc() {
  PetscFunctionBegin;
  PetscCall(TSInitializePackage());
  for (const char* type : {TSEULER, TSRK, TSSSP})
    PetscCall((wrap_constructor<create_explicit, TS>(TSList, type)));
  PetscCall(TSRegister(TSSPTC, switch_steps_on));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
