// Lets sptc write the matrices that a DMDA makes, where those are of its types.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// For the DMDAs that are made from now on.
PetscErrorCode register_dmda();

}  // namespace sptc::plugin
