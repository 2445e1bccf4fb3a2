// Where the factors of a sequential aijkokkos matrix are not those of aij.
#pragma once

#include "petsc_versions.hpp"

namespace sptc::plugin {

/// Such a matrix would take its copy on the GPU for the factors, so it becomes an aij one before it
/// is factored in place.
void factor_in_place_on_host(Mat A);

/// After each phase of a factorisation. A solve may need the factors' transposes, which aijkokkos
/// makes on the host from matrices of its own. It changes their values without raising their state,
/// so that the first transposes would be kept for ever.
PetscErrorCode renew_transposed_factors(Mat F);

/// Once, for the above: those matrices are private, and can only be seen as they are made.
PetscErrorCode watch_for_parts_of_factors();

}  // namespace sptc::plugin
