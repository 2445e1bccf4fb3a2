// Keeps the set-up of the program's own jacobi on the GPU. PETSc's goes over the matrix and the
// diagonal on the host, which takes longer than a whole solve by multigrid.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// For a new jacobi. It acts only while the matrix is one of sptc's on the GPU.
PetscErrorCode install_jacobi(PC pc);

}  // namespace sptc::plugin
