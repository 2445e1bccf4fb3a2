// Runs the program's own Krylov method, which keeps its type, its settings and its callbacks.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

PetscErrorCode register_iterations();

}  // namespace sptc::plugin
