#include "restarts.hpp"

#include <petsc/private/kspimpl.h>

#include "wrap.hpp"

namespace sptc::plugin {
namespace {

/// Each restart gains the digits of the narrow type, less those that the matrix's condition takes.
constexpr int most_restarts = 30;

/// Puts back the settings that restarts change, also after an error.
class SavedSettings {
 public:
  explicit SavedSettings(KSP ksp)
      : ksp_(ksp),
        rtol_(ksp->rtol),
        abstol_(ksp->abstol),
        max_it_(ksp->max_it),
        guess_zero_(ksp->guess_zero) {}
  SavedSettings(const SavedSettings&) = delete;
  SavedSettings& operator=(const SavedSettings&) = delete;
  ~SavedSettings() {
    ksp_->rtol = rtol_;
    ksp_->abstol = abstol_;
    ksp_->max_it = max_it_;
    ksp_->guess_zero = guess_zero_;
  }

 private:
  KSP ksp_;
  PetscReal rtol_;
  PetscReal abstol_;
  PetscInt max_it_;
  PetscBool guess_zero_;
};

bool met_tolerance(KSP ksp) {
  return ksp->reason == KSP_CONVERGED_RTOL || ksp->reason == KSP_CONVERGED_ATOL ||
         ksp->reason == KSP_CONVERGED_HAPPY_BREAKDOWN;
}

PetscErrorCode solve_and_verify(PetscErrorCode (*solve)(KSP), KSP ksp) {
  PetscFunctionBegin;
  ksp->ops->solve = solve;
  PetscCall(solve(ksp));
  if (!met_tolerance(ksp) || ksp->normtype == KSP_NORM_NONE) PetscFunctionReturn(PETSC_SUCCESS);

  const SavedSettings saved(ksp);
  const KSPConvergedReason reason = ksp->reason;
  const PetscInt most_iterations = ksp->max_it;
  PetscInt iterations = ksp->its;
  if (ksp->converged == KSPConvergedDefault) {
    // The goal stays that of the first start.
    ksp->abstol = ksp->ttol;
    ksp->rtol = 0;
  }
  ksp->guess_zero = PETSC_FALSE;
  for (int restart = 0; ksp->its > 0 && met_tolerance(ksp); ++restart) {
    if (restart == most_restarts || iterations > most_iterations) {
      ksp->reason = restart == most_restarts ? KSP_DIVERGED_BREAKDOWN : KSP_DIVERGED_ITS;
      break;
    }
    ksp->reason = KSP_CONVERGED_ITERATING;
    ksp->max_it = PetscMax(most_iterations - iterations, 1);
    PetscCall(solve(ksp));
    iterations += ksp->its;
  }
  if (met_tolerance(ksp)) ksp->reason = reason;
  ksp->its = iterations;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode verify_next_solve(KSP ksp) {
  PetscBool stays_right = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny(object(ksp), &stays_right, KSPPREONLY, KSPRICHARDSON,
                                      KSPCHEBYSHEV, KSPCG, KSPFCG, KSPFGMRES, KSPGCR, KSPFBCGS,
                                      ""));
  if (stays_right == PETSC_FALSE) PetscCall(wrap<solve_and_verify>(ksp->ops->solve));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
