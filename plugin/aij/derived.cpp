#include "aij/derived.hpp"

#include <tuple>

#include "aij/aijsptc.hpp"
#include "aij/sparse/products.hpp"
#include "petsc/wrap.hpp"

namespace sptc::plugin {
namespace {

/// The matrix that others are made from, noted before an operation that may remake it too.
class SourceMatrix {
 public:
  /// Does nothing if the matrix is null or not aijsptc, or if one has been noted already.
  PetscErrorCode note(Mat A) {
    PetscFunctionBegin;
    if (op_ || A == nullptr || !is_aijsptc(A)) PetscFunctionReturn(PETSC_SUCCESS);
    matrix_ = A;
    vector_type_ = A->defaultvectype;
    PetscCall(get_operator(A, &op_));
    if (op_->off_diagonal) op_.reset();
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  bool is_noted() const { return op_ != nullptr; }

  PetscErrorCode pass_options_to(Mat derived, bool is_duplicate = false) const {
    OperatorPtr op;

    PetscFunctionBegin;
    if (!op_ || derived == nullptr) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(derived == matrix_ ? attach(derived, op_)
                                 : adopt(derived, op_->options(), Past::converted));
    if (!is_aijsptc(derived)) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(follow_vector_type(derived, vector_type_.c_str()));
    if (derived == matrix_) PetscFunctionReturn(PETSC_SUCCESS);
    // It may have been ours from its constructor on, or have the source's function table.
    PetscCall(get_operator(derived, &op));
    if (std::exchange(op->takes_options_of_source, false)) op->set_options(op_->options());
    if (is_duplicate) op->coo = op_->coo;
    PetscCall(attach(derived, op));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

 private:
  Mat matrix_ = nullptr;
  std::string vector_type_;
  OperatorPtr op_;
};

/// An operation whose last argument is a matrix made from A; it may be A itself, remade.
template <class... Arguments>
PetscErrorCode derive(Function<Mat, Arguments...> displaced, Mat A, Arguments... arguments) {
  constexpr bool duplicates = (std::is_same_v<Arguments, MatDuplicateOption> || ...);
  SourceMatrix source;

  PetscFunctionBegin;
  PetscCall(source.note(A));
  PetscCall(displaced(A, arguments...));
  PetscCall(source.pass_options_to(*std::get<sizeof...(Arguments) - 1>(std::tie(arguments...)),
                                   duplicates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <class... Arguments>
PetscErrorCode wrap_deriving(Function<Mat, Arguments...>& entry) {
  return wrap<derive<Arguments...>, 12>(entry);
}

PetscErrorCode derive_many(Function<Mat, PetscInt, const IS*, const IS*, MatReuse, Mat**> displaced,
                           Mat A, PetscInt count, const IS* rows, const IS* columns, MatReuse reuse,
                           Mat** parts) {
  SourceMatrix source;

  PetscFunctionBegin;
  PetscCall(source.note(A));
  PetscCall(displaced(A, count, rows, columns, reuse, parts));
  for (PetscInt i = 0; i < count; ++i) PetscCall(source.pass_options_to((*parts)[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode concatenate(Function<MPI_Comm, Mat, PetscInt, MatReuse, Mat*> displaced,
                           MPI_Comm comm, Mat A, PetscInt columns, MatReuse reuse, Mat* whole) {
  SourceMatrix source;

  PetscFunctionBegin;
  PetscCall(source.note(A));
  PetscCall(displaced(comm, A, columns, reuse, whole));
  PetscCall(source.pass_options_to(*whole));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Given another pattern, PETSc may put a new matrix in Y's place.
PetscErrorCode add_multiple(Function<Mat, PetscScalar, Mat, MatStructure> displaced, Mat Y,
                            PetscScalar factor, Mat X, MatStructure structure) {
  SourceMatrix source;

  PetscFunctionBegin;
  PetscCall(source.note(Y));
  PetscCall(displaced(Y, factor, X, structure));
  PetscCall(source.pass_options_to(Y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// The result of a product has no type until its symbolic phase.
PetscErrorCode symbolic_product(Function<Mat> displaced, Mat C) {
  SourceMatrix source;

  PetscFunctionBegin;
  for (Mat factor : {C->product->A, C->product->B, C->product->C}) PetscCall(source.note(factor));
  PetscCall(source.is_noted() ? symbolic_sparse_product(C, [&] { return displaced(C); })
                              : displaced(C));
  PetscCall(source.pass_options_to(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode choose_product(Function<Mat> displaced, Mat C) {
  PetscFunctionBegin;
  PetscCall(displaced(C));
  PetscCall((wrap<symbolic_product, 64>(C->ops->productsymbolic)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode install_deriving_hooks(Mat A, const Family& family) {
  _MatOps& ops = *A->ops;
  const std::string type = family.type;
  Function<Mat> chooser = family.stock.productsetfromoptions;

  PetscFunctionBegin;
  for (const PetscErrorCode status :
       {wrap_deriving(ops.duplicate), wrap_deriving(ops.transpose), wrap_deriving(ops.permute),
        wrap_deriving(ops.createsubmatrix), wrap_deriving(ops.getmultiprocblock),
        wrap<derive_many, 12>(ops.createsubmatrices),
        wrap<derive_many, 12>(ops.createsubmatricesmpi),
        wrap<concatenate, 8>(ops.creatempimatconcatenateseqmat),
        wrap<choose_product, 8>(ops.productsetfromoptions), wrap<choose_product, 8>(chooser)})
    PetscCall(status);
  // The GPU's types compare this entry of their two operands.
  if (!family.is_guest) PetscCall((wrap<add_multiple, 8>(ops.axpy)));
  // Where only some factors of a product are ours, PETSc looks its function up by these names.
  const std::string two_types = type + "_" + type;
  for (const std::string& name : {product_name(type, type), product_name(type, two_types)})
    PetscCall(PetscObjectComposeFunction(object(A), name.c_str(), chooser));
  PetscFunctionReturn(PETSC_SUCCESS);
}

std::string product_name(const std::string& first_type, const std::string& second_type) {
  return "MatProductSetFromOptions_" + first_type + "_" + second_type + "_C";
}

}  // namespace sptc::plugin
