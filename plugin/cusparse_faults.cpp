#include "cusparse_faults.hpp"

#include <array>
#include <utility>

#include "aijsptc.hpp"
#include "staging.hpp"

namespace sptc::plugin {
namespace {

bool is_cusparse_block(Mat A) {
  return SPTC_PETSC_ON_CUSPARSE && std::string_view(object(A)->type_name) == MATSEQAIJCUSPARSE &&
         !is_bound_to_host(A);
}

/// Afterwards `transupdated` tells whether there is one.
PetscErrorCode drop_old_transpose([[maybe_unused]] Mat A) {
  PetscFunctionBegin;
#if SPTC_PETSC_ON_CUSPARSE
  // The upload is what marks the transpose.
  const PetscScalar* values = nullptr;
  PetscCall(MatSeqAIJCUSPARSEGetArrayRead(A, &values));
  PetscCall(MatSeqAIJCUSPARSERestoreArrayRead(A, &values));
  if (A->transupdated == PETSC_TRUE) PetscFunctionReturn(PETSC_SUCCESS);
  const PetscBool wanted = A->form_explicit_transpose;
  for (const PetscBool flag : {PETSC_TRUE, PETSC_FALSE, wanted})
    PetscCall(MatSetOption(A, MAT_FORM_EXPLICIT_TRANSPOSE, flag));
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode before_transposed_product(Mat A, Vec* addend, Vec y) {
  PetscFunctionBegin;
  if (!is_cusparse_block(A)) PetscFunctionReturn(PETSC_SUCCESS);
  if (A->form_explicit_transpose == PETSC_TRUE) PetscCall(drop_old_transpose(A));
  if (*addend == nullptr || *addend == y) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecCopy(*addend, y));
  *addend = y;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode renew_transposed_factor(Mat C) {
  const Mat_Product& product = *C->product;
  Mat factor = product.type == MATPRODUCT_AtB   ? product.A
               : product.type == MATPRODUCT_ABt ? product.B
                                                : nullptr;
  std::array<Vec, 2> vectors{};

  PetscFunctionBegin;
  if (factor == nullptr || !is_cusparse_block(factor) || !is_cusparse_block(C))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(drop_old_transpose(factor));
  if (factor->transupdated == PETSC_TRUE || factor->symmetric == PETSC_BOOL3_TRUE)
    PetscFunctionReturn(PETSC_SUCCESS);
  // Only a product makes it.
  PetscCall(create_device_vector(factor->rmap->n, &vectors[0]));
  PetscCall(create_device_vector(factor->cmap->n, &vectors[1]));
  const PetscBool wanted = std::exchange(factor->form_explicit_transpose, PETSC_TRUE);
  const _MatOps& stock = is_aijsptc(factor) ? block_parent(factor).ops : *factor->ops;
  PetscCall(stock.multtranspose(factor, vectors[0], vectors[1]));
  factor->form_explicit_transpose = wanted;
  for (Vec& v : vectors) PetscCall(VecDestroy(&v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode note_values_on_host(Mat A) {
  PetscScalar* values = nullptr;

  PetscFunctionBegin;
  if (!is_cusparse_block(A) || A->assembled == PETSC_FALSE) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatSeqAIJGetArrayWrite(A, &values));
  PetscCall(MatSeqAIJRestoreArrayWrite(A, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
