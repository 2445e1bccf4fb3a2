// The estimate of the spectrum of D^-1 A by which GAMG damps the smoothing of a prolongator.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// Collective. It is PETSc's own Krylov method, with its options, but the noise is made in the
/// space. GAMG is given the result for its smoothers, as it would have given it to itself.
PetscErrorCode estimate_spectrum(PC pc, Mat A, bool on_gpu, PetscReal* largest);

}  // namespace sptc::plugin
