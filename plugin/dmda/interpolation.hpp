// DMCreateInterpolation between two DMDAs.
#pragma once

#include <petscdm.h>

#include "petsc/wrap.hpp"

namespace sptc::plugin {

/// sptc writes the matrix and its scaling, if the coarse grid's matrices are of its types.
PetscErrorCode create_grid_interpolation(Function<DM, DM, Mat*, Vec*> displaced, DM coarse, DM fine,
                                         Mat* interpolation, Vec* scaling);

}  // namespace sptc::plugin
