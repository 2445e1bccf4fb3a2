// A program's own host vectors meet the Kokkos vectors that solvers get from an aijsptc matrix.
// PETSc's Kokkos vectors crash on such an operand; here they fall back to the host's arithmetic.
#pragma once

#include "petsc_versions.hpp"

namespace sptc::plugin {

PetscErrorCode register_mixed_vector_support();

}  // namespace sptc::plugin
