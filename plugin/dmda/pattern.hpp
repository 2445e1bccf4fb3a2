// DMCreateMatrix on a DMDA.
#pragma once

#include <petscdm.h>

#include "petsc/wrap.hpp"

namespace sptc::plugin {

/// PETSc makes the matrix. If that turns out to be aijsptc, sptc writes its pattern.
PetscErrorCode create_grid_matrix(Function<DM, Mat*> displaced, DM da, Mat* A);

}  // namespace sptc::plugin
