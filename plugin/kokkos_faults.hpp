// aijkokkos makes transposes, sums and products on the GPU, and Kokkos then owns their arrays on
// the host too. If the pattern of such a matrix changes, PETSc 3.24 frees those arrays, or puts
// the old entries back and overruns its heap.
#pragma once

#include "petsc_versions.hpp"

namespace sptc::plugin {

/// For a sequential or parallel matrix that PETSc has derived from others.
PetscErrorCode note_derived_on_gpu(Mat A);

/// These move such a block into arrays of PETSc's own, after which it must be assembled. The first
/// is for the start of insertions into A, which may be parallel; it leaves a product alone, since
/// one that is reused writes to the old arrays. The second is for a block's final assembly.
PetscErrorCode before_inserting(Mat A);
PetscErrorCode before_assembling(Mat block);

}  // namespace sptc::plugin
