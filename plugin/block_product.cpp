#include "block_product.hpp"

#include <cstdlib>

#include "staging.hpp"
#include "summary.hpp"
#if SPTC_PETSC_ON_GPU
#include <petsc_kokkos.hpp>
#endif

namespace sptc::plugin {
namespace {

constexpr bool scalars_are_served =
    std::is_same_v<PetscScalar, double> || std::is_same_v<PetscScalar, float>;

PetscErrorCode start_kokkos() {
  static bool started = false;

  PetscFunctionBegin;
  if (started) PetscFunctionReturn(PETSC_SUCCESS);
#ifdef PETSC_HAVE_KOKKOS
  PetscCall(PetscKokkosInitializeCheck());
#endif
  PetscCall(guarded([] {
    if (!Kokkos::is_initialized()) {
      // Not in PetscFinalize: a program may start PETSc again, but Kokkos starts only once.
      Kokkos::initialize();
      std::atexit([] {
        if (Kokkos::is_initialized()) Kokkos::finalize();
      });
    }
    Kokkos::push_finalize_hook(release_all_formats);
  }));
  started = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

detail::Space space_of([[maybe_unused]] const Parent& parent) {
#if SPTC_PETSC_ON_GPU
  if (parent.on_gpu) return PetscGetKokkosExecutionSpace();
#endif
  return detail::HostExec();
}

/// aijkokkos uploads values for MatSeqAIJGetCSRAndMemType without noting that its cached transpose
/// is now out of date. Its MatGetDiagonal does both. `scratch` has a row's length, or is null.
PetscErrorCode upload_values(const Parent& parent, Mat A, Vec scratch) {
  Vec made = nullptr;

  PetscFunctionBegin;
  if (scratch == nullptr) PetscCall(create_device_vector(A->rmap->n, &made));
  PetscCall(parent.ops.getdiagonal(A, scratch != nullptr ? scratch : made));
  PetscCall(VecDestroy(&made));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode prepare(const Parent& parent, Mat A, detail::Plan& plan, Vec scratch) {
  MatInfo info;

  PetscFunctionBegin;
  if (!plan.stale()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  const detail::Problem problem{A->rmap->n, A->cmap->n, static_cast<std::int64_t>(info.nz_used),
                                sizeof(PetscReal), sizeof(PetscInt)};
  const Method method = plan.options().method;
  if (!scalars_are_served || method == Method::csr ||
      (method == Method::automatic && !parent.on_gpu)) {
    // None of these needs Kokkos, or the arrays.
    plan.decline(problem, parent.on_gpu ? "the GPU" : "the host",
                 scalars_are_served
                     ? detail::choose(method, problem, nullptr).reason
                     : "sptc's kernels take real scalars in single or double precision only");
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(start_kokkos());
  if (parent.on_gpu) PetscCall(upload_values(parent, A, scratch));
  const PetscInt* offsets = nullptr;
  const PetscInt* indices = nullptr;
  PetscScalar* values = nullptr;
  PetscCall(MatSeqAIJGetCSRAndMemType(A, &offsets, &indices, &values, nullptr));
  using Served = std::conditional_t<scalars_are_served, PetscScalar, double>;
  const detail::Csr csr{{problem.rows, problem.columns, problem.entries,
                         detail::IndexArray(offsets), detail::IndexArray(indices)},
                        detail::ValueArray(reinterpret_cast<const Served*>(values))};
  PetscCall(guarded([&] { plan.prepare(space_of(parent), csr); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode parent_product(const Parent& parent, Mat A, bool transposed, Vec x, Vec addend,
                              Vec y) {
  PetscFunctionBegin;
  if (addend == nullptr) {
    PetscCall((transposed ? parent.ops.multtranspose : parent.ops.mult)(A, x, y));
  } else {
    PetscCall((transposed ? parent.ops.multtransposeadd : parent.ops.multadd)(A, x, addend, y));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// The calls by which vectors lend their arrays, on the host or wherever they prefer.
struct Access {
  PetscErrorCode (*read)(Vec, const PetscScalar**);
  PetscErrorCode (*end_read)(Vec, const PetscScalar**);
  PetscErrorCode (*write)(Vec, PetscScalar**);
  PetscErrorCode (*end_write)(Vec, PetscScalar**);
  PetscErrorCode (*update)(Vec, PetscScalar**);
  PetscErrorCode (*end_update)(Vec, PetscScalar**);
};

constexpr Access host_access{VecGetArrayRead,      VecRestoreArrayRead, VecGetArrayWrite,
                             VecRestoreArrayWrite, VecGetArray,         VecRestoreArray};
constexpr Access device_access{
    [](Vec v, const PetscScalar** a) { return VecGetArrayReadAndMemType(v, a, nullptr); },
    VecRestoreArrayReadAndMemType,
    [](Vec v, PetscScalar** a) { return VecGetArrayWriteAndMemType(v, a, nullptr); },
    VecRestoreArrayWriteAndMemType,
    [](Vec v, PetscScalar** a) { return VecGetArrayAndMemType(v, a, nullptr); },
    VecRestoreArrayAndMemType};

PetscErrorCode own_product(const Parent& parent, Mat A, detail::Plan& plan, Vec x, Vec addend,
                           Vec y) {
  const Access& access = parent.on_gpu ? device_access : host_access;
  const bool separate_addend = addend != nullptr && addend != y;
  const PetscScalar* x_array = nullptr;
  const PetscScalar* addend_array = nullptr;
  PetscScalar* y_array = nullptr;
  MatInfo info;

  PetscFunctionBegin;
  PetscCall(access.read(x, &x_array));
  if (separate_addend) PetscCall(access.read(addend, &addend_array));
  PetscCall((addend == y ? access.update : access.write)(y, &y_array));
  if (parent.on_gpu) PetscCall(PetscLogGpuTimeBegin());
  const detail::Operands operands{1, x_array, addend != nullptr ? 1.0 : 0.0,
                                  separate_addend ? addend_array : y_array, y_array};
  PetscCall(guarded([&] { plan.apply(space_of(parent), operands); }));
  if (parent.on_gpu) PetscCall(PetscLogGpuTimeEnd());
  PetscCall((addend == y ? access.end_update : access.end_write)(y, &y_array));
  if (separate_addend) PetscCall(access.end_read(addend, &addend_array));
  PetscCall(access.end_read(x, &x_array));
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  PetscCall(parent.on_gpu ? PetscLogGpuFlops(2 * info.nz_used) : PetscLogFlops(2 * info.nz_used));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode prepare_block(const Parent& parent, Mat A) {
  OperatorPtr op;

  PetscFunctionBegin;
  PetscCall(get_operator(A, &op));
  PetscCall(prepare(parent, A, op->plan(A, false), nullptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode block_product(const Parent& parent, Mat A, bool transposed, Vec x, Vec addend,
                             Vec y) {
  OperatorPtr op;
  Staging staging(parent.on_gpu ? object(A) : nullptr);

  PetscFunctionBegin;
  PetscCall(get_operator(A, &op));
  op->name_after(A);
  const bool in_place = addend == y;
  PetscCall(staging.input(&x));
  if (!in_place) PetscCall(staging.input(&addend));
  PetscCall(staging.output(&y, in_place));
  if (in_place) addend = y;
  if (staging.used()) ++op->staged_products;

  detail::Plan& plan = op->plan(A, transposed);
  PetscCall(prepare(parent, A, plan, transposed || in_place ? nullptr : y));
  if (plan.has_format()) {
    PetscCall(own_product(parent, A, plan, x, addend, y));
  } else {
    PetscCall(parent_product(parent, A, transposed, x, addend, y));
    plan.count();
  }
  PetscCall(staging.finish());
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
