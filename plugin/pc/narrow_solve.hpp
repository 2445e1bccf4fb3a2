// Holds a solve whose preconditioner rounds to what it would give without rounding.
//
// Rounding makes a preconditioner slightly non-linear, and can make a singular one blow up. The
// residual that a Krylov method tracks then says little, so the true one is computed at the end.
#pragma once

#include <string>
#include <vector>

#include "petsc/objects.hpp"
#include "report/narrowing.hpp"

namespace sptc::plugin {

/// The precision of one preconditioner, and what its solves have taught.
struct Narrowing {
  Precision asked = Precision::native;
  Precision precision = asked;  ///< wider, once that has let a solve succeed
  std::vector<std::string> widenings{};
  /// While PETSc's own preconditioner, without rounding, checks a result.
  bool is_suspended = false;
  /// While a result is handed out whose true residual has been accepted already.
  bool is_confirmed = false;
  /// A preconditioned norm lets the true residual exceed the tolerance. So far by this factor, in
  /// results that the unrounded preconditioner has accepted since its set-up.
  PetscReal accepted_excess = 1;

  /// Of the attempt that is running.
  struct Progress {
    KSP ksp = nullptr;
    PetscReal record = PETSC_MAX_REAL;
    int since_record = 0;
  } progress{};
  int patience = 0;

  Precision in_force() const { return is_suspended ? Precision::native : precision; }
  /// At each application. Ends the attempt if its residual has not been halved in `patience`.
  void look_for_a_stall();
};

/// The applications in which a residual must be halved.
constexpr int patience_with(bool is_multigrid) { return is_multigrid ? 25 : 500; }

/// If the KSP's next solve fails, stalls, or ends with a true residual that the unrounded
/// preconditioner would not accept, it is done again from its guess at a wider precision.
PetscErrorCode guard_next_solve(KSP ksp, Narrowing& narrowing, int patience);

}  // namespace sptc::plugin
