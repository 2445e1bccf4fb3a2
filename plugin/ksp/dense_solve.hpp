// KSPMatSolve. The columns are solved together, and then each goes through KSPSolve as it would in
// PETSc, where its result is handed out in place of an iteration. So viewers, counts and errors are
// those of each column, and one that a narrow preconditioner has failed is solved again.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// For a new solver.
PetscErrorCode install_dense_solve(KSP ksp);

/// Collective. Does nothing unless this solve is that of such a column.
PetscErrorCode hand_out_solved_column(KSP ksp, bool* is_done);

}  // namespace sptc::plugin
