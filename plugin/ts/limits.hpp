// What a TS's settings allow: our steps at all, and several of them unseen.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// Gives null if steps are to be polynomials of ts->Arhs, and otherwise the reason why not.
PetscErrorCode why_stock_steps(TS ts, bool is_switched_on, const char** reason);

/// Likewise, if PETSc's own steps are to have their updates fused.
PetscErrorCode why_stock_updates(TS ts, bool is_switched_on, const char** reason);

/// How many steps the running call of TSStep may take without anyone's seeing it. They have the
/// present size, leave TSSolve at least one more, and come before any that it would shorten.
PetscErrorCode count_unseen_steps(TS ts, PetscInt* count);

}  // namespace sptc::plugin
