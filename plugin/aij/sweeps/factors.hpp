// ILU(0) and ICC(0) of an aijsptc matrix by PETSc's own package of factorisations.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

PetscErrorCode register_incomplete_factors();

}  // namespace sptc::plugin
