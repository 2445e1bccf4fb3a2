#include "kokkos_faults.hpp"

#include <utility>

#include "aijsptc.hpp"
#include "derived.hpp"

namespace sptc::plugin {
namespace {

/// Under it, a block keeps the state that its pattern had when it was made.
constexpr const char* first_pattern_name = "sptc_first_pattern";

PetscErrorCode take_back_arrays(Mat block, bool only_with_a_new_pattern) {
  PetscObjectState* first = nullptr;
  const _MatOps* host = nullptr;
  Mat copy = nullptr;

  PetscFunctionBegin;
  PetscCall(find_kept(object(block), first_pattern_name, &first));
  if (first == nullptr || (only_with_a_new_pattern && *first == block->nonzerostate))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(keep<PetscObjectState>(object(block), first_pattern_name, nullptr));
  PetscCall(find_host_table(&host));
  const PlainScope plain;
  if (only_with_a_new_pattern) PetscCall(host->assemblyend(block, MAT_FINAL_ASSEMBLY));
  const PetscBool assembled = std::exchange(block->assembled, PETSC_TRUE);
  PetscCall(host->duplicate(block, MAT_COPY_VALUES, &copy));
  block->assembled = assembled;
  std::swap(block->data, copy->data);
  std::swap(block->spptr, copy->spptr);
  PetscCall(MatDestroy(&copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode note_derived_on_gpu(Mat A) {
  Blocks blocks;

  PetscFunctionBegin;
  if (SPTC_PETSC_ON_CUSPARSE || !is_aijsptc(A) || !block_parent(A).on_gpu)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(find_blocks(A, &blocks));
  // Of parallel matrices, only products are made there.
  if (blocks.diagonal != A && A->product == nullptr) PetscFunctionReturn(PETSC_SUCCESS);
  for (Mat block : {blocks.diagonal, blocks.off_diagonal}) {
    if (block != nullptr && block->spptr != nullptr)
      PetscCall(keep(object(block), first_pattern_name, new PetscObjectState(block->nonzerostate)));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode before_inserting(Mat A) {
  Blocks blocks;

  PetscFunctionBegin;
  if (A->product != nullptr) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(find_blocks(A, &blocks));
  for (Mat block : {blocks.diagonal, blocks.off_diagonal}) {
    if (block != nullptr) PetscCall(take_back_arrays(block, false));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode before_assembling(Mat block) { return take_back_arrays(block, true); }

}  // namespace sptc::plugin
