// PETSc's ways with small pivots.
#pragma once

#include <sptc/sweeps/factors.hpp>

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// Eliminates as often as the type of shift calls for. Throws if a pivot stays too small, which is
/// then for PETSc to find and report.
void eliminate_with_shifts(const detail::Place& place, const detail::Csr& a,
                           const MatFactorInfo& info, bool is_cholesky,
                           detail::sweeps::IncompleteFactors& factors);

}  // namespace sptc::plugin
