// Keeps the vectors of the program's own bjacobi on the GPU. PETSc lends them to the blocks'
// solvers by their arrays on the host.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// For a new bjacobi. It acts only while a rank's blocks are all of sptc's types, and on the GPU.
PetscErrorCode install_block_jacobi(PC pc);

}  // namespace sptc::plugin
