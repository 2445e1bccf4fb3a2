// Keeps a Krylov method honest under a preconditioner that rounds.
//
// Rounding makes a preconditioner slightly non-linear. A method that is not flexible, such as
// PETSc's default GMRES, then tracks a residual that drifts from the real one, and stops too soon.
#pragma once

#include <petscksp.h>

namespace sptc::plugin {

/// Makes the KSP's next solve start again from its result until the residual, computed afresh,
/// passes the test. Does nothing for the methods whose residual stays right.
PetscErrorCode verify_next_solve(KSP ksp);

}  // namespace sptc::plugin
