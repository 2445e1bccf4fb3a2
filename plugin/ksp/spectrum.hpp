// The eigenvalues that a solve by sptc has found. The same method, run by PETSc on the matrix that
// the solve has projected, goes through the same numbers, and so can answer for it.
#pragma once

#include <vector>

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// The projection has k columns of k + 1 entries. The caller destroys the solver.
PetscErrorCode solve_with_projection(KSP ksp, PetscInt k, const std::vector<double>& projection,
                                     KSP* small);

}  // namespace sptc::plugin
