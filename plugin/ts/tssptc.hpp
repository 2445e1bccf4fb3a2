// The steps of euler, rk and ssp, and -ts_type sptc.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

PetscErrorCode register_tssptc();

}  // namespace sptc::plugin
