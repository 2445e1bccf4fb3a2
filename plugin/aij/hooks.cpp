#include "aij/hooks.hpp"

#include <petscdm.h>

#include "aij/aijsptc.hpp"
#include "aij/block_product.hpp"
#include "aij/blocks.hpp"
#include "aij/coloring.hpp"
#include "aij/coo.hpp"
#include "aij/dense/products.hpp"
#include "aij/derived.hpp"
#include "aij/host_arrays.hpp"
#include "aij/insertion.hpp"
#include "aij/parallel_product.hpp"
#include "aij/sweeps/sor.hpp"
#include "petsc/wrap.hpp"
#include "report/summary.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

/// One for each family.
constexpr std::size_t kinds_of_product = 8;

bool is_served(Mat A) { return !PlainScope::is_open() && is_aijsptc(A); }

PetscErrorCode serve_product(const VectorProduct& product) {
  OperatorPtr op;

  PetscFunctionBegin;
  PetscCall(get_operator(product.A, &op));
  const auto run = [&] {
    return family_of(product.A)->is_parallel ? parallel_product(op, product)
                                             : block_product(*op, product);
  };
  PetscCall(summarised_products(
      *op, product.A, [&] { return wants_check(*op) ? run_checked(*op, product, run) : run(); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <bool Transposed>
PetscErrorCode mult(Function<Mat, Vec, Vec> displaced, Mat A, Vec x, Vec y) {
  return is_served(A) ? serve_product({A, Transposed, x, nullptr, y}) : displaced(A, x, y);
}

template <bool Transposed>
PetscErrorCode mult_add(Function<Mat, Vec, Vec, Vec> displaced, Mat A, Vec x, Vec addend, Vec y) {
  return is_served(A) ? serve_product({A, Transposed, x, addend, y}) : displaced(A, x, addend, y);
}

template <auto Hook, class Entry>
PetscErrorCode wrap_product(Entry& entry, Entry stock) {
  return entry == stock ? wrap<Hook, kinds_of_product>(entry) : PETSC_SUCCESS;
}

PetscErrorCode view(Function<Mat, PetscViewer> displaced, Mat A, PetscViewer viewer) {
  bool wanted = false;
  OperatorPtr op;
  Blocks blocks;

  PetscFunctionBegin;
  PetscCall(displaced(A, viewer));
  PetscCall(wants_report(viewer, &wanted));
  if (!wanted || !is_aijsptc(A) || A->factortype != MAT_FACTOR_NONE)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(get_operator(A, &op));
  if (op->plans().empty() && A->assembled == PETSC_TRUE && A->structure_only == PETSC_FALSE) {
    PetscCall(blocks_of(A, &blocks));
    if (is_aijsptc(blocks.diagonal)) PetscCall(prepare_for_report(blocks.diagonal, *op));
  }
  PetscCall(view_reports(*op, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// A matrix that collects its first entries in a hash table gets an earlier function table back
/// now; a parallel one may have new blocks, and from a DMDA a view of its own.
PetscErrorCode end_assembly(Function<Mat, MatAssemblyType> displaced, Mat A, MatAssemblyType mode) {
  const bool is_ours = is_aijsptc(A);
  OperatorPtr op;
  Blocks blocks;

  PetscFunctionBegin;
  PetscCall(displaced(A, mode));
  if (!is_ours || mode != MAT_FINAL_ASSEMBLY) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(get_operator(A, &op));
  if (!has_hooks(A)) PetscCall(attach(A, op));
  expect_rows(A->rmap->n);
  PetscCall(blocks_of(A, &blocks));
  PetscCall(wrap<view>(A->ops->view));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode get_diagonal_block(Function<Mat, Mat*> displaced, Mat A, Mat* block) {
  Blocks blocks;

  PetscFunctionBegin;
  if (is_aijsptc(A)) PetscCall(blocks_of(A, &blocks));
  PetscCall(displaced(A, block));
  if (is_aijsptc(A)) PetscCall(follow_vector_type(*block, A->defaultvectype));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// A guest gets its own type's products back when it is unbound, as every matrix of a DMDA is once.
PetscErrorCode bind_to_host(Function<Mat, PetscBool> displaced, Mat A, PetscBool binds) {
  OperatorPtr op;

  PetscFunctionBegin;
  PetscCall(displaced(A, binds));
  PetscCall(find_operator(A, &op));
  if (binds == PETSC_TRUE || !op || has_hooks(A)) PetscFunctionReturn(PETSC_SUCCESS);
  op->values_changed();
  PetscCall(attach(A, op));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// PETSc does not raise the matrix's state for this.
PetscErrorCode retrieve_values(Function<Mat> displaced, Mat A) {
  OperatorPtr op;

  PetscFunctionBegin;
  PetscCall(displaced(A));
  PetscCall(find_operator(A, &op));
  if (op) op->values_changed();
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_vectors(Mat A, Vec* right, Vec* left) {
  DM dm = nullptr;
  VecType of_dm = nullptr;
  std::optional<std::string> asked;

  PetscFunctionBegin;
  PetscCall(MatGetDM(A, &dm));
  if (dm != nullptr) PetscCall(DMGetVecType(dm, &of_dm));
  PetscCall(follow_vector_type(A, of_dm));
  for (const char* option : {"-vec_type", "-dm_vec_type"}) {
    PetscCall(find_option(nullptr, option, &asked));
    if (asked) PetscCall(follow_vector_type(A, asked->c_str()));
  }
  PetscCall(create_cached_vectors(A, right, left));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Also runs when the matrix changes type.
PetscErrorCode destroy(Function<Mat> displaced, Mat A) {
  PetscFunctionBegin;
  forget_loans(A);
  PetscCall(set_operator(A, nullptr));
  if (const Family* family = family_of(A)) PetscCall(offer_dense_products(A, *family, false));
  PetscCall(displaced(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode install_hooks(Mat A, const Family& family, const Operator& op) {
  _MatOps& ops = *A->ops;
  const _MatOps& stock = family.stock;
  Blocks blocks;

  PetscFunctionBegin;
  PetscCall(wrap_product<mult<false>>(ops.mult, stock.mult));
  if (!has_hooks(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(wrap_product<mult<true>>(ops.multtranspose, stock.multtranspose));
  PetscCall(wrap_product<mult_add<false>>(ops.multadd, stock.multadd));
  PetscCall(wrap_product<mult_add<true>>(ops.multtransposeadd, stock.multtransposeadd));
  PetscCall(wrap<end_assembly>(ops.assemblyend));
  PetscCall(wrap<view>(ops.view));
  PetscCall(wrap<destroy>(ops.destroy));
  PetscCall(install_deriving_hooks(A, family));
  PetscCall(offer_dense_products(A, family, true));
  if (family.is_parallel) {
    PetscCall((wrap<get_diagonal_block, 8>(ops.getdiagonalblock)));
    PetscCall(blocks_of(A, &blocks));
  } else {
    PetscCall((wrap_method<retrieve_values, Mat>(A, "MatRetrieveValues_C")));
  }
  if (family.is_guest) PetscFunctionReturn((wrap<bind_to_host, kinds_of_product>(ops.bindtocpu)));
  if (may_use_gpu() && ops.getvecs == nullptr) ops.getvecs = create_vectors;
  PetscCall(install_coo(A));
  install_insertion(A, family);
  if (family.is_parallel) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(install_sor(A));
  PetscCall(install_coloring(A));
  PetscCall(watch_host_arrays(A, !op.pointers_may_be_out));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool has_hooks(Mat A) { return is_wrapped<mult<false>, kinds_of_product>(A->ops->mult); }

}  // namespace sptc::plugin
