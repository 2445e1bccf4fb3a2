// MatSOR. That of a parallel matrix is PETSc's, which calls this one for its diagonal block.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// For a sequential aijsptc matrix.
PetscErrorCode install_sor(Mat block);

}  // namespace sptc::plugin
