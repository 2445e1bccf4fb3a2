// For Kokkos vectors, PETSc's quasi-Newton methods and Schur complements make a densecuda matrix
// that hands out Kokkos vectors. Its code takes them for cuda ones, and gives wrong results.
#pragma once

#include "petsc_versions.hpp"

namespace sptc::plugin {

PetscErrorCode give_densecuda_kokkos_vectors();

}  // namespace sptc::plugin
