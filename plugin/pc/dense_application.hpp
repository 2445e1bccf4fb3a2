// PCMatApply, for the preconditioners that sptc runs.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

PetscErrorCode install_dense_application(PC pc);
/// For a new preconditioner: does that at any set-up with one of sptc's matrices.
PetscErrorCode install_dense_application_if_ours(PC pc);

}  // namespace sptc::plugin
