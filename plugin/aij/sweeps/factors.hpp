// ILU(0) and ICC(0) of an aijsptc matrix by PETSc's own package of factorisations.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

PetscErrorCode register_incomplete_factors();

/// Whether this phase of a factorisation is sptc's, and so takes a matrix with a `RowSource`.
bool takes_row_sources(decltype(_MatOps::ilufactorsymbolic) phase);
bool takes_row_sources(decltype(_MatOps::iccfactorsymbolic) phase);
bool takes_row_sources(decltype(_MatOps::lufactornumeric) phase);

}  // namespace sptc::plugin
