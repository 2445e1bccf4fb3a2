#include "derived.hpp"

#include "aijsptc.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* displaced_symbolic = "MatSptcDisplacedSymbolic_C";

PetscErrorCode symbolic_product(Mat C) {
  PetscErrorCode (*symbolic)(Mat) = nullptr;
  Heritage heritage;

  PetscFunctionBegin;
  for (Mat factor : {C->product->A, C->product->B, C->product->C})
    PetscCall(heritage.take_from(factor));
  PetscCall(PetscObjectQueryFunction(object(C), displaced_symbolic, &symbolic));
  PetscCall(PetscObjectComposeFunction(object(C), displaced_symbolic, nullptr));
  C->ops->productsymbolic = symbolic;
  PetscCall(symbolic(C));
  PetscCall(heritage.pass_to(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode Heritage::take_from(Mat A) {
  OperatorPtr op;

  PetscFunctionBegin;
  if (options_ || A == nullptr || !is_aijsptc(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(get_operator(A, &op));
  if (!op->off_diagonal) options_ = op->options();
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Heritage::pass_to(Mat derived) const {
  PetscFunctionBegin;
  if (options_ && derived != nullptr) PetscCall(adopt(derived, *options_));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode attach_blocks(Mat A) {
  Mat diagonal = nullptr;
  Mat off_diagonal = nullptr;
  OperatorPtr op;

  PetscFunctionBegin;
  PetscCall(get_operator(A, &op));
  op->name_after(A);
  PetscCall(MatMPIAIJGetSeqAIJ(A, &diagonal, &off_diagonal, nullptr));
  if (diagonal == nullptr || off_diagonal == nullptr) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(attach(diagonal, op));
  // The thin block stays with PETSc's kernels, but on a GPU it too may be handed host vectors.
  PetscCall(find_operator(off_diagonal, &op));
  if (SPTC_PETSC_ON_GPU && (!op || !op->off_diagonal)) {
    op = std::make_shared<Operator>(Options{Method::csr});
    op->off_diagonal = true;
    PetscCall(attach(off_diagonal, op));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode adopt_after_symbolic_product(Mat C) {
  PetscErrorCode (*symbolic)(Mat) = C->ops->productsymbolic;

  PetscFunctionBegin;
  if (symbolic == nullptr || symbolic == symbolic_product) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectComposeFunction(object(C), displaced_symbolic, symbolic));
  C->ops->productsymbolic = symbolic_product;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
