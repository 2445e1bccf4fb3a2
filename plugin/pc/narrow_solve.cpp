#include "pc/narrow_solve.hpp"

#include <petsc/private/vecimpl.h>

#include <algorithm>
#include <tuple>

#include "petsc/wrap.hpp"

namespace sptc::plugin {
namespace {

/// Each restart gains the digits of the narrow type, less those that the matrix's condition takes.
constexpr int most_restarts = 30;
/// How much the true residuals of two sound solves may differ, at the same tolerance.
constexpr PetscReal usual_spread = 4;

constexpr const char* narrowing_name = "sptc_narrowing";

/// Puts back the settings that attempts change, also after an error.
class SavedSettings {
 public:
  explicit SavedSettings(KSP ksp) : ksp_(ksp), saved_(settings()) {}
  SavedSettings(const SavedSettings&) = delete;
  SavedSettings& operator=(const SavedSettings&) = delete;
  ~SavedSettings() { settings() = saved_; }

 private:
  template <template <class> class Form>
  using Settings =
      std::tuple<Form<PetscReal>, Form<PetscReal>, Form<PetscInt>, Form<PetscBool>, Form<PetscBool>,
                 Form<PetscInt>, Form<PetscReal*>, Form<decltype(_p_KSP::converged)>>;

  Settings<std::add_lvalue_reference_t> settings() const {
    return std::tie(ksp_->rtol, ksp_->abstol, ksp_->max_it, ksp_->guess_zero,
                    ksp_->errorifnotconverged, ksp_->numbermonitors, ksp_->res_hist,
                    ksp_->converged);
  }

