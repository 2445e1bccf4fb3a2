// Once it has been assembled, aijkokkos waits for the GPU in every call of MatSetValues, which
// takes several times as long as setting a row. One wait is enough.
#pragma once

#include "petsc_versions.hpp"

namespace sptc::plugin {

/// For a sequential or a parallel aijkokkos matrix.
PetscErrorCode insert_without_waiting(Mat A, bool parallel);

}  // namespace sptc::plugin
