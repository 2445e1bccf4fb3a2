#include "ksp/progress.hpp"

#include "pc/exceptions.hpp"

namespace sptc::plugin {
namespace {

/// PETSc's own ask for the solution, if they need it.
bool has_other_monitors(KSP ksp) {
  return std::any_of(ksp->monitor, ksp->monitor + ksp->numbermonitors, [](auto monitor) {
    const auto* address = reinterpret_cast<const void*>(monitor);
    return address != reinterpret_cast<const void*>(KSPMonitorResidual) &&
           address != reinterpret_cast<const void*>(KSPMonitorTrueResidual);
  });
}

bool has_own_test(KSP ksp) {
  return ksp->converged != KSPConvergedDefault && ksp->converged != KSPConvergedSkip;
}

PetscErrorCode end_without_number(KSP ksp, PetscReal norm) {
  const PetscScalar product = NAN;

  PetscFunctionBegin;
  KSPCheckNorm(ksp, norm);
  KSPCheckDot(ksp, product);
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

Progress::Progress(KSP ksp, const Team& team, const krylov::Settings& settings, Around around)
    : ksp_(ksp),
      settings_(settings),
      is_chebyshev_(std::string_view(object(ksp)->type_name) == KSPCHEBYSHEV),
      around_(std::move(around)),
      show_(team, [this](const TeamCall::Arguments& at) { return show_here(at[0], at[1]); }),
      test_(team, [this](const TeamCall::Arguments& at) { return test_here(at[0], at[1]); }) {}

bool is_watched(KSP ksp) { return ksp->numbermonitors > 0 || has_own_test(ksp); }

/// Chebyshev's iteration counts a step before it tests the last one's residual.
void Progress::set_position(double iterations, double norm) const {
  ksp_->its = static_cast<PetscInt>(iterations);
  if (is_chebyshev_ && ksp_->its > 0 && ksp_->its < ksp_->max_it) ++ksp_->its;
  ksp_->rnorm = norm;
}

PetscErrorCode Progress::show_here(double iterations, double norm) const {
  PetscFunctionBegin;
  if (is_chebyshev_ &&
      (settings_.norm == krylov::Norm::none || (iterations > 0 && !std::isfinite(norm))))
    PetscFunctionReturn(PETSC_SUCCESS);
  set_position(iterations, norm);
  PetscCall(KSPLogResidualHistory(ksp_, norm));
  if (ksp_->numbermonitors > 0)
    PetscCall(around_([&] { return KSPMonitor(ksp_, static_cast<PetscInt>(iterations), norm); },
                      has_other_monitors(ksp_)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Progress::test_here(double iterations, double norm) const {
  const auto number = static_cast<PetscInt>(iterations);
  const auto test = [&] { return ksp_->converged(ksp_, number, norm, &ksp_->reason, ksp_->cnvP); };

  PetscFunctionBegin;
  set_position(iterations, norm);
  if (settings_.recurrence == krylov::Recurrence::stationary &&
      settings_.norm == krylov::Norm::none && (is_chebyshev_ || number == ksp_->max_it))
    PetscFunctionReturn(PETSC_SUCCESS);
  if (is_chebyshev_ && number > 0 && !std::isfinite(norm))
    PetscFunctionReturn(end_without_number(ksp_, norm));
  PetscCall(has_own_test(ksp_) ? around_(test, true) : test());
  PetscFunctionReturn(PETSC_SUCCESS);
}

void Progress::show(std::int64_t iterations, double norm) {
  if (ksp_->numbermonitors > 0 || ksp_->res_hist != nullptr)
    throw_if_failed(show_({static_cast<double>(iterations), norm}));
}

bool Progress::stops(std::int64_t iterations, double norm) {
  throw_if_failed(test_({static_cast<double>(iterations), norm}));
  return ksp_->reason != KSP_CONVERGED_ITERATING;
}

krylov::Window Progress::window() const {
  if (is_watched(ksp_)) return {};
  if (ksp_->converged == KSPConvergedSkip || settings_.norm == krylov::Norm::none)
    return {-1, HUGE_VAL};
  return {static_cast<double>(ksp_->ttol), static_cast<double>(ksp_->divtol * ksp_->rnorm0)};
}

PetscErrorCode Progress::conclude(const krylov::Outcome& outcome) const {
  using krylov::Ending;
  const bool counts_steps = settings_.recurrence == krylov::Recurrence::stationary &&
                            settings_.norm == krylov::Norm::none;
  const bool is_bcgs = settings_.recurrence == krylov::Recurrence::bcgs;

  set_position(static_cast<double>(outcome.iterations), outcome.norm);
  switch (outcome.ending) {
    case Ending::not_yet:
    case Ending::by_test:
      break;
    case Ending::not_finite:
      return end_without_number(ksp_, outcome.norm);
    case Ending::too_many_iterations:
      ksp_->reason = counts_steps ? KSP_CONVERGED_ITS : KSP_DIVERGED_ITS;
      break;
    case Ending::zero_residual:
      ksp_->reason = KSP_CONVERGED_ATOL;
      break;
    case Ending::exhausted:
      ksp_->reason = is_bcgs ? KSP_CONVERGED_RTOL : KSP_CONVERGED_HAPPY_BREAKDOWN;
      break;
    case Ending::indefinite_preconditioner:
      ksp_->reason = KSP_DIVERGED_INDEFINITE_PC;
      break;
    case Ending::indefinite_matrix:
      ksp_->reason = KSP_DIVERGED_INDEFINITE_MAT;
      break;
    case Ending::breakdown:
      ksp_->reason = KSP_DIVERGED_BREAKDOWN;
      break;
    case Ending::singular_hessenberg:
      ksp_->reason = KSP_DIVERGED_NULL;
      break;
  }
  return PETSC_SUCCESS;
}

}  // namespace sptc::plugin
