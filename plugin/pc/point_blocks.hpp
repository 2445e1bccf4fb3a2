// Applies the program's own pbjacobi and vpbjacobi on the GPU. PETSc still inverts the blocks.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// For a new one of either type. It acts only while the matrix is of sptc's types, and on the GPU.
PetscErrorCode install_point_blocks(PC pc);

}  // namespace sptc::plugin