  KSP ksp_;
  Settings<std::decay_t> saved_;
};

bool met_tolerance(KSP ksp) {
  return ksp->reason == KSP_CONVERGED_RTOL || ksp->reason == KSP_CONVERGED_ATOL ||
         ksp->reason == KSP_CONVERGED_HAPPY_BREAKDOWN;
}

/// One like the solution. The solver keeps it, since allocating on a GPU takes as long as a cycle.
PetscErrorCode borrow_vector(KSP ksp, const char* name, Vec* v) {
  PetscBool is_alike = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscObjectQuery(object(ksp), name, reinterpret_cast<PetscObject*>(v)));
  if (*v != nullptr && std::string_view(object(*v)->type_name) == object(ksp->vec_sol)->type_name)
    PetscCall(PetscLayoutCompare((*v)->map, ksp->vec_sol->map, &is_alike));
  if (is_alike == PETSC_TRUE) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecDuplicate(ksp->vec_sol, v));
  PetscCall(PetscObjectCompose(object(ksp), name, object(*v)));
  PetscCall(PetscObjectDereference(object(*v)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

class GuardedSolve {
 public:
  GuardedSolve(Function<KSP> solve, KSP ksp, Narrowing& narrowing)
      : solve_(solve), ksp_(ksp), narrowing_(narrowing) {}

  PetscErrorCode run();

 private:
  PetscErrorCode solve_once();
  PetscErrorCode solve_from_guess();
  PetscErrorCode restart_until_it_holds();
  PetscErrorCode find_excess(PetscReal* excess);
  PetscErrorCode passes_unrounded_test(bool* passes);
  PetscErrorCode confirm();
  void widen(const std::string& cause);

  Function<KSP> solve_;
  KSP ksp_;
  Narrowing& narrowing_;
  Vec guess_ = nullptr;  ///< null if it is zero
  PetscReal goal_ = 0;
  PetscInt iterations_ = 0;
};

PetscErrorCode GuardedSolve::solve_once() {
  PetscFunctionBegin;
  ksp_->reason = KSP_CONVERGED_ITERATING;
  ksp_->rnorm = 0;
  PetscCall(solve_(ksp_));
  iterations_ += ksp_->its;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// A method that is not flexible, such as PETSc's default GMRES, tracks a residual that drifts from
/// the real one. It starts again from its result until one that is computed afresh passes the test.
PetscErrorCode GuardedSolve::restart_until_it_holds() {
  const KSPConvergedReason reason = ksp_->reason;
  PetscBool stays_right = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny(object(ksp_), &stays_right, KSPRICHARDSON, KSPCHEBYSHEV,
                                      KSPCG, KSPFCG, KSPFGMRES, KSPGCR, KSPFBCGS, ""));
  if (stays_right == PETSC_TRUE || !met_tolerance(ksp_)) PetscFunctionReturn(PETSC_SUCCESS);
  if (ksp_->converged == KSPConvergedDefault) {
    ksp_->abstol = ksp_->ttol;
    ksp_->rtol = 0;
  }
  ksp_->guess_zero = PETSC_FALSE;
  for (int restart = 0; ksp_->its > 0 && met_tolerance(ksp_); ++restart) {
    if (restart == most_restarts) ksp_->reason = KSP_DIVERGED_BREAKDOWN;
    if (restart < most_restarts) PetscCall(solve_once());
  }
  if (met_tolerance(ksp_)) ksp_->reason = reason;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Whatever an earlier attempt left may be spoilt, by more than its residual shows.
PetscErrorCode GuardedSolve::solve_from_guess() {
  const SavedSettings saved(ksp_);
  const bool rounds = is_narrow(narrowing_.in_force());

  PetscFunctionBegin;
  PetscCall(guess_ != nullptr ? VecCopy(guess_, ksp_->vec_sol) : VecZeroEntries(ksp_->vec_sol));
  ksp_->pc->failedreason = PC_NOERROR;
  narrowing_.progress = {rounds ? ksp_ : nullptr};
  PetscErrorCode status = solve_once();
  if (status == PETSC_SUCCESS && rounds) status = restart_until_it_holds();
  narrowing_.progress.ksp = nullptr;
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// The true residual over the tolerance.
PetscErrorCode GuardedSolve::find_excess(PetscReal* excess) {
  Vec residual = nullptr;

  PetscFunctionBegin;
  PetscCall(borrow_vector(ksp_, "sptc_residual", &residual));
  PetscCall(KSP_MatMult(ksp_, ksp_->pc->mat, ksp_->vec_sol, residual));
  PetscCall(VecAYPX(residual, -1, ksp_->vec_rhs));
  PetscCall(VecNorm(residual, NORM_2, excess));
  *excess = *excess == 0 ? 0 : *excess / goal_;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Whether a solve that starts from the result ends at once. Only the default test can say, and
/// only if it measures against the right-hand side.
PetscErrorCode GuardedSolve::passes_unrounded_test(bool* passes) {
  const SavedSettings saved(ksp_);
  const KSPConvergedReason reason = ksp_->reason;
  const auto* test = static_cast<const KSPConvergedDefaultCtx*>(ksp_->cnvP);

  PetscFunctionBegin;
  *passes = false;
  if (ksp_->converged != KSPConvergedDefault || test->initialrtol || test->mininitialrtol)
    PetscFunctionReturn(PETSC_SUCCESS);
  ksp_->guess_zero = PETSC_FALSE;
  ksp_->max_it = 1;
  ksp_->numbermonitors = 0;
  ksp_->res_hist = nullptr;
  PetscCall(solve_once());
  *passes = ksp_->its == 0 && met_tolerance(ksp_);
  ksp_->reason = reason;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GuardedSolve::confirm() {
  PetscReal excess = 0;
  bool passes = false;

  PetscFunctionBegin;
  PetscCall(find_excess(&excess));
  if (excess <= narrowing_.accepted_excess) PetscFunctionReturn(PETSC_SUCCESS);
  PetscReal sound_excess = excess;
  PetscCall(with_value(narrowing_.is_suspended, true, [&] {
    PetscFunctionBegin;
    PetscCall(passes_unrounded_test(&passes));
    if (!passes) PetscCall(solve_from_guess());
    if (!passes) PetscCall(find_excess(&sound_excess));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  }));
  if (!met_tolerance(ksp_)) PetscFunctionReturn(PETSC_SUCCESS);
  narrowing_.accepted_excess = std::max<PetscReal>(usual_spread * sound_excess, 1);
  if (!(excess <= usual_spread * narrowing_.accepted_excess))
    widen("a solve seemed to converge, but its true residual was too large");
  PetscFunctionReturn(PETSC_SUCCESS);
}

void GuardedSolve::widen(const std::string& cause) {
  const Precision old = narrowing_.precision;
  narrowing_.precision = old > Precision::fp32 ? Precision::fp32 : Precision::fp64;
  narrowing_.widenings.push_back(std::string("widened from ") + name(old) + " to " +
                                 name(narrowing_.precision) + ", since " + cause);
}

PetscErrorCode GuardedSolve::run() {
  const SavedSettings saved(ksp_);
  const Narrowing before = narrowing_;
  PetscReal norm = 0;

  PetscFunctionBegin;
  PetscCall(VecNorm(ksp_->vec_rhs, NORM_2, &norm));
  // More digits mend neither of these.
  if (PetscIsInfOrNanReal(norm) || ksp_->pc->failedreason != PC_NOERROR)
    PetscFunctionReturn(solve_(ksp_));
  goal_ = std::max(ksp_->rtol * norm, ksp_->abstol);
  if (ksp_->guess_zero == PETSC_FALSE) {
    PetscCall(borrow_vector(ksp_, "sptc_guess", &guess_));
    PetscCall(VecCopy(ksp_->vec_sol, guess_));
  }
  // KSPSolve raises the error, if the last attempt fails too.
  ksp_->errorifnotconverged = PETSC_FALSE;
  PetscCall(solve_from_guess());
  while (ksp_->reason < 0 && is_narrow(narrowing_.precision)) {
    widen(narrowing_.progress.since_record >= narrowing_.patience
              ? "the residual was not halved in " + std::to_string(narrowing_.patience) +
                    " applications"
              : std::string("a solve ended with ") + KSPConvergedReasons[ksp_->reason]);
    PetscCall(solve_from_guess());
  }
  if (met_tolerance(ksp_) && is_narrow(narrowing_.precision)) PetscCall(confirm());
  // A solver that is meant to run out of iterations stays wide, or it would try thrice each time.
  if (ksp_->reason < 0 && ksp_->reason != KSP_DIVERGED_ITS) narrowing_ = before;
  ksp_->its = iterations_;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode solve_guarded(Function<KSP> displaced, KSP ksp) {
  Narrowing** narrowing = nullptr;

  PetscFunctionBegin;
  ksp->ops->solve = displaced;
  PetscCall(find_kept(object(ksp->pc), narrowing_name, &narrowing));
  PetscCall(GuardedSolve(displaced, ksp, **narrowing).run());
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

void Narrowing::look_for_a_stall() {
  KSP ksp = progress.ksp;
  if (ksp == nullptr || ksp->rnorm == 0) return;
  if (ksp->rnorm <= progress.record / 2 && progress.since_record < patience) {
    progress = {ksp, ksp->rnorm};
  } else if (++progress.since_record >= patience) {
    ksp->converged = [](KSP, PetscInt, PetscReal, KSPConvergedReason* reason, void*) {
      *reason = KSP_DIVERGED_ITS;
      return PetscErrorCode{PETSC_SUCCESS};
    };
  }
}

PetscErrorCode guard_next_solve(KSP ksp, Narrowing& narrowing, int patience) {
  PetscFunctionBegin;
  if (narrowing.is_confirmed || ksp->normtype == KSP_NORM_NONE ||
      std::string_view(object(ksp)->type_name) == KSPPREONLY)
    PetscFunctionReturn(PETSC_SUCCESS);
  narrowing.patience = patience;
  PetscCall(keep(object(ksp->pc), narrowing_name, new Narrowing*(&narrowing)));
  PetscCall((wrap<solve_guarded, most_types>(ksp->ops->solve)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
