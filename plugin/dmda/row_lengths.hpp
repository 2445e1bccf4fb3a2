// Tells a seqaij matrix that has just been preallocated how long its rows are.
#pragma once

#include <vector>

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// PETSc then takes the first so many places of each row for entries. Write those afterwards.
PetscErrorCode set_row_lengths(Mat block, const std::vector<PetscInt>& lengths);

}  // namespace sptc::plugin
