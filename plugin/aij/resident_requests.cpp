#include "aij/resident_requests.hpp"

#include "aij/resident.hpp"
#include "petsc/wrap.hpp"

namespace sptc::plugin {
namespace {

template <class Argument>
PetscErrorCode bring_if_matrix([[maybe_unused]] Argument argument) {
  if constexpr (std::is_same_v<Argument, Mat>) return bring_to_host(argument);
  return PETSC_SUCCESS;
}

template <class... Arguments>
PetscErrorCode bring_all(Arguments... arguments) {
  PetscFunctionBegin;
  for (const PetscErrorCode status : {bring_if_matrix(arguments)...}) PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <auto Entry, class... Arguments>
PetscErrorCode entry_on_host(Mat A, Arguments... arguments) {
  const PetscErrorCode status = bring_all(A, arguments...);
  return status != PETSC_SUCCESS ? status : (A->ops[0].*Entry)(A, arguments...);
}

template <auto... Entries>
void redirect(const _MatOps& from, _MatOps& to) {
  ((from.*Entries != nullptr ? void(to.*Entries = entry_on_host<Entries>) : void()), ...);
}

template <class... Arguments>
PetscErrorCode method_on_host(Function<Mat, Arguments...> displaced, Mat A,
                              Arguments... arguments) {
  const PetscErrorCode status = bring_all(A, arguments...);
  return status != PETSC_SUCCESS ? status : displaced(A, arguments...);
}

template <class... Arguments>
PetscErrorCode redirect_method(Mat A, const char* name) {
  return wrap_method<method_on_host<Arguments...>, Mat, Arguments...>(A, name);
}

/// GAMG gives each prolongator a hint that only PETSc's GPU types heed.
PetscErrorCode set_option_on_host(Mat A, MatOption option, PetscBool value) {
  if (option == MAT_FORM_EXPLICIT_TRANSPOSE) return PETSC_SUCCESS;
  return entry_on_host<&_MatOps::setoption>(A, option, value);
}

PetscErrorCode convert_on_host(Mat A, MatType type, MatReuse reuse, Mat* converted) {
  const PetscErrorCode status = bring_to_host(A);
  return status != PETSC_SUCCESS ? status : MatConvert(A, type, reuse, converted);
}

PetscErrorCode choose_product_on_host(Mat C) {
  const PetscErrorCode status = bring_all(C->product->A, C->product->B, C->product->C);
  return status != PETSC_SUCCESS ? status : MatProductSetFromOptions(C);
}

PetscErrorCode factor_on_host(Mat A, MatFactorType type, Mat* factor) {
  const PetscErrorCode status = bring_to_host(A);
  return status != PETSC_SUCCESS ? status : MatGetFactor(A, MATSOLVERPETSC, type, factor);
}

#if PETSC_VERSION_GE(3, 22, 0)
PetscErrorCode any_factor_on_host(Mat A, MatSolverType package, MatFactorType type, Mat* factor) {
  const PetscErrorCode status = bring_to_host(A);
  return status != PETSC_SUCCESS ? status : MatGetFactor(A, package, type, factor);
}
#endif

}  // namespace

PetscErrorCode await_requests_for_host(Mat A) {
  using O = _MatOps;
  const O aij = std::exchange(*A->ops, O{});
  O& ops = *A->ops;

  PetscFunctionBegin;
  redirect<&O::assemblyend, &O::axpy, &O::choleskyfactor, &O::conjugate, &O::copy, &O::creategraph,
           &O::createsubmatrices, &O::createsubmatrix, &O::diagonalscale, &O::diagonalset,
           &O::duplicate, &O::equal, &O::fdcoloringcreate, &O::fdcoloringsetup, &O::findnonzerorows,
           &O::findzerodiagonals, &O::getcolumnij, &O::getcolumnreductions, &O::getcolumnvector,
           &O::getrow, &O::getrowij, &O::getrowmax, &O::getrowmaxabs, &O::getrowmin,
           &O::getrowminabs, &O::getvalues, &O::iccfactor, &O::ilufactor, &O::imaginarypart,
           &O::increaseoverlap, &O::invertblockdiagonal, &O::invertvariableblockdiagonal,
           &O::ishermitian, &O::isstructurallysymmetric, &O::issymmetric, &O::load, &O::lufactor,
           &O::multdiagonalblock, &O::norm, &O::permute, &O::realpart, &O::scale, &O::setrandom,
           &O::setvalues, &O::setvaluesrow, &O::shift, &O::sor, &O::transpose,
           &O::transposecoloringcreate, &O::transposesymbolic, &O::view, &O::zeroentries,
           &O::zerorows, &O::zerorowscolumns>(aij, ops);
#if PETSC_VERSION_GE(3, 19, 0)
  redirect<&O::eliminatezeros>(aij, ops);
#endif
#if PETSC_VERSION_GE(3, 21, 0)
  redirect<&O::getrowsumabs>(aij, ops);
#endif
#if PETSC_VERSION_GE(3, 22, 0)
  ops.getfactor = any_factor_on_host;
#endif
#if PETSC_VERSION_LT(3, 25, 0)
  redirect<&O::missingdiagonal>(aij, ops);
#endif
  ops.setoption = set_option_on_host;
  ops.convert = convert_on_host;
  PetscCall(redirect_method<>(A, "MatStoreValues_C"));
  PetscCall((redirect_method<Mat, PetscReal, PetscBool*>(A, "MatIsTranspose_C")));
  PetscCall((redirect_method<Mat, PetscReal, PetscBool*>(A, "MatIsHermitianTranspose_C")));
  PetscCall(PetscObjectComposeFunction(object(A), "MatProductSetFromOptions_anytype_C",
                                       choose_product_on_host));
  for (const MatFactorType type :
       {MAT_FACTOR_LU, MAT_FACTOR_CHOLESKY, MAT_FACTOR_ILU, MAT_FACTOR_ICC})
    PetscCall(MatSolverTypeRegister(MATSOLVERPETSC, resident_type, type, factor_on_host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
