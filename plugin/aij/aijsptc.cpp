#include "aij/aijsptc.hpp"

#include "aij/hooks.hpp"
#include "aij/sweeps/factors.hpp"
#include "aij/type_options.hpp"
#include "petsc/wrap.hpp"
#include "petscsptc.h"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

/// MatSetType keeps an assembled matrix's entries only if the new name extends the old. This one
/// extends that of aij, and that of PETSc's usual type for the GPU.
std::string registered_name(bool parallel) {
  return std::string(parallel ? "mpi" : "seq") +
         (PetscDefined(HAVE_KOKKOS_KERNELS) ? MATAIJKOKKOS
          : PetscDefined(HAVE_CUDA)         ? MATAIJCUSPARSE
                                            : MATAIJ) +
         "sptc";
}

PetscErrorCode describe_options(OptionItems items, const MatOptions& options) {
  PetscFunctionBegin;
  PetscCall(describe_mat_options(items, detail::Operation::spmv, options));
  PetscCall(
      describe_option(items, "-mat_sptc_spmm_method",
                      ("With dense matrices: " + method_names(detail::Operation::spmm)).c_str(),
                      name(options.spmm_method)));
  PetscCall(describe_option(items, "-mat_sptc_reorder", "Group similar rows, for tensor cores",
                            options.reorder ? "true" : "false"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Our part of MatSetFromOptions.
PetscErrorCode read_options(Mat A, OptionItems items) {
  bool asks = false;
  OperatorPtr op;

  PetscFunctionBegin;
  if (!is_aijsptc(A)) PetscCall(asks_for_aijsptc(A, &asks));
  if (asks) PetscCall(adopt_with_own_options(A, Past::converted));
  if (!is_aijsptc(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(get_operator(A, &op));
  MatOptions options = op->options();
  PetscCall(read_mat_options(A, &options));
  op->set_options(options);
  op->takes_options_of_source = false;
  PetscCall(describe_options(items, options));
  if (after_reading_options != nullptr) PetscCall(after_reading_options(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode handle_options(PetscObject matrix, OptionItems items, void* /*context*/) {
  return read_options(reinterpret_cast<Mat>(matrix), items);
}

PetscErrorCode convert(Mat A, MatType /*type*/, MatReuse reuse, Mat* converted) {
  PetscFunctionBegin;
  if (reuse == MAT_REUSE_MATRIX) PetscCall(MatCopy(A, *converted, SAME_NONZERO_PATTERN));
  if (reuse == MAT_INITIAL_MATRIX) PetscCall(MatDuplicate(A, MAT_COPY_VALUES, converted));
  PetscCall(adopt_with_own_options(*converted, Past::converted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <bool Parallel>
PetscErrorCode create(Mat A) {
  PetscFunctionBegin;
  // The old name may be aij's, for which MatSetType would do nothing.
  PetscCall(PetscObjectChangeTypeName(object(A), nullptr));
  PetscCall(MatSetType(A, Parallel ? MATMPIAIJ : MATSEQAIJ));
  PetscCall(adopt_with_own_options(A, Past::none));
  // MatConvert finds these on a new matrix of the type that it is asked for.
  for (const Family& from : families()) {
    for (const std::string& to : {std::string(MATAIJSPTC), registered_name(Parallel)}) {
      const std::string name = std::string("MatConvert_") + from.type + "_" + to + "_C";
      if (from.is_parallel == Parallel)
        PetscCall(PetscObjectComposeFunction(object(A), name.c_str(), convert));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// A matrix that nobody has asked for is only told to look at its own -mat_type, if it ever reads
/// its options.
PetscErrorCode create_stock(Function<Mat> displaced, Mat A) {
  PetscFunctionBegin;
  PetscCall(displaced(A));
  const Family* family = family_of(A);
  if (family == nullptr) PetscFunctionReturn(PETSC_SUCCESS);
  if (asks_for_all(family->is_guest)) PetscCall(adopt_with_own_options(A, Past::none));
  if (family->is_guest) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(add_options_handler(object(A), handle_options));
  // A program may read a type from its options, and pass it to MatConvert.
  if (any_option_names_our_types()) {
    const std::string name = std::string("MatConvert_") + family->type + "_" + second_name + "_C";
    PetscCall(PetscObjectComposeFunction(object(A), name.c_str(), convert));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode register_aijsptc() {
  PetscFunctionBegin;
  PetscCall(MatRegister(registered_name(false).c_str(), create<false>));
  PetscCall(MatRegister(registered_name(true).c_str(), create<true>));
  PetscCall(MatRegisterRootName(MATAIJSPTC, registered_name(false).c_str(),
                                registered_name(true).c_str()));
  for (const Family& family : families())
    PetscCall((wrap_constructor<create_stock, Mat>(MatList, family.type)));
  PetscCall(register_incomplete_factors());
  PetscCall(follow_type_options());
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool is_aijsptc(Mat A) { return has_hooks(A) && family_of(A) != nullptr; }

bool is_guest(Mat A) {
  const Family* family = family_of(A);
  return family != nullptr && family->is_guest;
}

PetscErrorCode adopt(Mat A, const MatOptions& options, Past past) {
  PetscFunctionBegin;
  if (is_aijsptc(A)) PetscFunctionReturn(PETSC_SUCCESS);
  const auto op = std::make_shared<Operator>(options);
  op->pointers_may_be_out = past == Past::unknown;
  op->coo.knows_options = past == Past::none;
  PetscCall(attach(A, op));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode adopt_with_own_options(Mat A, Past past) {
  MatOptions options;

  PetscFunctionBegin;
  if (PlainScope::is_open() || family_of(A) == nullptr || is_aijsptc(A))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(read_mat_options(A, &options));
  PetscCall(adopt(A, options, past));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode attach(Mat A, const OperatorPtr& op) {
  Family* family = family_of(A);
  OperatorPtr present;

  PetscFunctionBegin;
  if (PlainScope::is_open() || family == nullptr || A->factortype != MAT_FACTOR_NONE)
    PetscFunctionReturn(PETSC_SUCCESS);
  if (family->is_guest && (!may_use_gpu() || device_option() == DeviceOption::emulated))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(find_operator(A, &present));
  if (present != op) PetscCall(set_operator(A, op));
  expect_rows(std::max<std::int64_t>(A->rmap->n, A->rmap->N / A->rmap->size));
  PetscCall(learn_functions(*family));
  PetscCall(install_hooks(A, *family, *op));
  PetscCall(add_options_handler(object(A), handle_options));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode follow_vector_type(Mat A, VecType type) {
  if (type == nullptr || !is_device_type(type) ||
      std::string_view(A->defaultvectype) != VECSTANDARD)
    return PETSC_SUCCESS;
  const bool is_cuda = std::string_view(type).find(VECCUDA) != std::string_view::npos;
  return MatSetVecType(A, is_cuda ? VECCUDA : VECKOKKOS);
}

}  // namespace sptc::plugin
