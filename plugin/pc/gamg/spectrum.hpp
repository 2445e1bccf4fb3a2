// The estimate of the spectrum of D^-1 A by which GAMG damps the smoothing of a prolongator.
#pragma once

#include <sptc/sparse/rank_rows.hpp>

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// Collective. It is PETSc's own Krylov method, with its options, but the vectors start in the
/// space. GAMG is given the result for its smoothers, as it would have given it to itself.
PetscErrorCode estimate_spectrum(PC pc, Mat A, const detail::RankRows& rows, bool on_gpu,
                                 PetscReal* largest);

}  // namespace sptc::plugin
