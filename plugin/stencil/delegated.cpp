// What stencilsptc leaves to an assembled copy of itself, and what makes it an aijsptc matrix.
#include "aij/aijsptc.hpp"
#include "aij/sweeps/factors.hpp"
#include "petsc/wrap.hpp"
#include "petscsptc.h"
#include "stencil/operations.hpp"

namespace sptc::plugin {
namespace {

bool is_sequential(Mat A) {
  int ranks = 0;
  return MPI_Comm_size(comm_of(A), &ranks) == MPI_SUCCESS && ranks == 1;
}

template <auto Function, class... Arguments>
PetscErrorCode on_copy(Mat A, Arguments... arguments) {
  Mat copy = nullptr;

  PetscFunctionBegin;
  PetscCall(get_assembled(A, &copy));
  PetscCall(Function(copy, arguments...));
  A->factorerrortype = copy->factorerrortype;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// For an entry of the function table that has no public function of its own shape.
template <auto Entry, class... Arguments>
PetscErrorCode call_entry(Mat A, Arguments... arguments) {
  PetscFunctionBegin;
  PetscCheck(A->ops[0].*Entry != nullptr, comm_of(A), PETSC_ERR_SUP,
             "Neither stencilsptc nor %s has this operation", object(A)->type_name);
  PetscCall((A->ops[0].*Entry)(A, arguments...));
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <auto Entry, class... Arguments>
PetscErrorCode entry_on_copy(Mat A, Arguments... arguments) {
  Mat copy = nullptr;
  const PetscErrorCode status = get_assembled(A, &copy);
  return status != PETSC_SUCCESS ? status : call_entry<Entry>(copy, arguments...);
}

/// The natural ordering asks only for the count of rows, which needs no copy.
template <auto Function>
PetscErrorCode lend_row_pattern(Mat A, PetscInt shift, PetscBool symmetric, PetscBool by_inodes,
                                PetscInt* count, const PetscInt** offsets, const PetscInt** columns,
                                PetscBool* is_done) {
  if (offsets != nullptr)
    return on_copy<Function>(A, shift, symmetric, by_inodes, count, offsets, columns, is_done);
  if (count != nullptr) *count = A->rmap->n;
  return PETSC_SUCCESS;
}

PetscErrorCode adjust_for_inodes(Mat A, IS* rows, IS* columns) {
  PetscInt count = 0;

  PetscFunctionBegin;
  PetscCall(ISGetLocalSize(*rows, &count));
  if (count < A->rmap->n) PetscCall(on_copy<MatInodeAdjustForInodes>(A, rows, columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

constexpr std::array causes{"algebraic multigrid", "a Jacobian by colouring",
                            "a factorisation in place", "new values of any pattern",
                            "MatStoreValues"};
enum Cause { coarsening, colouring, factorisation, new_pattern, storing };

template <Cause Why, auto Function, class... Arguments>
PetscErrorCode as_aij(Mat A, Arguments... arguments) {
  const PetscErrorCode status = become_aij(A, causes[Why]);
  return status != PETSC_SUCCESS ? status : Function(A, arguments...);
}

template <Cause Why, auto Entry, class... Arguments>
PetscErrorCode entry_as_aij(Mat A, Arguments... arguments) {
  return as_aij<Why, call_entry<Entry, Arguments...>>(A, arguments...);
}

/// For MatAXPY with another type and pattern: zeros in the pattern of the sum.
PetscErrorCode preallocate_sum(Mat Y, Mat X, Mat* sum) {
  OperatorPtr op;

  PetscFunctionBegin;
  PetscCall(become_aij(Y, "a sum with a matrix of another type"));
  PetscCall(MatDuplicate(Y, MAT_DO_NOT_COPY_VALUES, sum));
  PetscCall(MatAXPY(*sum, 1, X, DIFFERENT_NONZERO_PATTERN));
  PetscCall(MatZeroEntries(*sum));
  // It takes Y's place.
  (*sum)->stencil = Y->stencil;
  PetscCall(get_operator(Y, &op));
  PetscCall(attach(*sum, op));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// PETSc multiplies dense matrices column by column if it is offered nothing else.
PetscErrorCode choose_stencil_product(Mat C) {
  const Mat_Product& product = *C->product;
  PetscBool dense = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompareAny(object(product.B), &dense, MATSEQDENSE, MATMPIDENSE, ""));
  if (dense == PETSC_TRUE) PetscFunctionReturn(PETSC_SUCCESS);
  for (Mat factor : {product.A, product.B, product.C}) {
    if (factor != nullptr) PetscCall(become_aij(factor, "a product of sparse matrices"));
  }
  PetscCall(MatProductSetFromOptions(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// A phase of a factorization. The symbolic ones choose the numeric one.
template <class... Arguments>
PetscErrorCode factor_copy(PetscErrorCode (*displaced)(Mat, Mat, Arguments...), Mat factor, Mat A,
                           Arguments... arguments) {
  PetscFunctionBegin;
  if (is_stencilsptc(A) && !takes_row_sources(displaced)) PetscCall(get_assembled(A, &A));
  PetscCall(displaced(factor, A, arguments...));
  PetscCall(adapt_factors_to_stencils(factor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

constexpr std::array packages{MATSOLVERPETSC,        MATSOLVERMUMPS,   MATSOLVERSUPERLU,
                              MATSOLVERSUPERLU_DIST, MATSOLVERUMFPACK, MATSOLVERCHOLMOD,
                              MATSOLVERKLU};

template <std::size_t Package>
PetscErrorCode get_factor(Mat A, MatFactorType type, Mat* factor) {
  Mat model = nullptr;

  PetscFunctionBegin;
  // PETSc asks for a factor while it reads options, even for a solver that never runs. So the
  // packages get a matrix without entries, which is all that they look at here.
  std::optional<PlainScope> plain(std::in_place);
  PetscCall(MatCreate(comm_of(A), &model));
  PetscCall(PetscLayoutReference(A->rmap, &model->rmap));
  PetscCall(PetscLayoutReference(A->cmap, &model->cmap));
  PetscCall(MatSetType(model, MATAIJ));
  PetscCall(MatPropagateSymmetryOptions(A, model));
  model->preallocated = PETSC_TRUE;
  if (Package == 0 && is_sequential(A)) {
    plain.reset();
    PetscCall(adopt(model, {}, Past::none));
  }
  // The first package is the default. It has nothing for several ranks, where another may.
  const bool any = Package == 0 && A->rmap->n < A->rmap->N;
  const PetscErrorCode status =
      MatGetFactor(model, any ? nullptr : packages[Package], type, factor);
  PetscCall(MatDestroy(&model));
  PetscCall(status);
  PetscCall(adapt_factors_to_stencils(*factor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <std::size_t Package = 0>
PetscErrorCode register_packages() {
  PetscBool present = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(
      MatSolverTypeGet(packages[Package], MATSEQAIJ, MAT_FACTOR_LU, &present, nullptr, nullptr));
  for (const MatFactorType type :
       {MAT_FACTOR_LU, MAT_FACTOR_CHOLESKY, MAT_FACTOR_ILU, MAT_FACTOR_ICC}) {
    if (present == PETSC_TRUE)
      PetscCall(
          MatSolverTypeRegister(packages[Package], MATSTENCILSPTC, type, get_factor<Package>));
  }
  if constexpr (Package + 1 < packages.size()) PetscCall(register_packages<Package + 1>());
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode adapt_factors_to_stencils(Mat factor) {
  constexpr auto lu = factor_copy<IS, IS, const MatFactorInfo*>;
  constexpr auto cholesky = factor_copy<IS, const MatFactorInfo*>;
  constexpr auto numeric = factor_copy<const MatFactorInfo*>;
  _MatOps& ops = *factor->ops;

  PetscFunctionBegin;
  for (const PetscErrorCode status :
       {wrap<lu, 16>(ops.lufactorsymbolic), wrap<lu, 16>(ops.ilufactorsymbolic),
        wrap<cholesky, 16>(ops.choleskyfactorsymbolic), wrap<cholesky, 16>(ops.iccfactorsymbolic),
        wrap<numeric, 16>(ops.lufactornumeric), wrap<numeric, 16>(ops.choleskyfactornumeric)})
    PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode register_factorizations() {
  PetscFunctionBegin;
  PetscCall(MatInitializePackage());
  PetscCall(register_packages());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode install_delegated(Mat A) {
  MatOps ops = A->ops;

  PetscFunctionBegin;
  ops->invertblockdiagonal = on_copy<MatInvertBlockDiagonal>;
  ops->invertvariableblockdiagonal = on_copy<MatInvertVariableBlockDiagonal>;
  ops->createsubmatrix = on_copy<MatCreateSubMatrix>;
  ops->createsubmatrices = on_copy<MatCreateSubMatrices>;
  ops->increaseoverlap = on_copy<MatIncreaseOverlap>;
  ops->getrowmaxabs = on_copy<MatGetRowMaxAbs>;
  ops->issymmetric = on_copy<MatIsSymmetric>;
  ops->getrowmax = entry_on_copy<&_MatOps::getrowmax>;
  ops->getrowmin = entry_on_copy<&_MatOps::getrowmin>;
  ops->getrowminabs = entry_on_copy<&_MatOps::getrowminabs>;
  ops->getcolumnreductions = entry_on_copy<&_MatOps::getcolumnreductions>;
  ops->findnonzerorows = entry_on_copy<&_MatOps::findnonzerorows>;
  ops->findoffblockdiagonalentries = entry_on_copy<&_MatOps::findoffblockdiagonalentries>;
  ops->permute = entry_on_copy<&_MatOps::permute>;
  if (is_sequential(A)) {
    ops->getrowij = lend_row_pattern<MatGetRowIJ>;
    ops->restorerowij = lend_row_pattern<MatRestoreRowIJ>;
    ops->getcolumnij = on_copy<MatGetColumnIJ>;
    ops->restorecolumnij = on_copy<MatRestoreColumnIJ>;
  } else {
    ops->getseqnonzerostructure = entry_on_copy<&_MatOps::getseqnonzerostructure>;
  }
  ops->creategraph = entry_as_aij<coarsening, &_MatOps::creategraph>;
  ops->fdcoloringcreate = entry_as_aij<colouring, &_MatOps::fdcoloringcreate>;
  ops->lufactor = entry_as_aij<factorisation, &_MatOps::lufactor>;
  ops->ilufactor = entry_as_aij<factorisation, &_MatOps::ilufactor>;
  ops->setrandom = entry_as_aij<new_pattern, &_MatOps::setrandom>;
  PetscCall(compose_delegated(A, true));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode compose_delegated(Mat A, bool present) {
  const auto compose = [&](const char* name, auto function, bool applies = true) {
    return PetscObjectComposeFunction(object(A), name, present && applies ? function : nullptr);
  };

  PetscFunctionBegin;
  PetscCall(compose("MatInodeAdjustForInodes_C", &adjust_for_inodes, is_sequential(A)));
  PetscCall(compose("MatProductSetFromOptions_anytype_C", &choose_stencil_product));
  PetscCall(compose("MatAXPYGetPreallocation_C", &preallocate_sum));
  PetscCall(compose("MatStoreValues_C", &as_aij<storing, MatStoreValues>));
  PetscCall(compose("MatRetrieveValues_C", &as_aij<storing, MatRetrieveValues>));
  PetscCall(
      compose("MatSetPreallocationCOO_C",
              &as_aij<new_pattern, MatSetPreallocationCOO, PetscCount, PetscInt*, PetscInt*>));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
