// The arrays of a seqaij matrix, and whether the program can write to them without PETSc's knowing.
#pragma once

#include <sptc/sparse/csr.hpp>

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// From now on, notes who gets a pointer to the values. If some may be out already, they count too.
PetscErrorCode watch_host_arrays(Mat block, bool none_are_out);

/// When the matrix is destroyed.
void forget_loans(Mat block);

/// Whether the values are in an array of the program's, are between MatSeqAIJGetArray and its
/// restore, or have ever been shown by MatSeqAIJGetCSRAndMemType. False for a guest.
bool is_exposed(Mat block);

/// For a block on arrays that sptc itself has lent it.
PetscErrorCode mark_arrays_as_own(Mat block);

/// For sptc's own use, which exposes nothing.
struct HostArrays {
  const PetscInt* offsets = nullptr;
  PetscInt* indices = nullptr;
  PetscScalar* values = nullptr;
};

PetscErrorCode host_arrays(Mat block, HostArrays* arrays);
/// The same in a few instructions. False unless the block is being watched, and has values.
bool find_watched_arrays(Mat block, HostArrays* arrays);

PetscErrorCode host_csr(Mat block, detail::Csr* csr);

/// For any sequential AIJ matrix, given its arrays.
template <class Index>
PetscErrorCode describe_csr(Mat block, const Index* offsets, const Index* indices,
                            const PetscScalar* values, detail::Csr* csr) {
  using Served = std::conditional_t<scalars_are_served, PetscScalar, double>;
  MatInfo info;

  PetscFunctionBegin;
  PetscCall(MatGetInfo(block, MAT_LOCAL, &info));
  *csr = {{block->rmap->n, block->cmap->n, static_cast<std::int64_t>(info.nz_used),
           detail::IndexArray(offsets), detail::IndexArray(indices)},
          detail::ValueArray(reinterpret_cast<const Served*>(values))};
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
