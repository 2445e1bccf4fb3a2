// The set-up of Jacobians by coloured finite differences, which geometric multigrid needs on every
// level.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// For a sequential aijsptc matrix.
PetscErrorCode install_coloring(Mat A);

}  // namespace sptc::plugin
