#include "aij/coo.hpp"

#include <sptc/core/host_threads.hpp>

#include "aij/aijsptc.hpp"
#include "petsc/cuda_kokkos.hpp"
#include "petsc/ranks.hpp"
#include "petsc/wrap.hpp"

namespace sptc::plugin {
namespace {

/// Emulated, any array may be taken for one.
PetscErrorCode is_gpu_array(const void* array, bool* is) {
  PetscFunctionBegin;
  *is = array != nullptr && SPTC_PETSC_HAS_CUDA && is_gpu_memory(array);
  *is = *is || (array != nullptr && device_option() == DeviceOption::emulated);
  if (*is) PetscCall(start_kokkos());
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <class T>
PetscErrorCode copy_items(const T* from, bool is_on_gpu, PetscCount count, T* to) {
  if (is_on_gpu) return copy_from_gpu(to, from, count * std::int64_t{sizeof(T)});
  return guarded([&] {
    detail::share_among_threads(count, std::min<std::int64_t>(count >> 20, detail::usable_cores()),
                                [&](int /*thread*/, std::int64_t first, std::int64_t end) {
                                  std::copy(from + first, from + end, to + first);
                                });
  });
}

PetscErrorCode preallocate_coo(Function<Mat, PetscCount, PetscInt*, PetscInt*> displaced, Mat A,
                               PetscCount count, PetscInt* rows, PetscInt* columns) {
  OperatorPtr op;
  std::shared_ptr<CooList> list;
  std::array<std::vector<PetscInt>, 2> spoilt;
  bool is_on_gpu = false;

  PetscFunctionBegin;
  if (!is_aijsptc(A)) PetscFunctionReturn(displaced(A, count, rows, columns));
  PetscCall(get_operator(A, &op));
  if (is_built_and_told_to_use_gpu() && (SPTC_PETSC_HAS_CUDA || !is_real_gpu(true))) {
    list = std::make_shared<CooList>(count, op->coo.ignores_remote_entries);
    PetscCall(is_gpu_array(count > 0 ? rows : nullptr, &is_on_gpu));
    std::array<PetscInt*, 2> kept{};
    PetscCall(guarded([&] { kept = list->room_for_indices(); }));
    PetscCall(copy_items(rows, is_on_gpu, count, kept[0]));
    PetscCall(copy_items(columns, is_on_gpu, count, kept[1]));
    // PETSc sorts them in place.
    for (std::size_t i = 0; i < kept.size() && is_on_gpu; ++i)
      spoilt[i].assign(kept[i], kept[i] + count);
    if (!op->coo.knows_options && family_of(A)->is_parallel) list->forget_indices();
  }
  PetscCall(displaced(A, count, is_on_gpu ? spoilt[0].data() : rows,
                      is_on_gpu ? spoilt[1].data() : columns));
  op->coo.list = list;
  op->halo.assembly = {};
  PetscCall(attach(A, op));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode set_coo_values(Function<Mat, const PetscScalar*, InsertMode> displaced, Mat A,
                              const PetscScalar* values, InsertMode mode) {
  OperatorPtr op;
  bool is_on_gpu = false;
  std::vector<PetscScalar> on_host;

  PetscFunctionBegin;
  if (!is_aijsptc(A)) PetscFunctionReturn(displaced(A, values, mode));
  PetscCall(get_operator(A, &op));
  PetscCall(is_gpu_array(values, &is_on_gpu));
  CooList* list = op->coo.list.get();
  if (list == nullptr) {
    PetscCheck(!is_real_gpu(is_on_gpu), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
               "sptc: MatSetValuesCOO takes values on the GPU only if the matrix was aijsptc at "
               "MatSetPreallocationCOO, and -sptc_device is not host");
    PetscFunctionReturn(displaced(A, values, mode));
  }
  bool any_on_gpu = is_on_gpu;
  bool summed = list->has_indices() && (is_on_gpu || list->count() == 0);
  PetscCall(on_any_rank(A, &any_on_gpu));
  PetscCall(on_all_ranks(A, &summed));
  summed = summed && any_on_gpu;
  if (summed) PetscCall(list->sum_into(A, values, mode == ADD_VALUES, &summed));
  if (summed) PetscFunctionReturn(PETSC_SUCCESS);
  // A program that fills its arrays on the host is likely to go on so.
  if (values != nullptr && !is_on_gpu && list->count() > 0) list->forget_indices();
  if (is_on_gpu) {
    PetscCall(guarded([&] { on_host.resize(list->count()); }));
    PetscCall(copy_items(values, true, list->count(), on_host.data()));
  }
  PetscCall(displaced(A, is_on_gpu ? on_host.data() : values, mode));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode note_option(Function<Mat, MatOption, PetscBool> displaced, Mat A, MatOption option,
                           PetscBool value) {
  OperatorPtr op;

  PetscFunctionBegin;
  PetscCall(displaced(A, option, value));
  if (option == MAT_IGNORE_OFF_PROC_ENTRIES) PetscCall(find_operator(A, &op));
  if (op) op->coo.ignores_remote_entries = value == PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode install_coo(Mat A) {
  PetscFunctionBegin;
  PetscCall((wrap_method<preallocate_coo, Mat, PetscCount, PetscInt*, PetscInt*>(
      A, "MatSetPreallocationCOO_C")));
  PetscCall(
      (wrap_method<set_coo_values, Mat, const PetscScalar*, InsertMode>(A, "MatSetValuesCOO_C")));
  if (family_of(A)->is_parallel) PetscCall((wrap<note_option, 4>(A->ops->setoption)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
