#include "pc/dense_application.hpp"

#include <sptc/product/placement.hpp>

#include "aij/dense/loan.hpp"
#include "aij/family.hpp"
#include "aij/resident.hpp"
#include "aij/solves.hpp"
#include "pc/columns.hpp"
#include "pc/takeover.hpp"
#include "petsc/ranks.hpp"
#include "petsc/solver_options.hpp"
#include "petsc/wrap.hpp"
#include "stencil/matrix.hpp"
#include "team/matrices.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* dense_work_name = "sptc_dense_application";

struct DenseWorkSpace {
  ColumnPreconditioner preconditioner;
  /// For matrices on the host.
  ScalarBuffer b;
  ScalarBuffer x;
};

struct DenseApplication final : KokkosMemoryHolder {
  void release_memory() override { work.reset(); }

  std::optional<DenseWorkSpace> work;
};

/// What PETSc does for a preconditioner without a way of its own.
PetscErrorCode apply_by_columns(PC pc, Mat B, Mat X) {
  Vec b = nullptr;
  Vec x = nullptr;

  PetscFunctionBegin;
  for (PetscInt column = 0; column < B->cmap->N; ++column) {
    PetscCall(MatDenseGetColumnVecRead(B, column, &b));
    PetscCall(MatDenseGetColumnVecWrite(X, column, &x));
    PetscCall(PCApply(pc, b, x));
    PetscCall(MatDenseRestoreColumnVecWrite(X, column, &x));
    PetscCall(MatDenseRestoreColumnVecRead(B, column, &b));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Collective. The most columns for which the GPU has room; it may be none.
PetscErrorCode reserve_batch(PC pc, Mat B, Mat X, DenseWorkSpace& work, PetscInt* width) {
  PetscFunctionBegin;
  for (*width = std::min<PetscInt>(detail::most_columns, B->cmap->N); *width > 0; *width /= 2) {
    std::string failure;
    for (const auto& [M, buffer] : {std::pair(B, &work.b), {X, &work.x}}) {
      PetscInt leading = 0;
      PetscCall(MatDenseGetLDA(M, &leading));
      if (belongs_on_gpu(pc->pmat) && !is_device_type(M->defaultvectype))
        PetscCall(
            buffer->reserve(true, std::int64_t{leading} * *width, sizeof(PetscScalar), &failure));
    }
    bool fits = failure.empty();
    PetscCall(on_all_ranks(pc, &fits));
    if (fits) break;
    work.b = work.x = {};
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode apply_to_batch(PC pc, Mat B, Mat X, DenseWorkSpace& work) {
  const bool on_gpu = belongs_on_gpu(pc->pmat);
  const auto list = [&](const Dense& all) {
    return ColumnList(static_cast<double*>(all.data), all.strides.column,
                      static_cast<int>(B->cmap->N));
  };
  bool staged = false;
  return with_dense(B, false, on_gpu, work.b, &staged, [&](const Dense& b) {
    return with_dense(X, true, on_gpu, work.x, &staged, [&](const Dense& x) {
      const PetscErrorCode status = work.preconditioner.apply(pc, on_gpu, list(b), list(x));
      if (!is_real_gpu(on_gpu)) detail::wait_for(space_of(false));
      return status;
    });
  });
}

PetscErrorCode apply_in_batches(PC pc, Mat B, Mat X) {
  const PetscInt columns = B->cmap->N;
  DenseApplication* kept = nullptr;
  PetscInt width = 0;
  Mat some_b = nullptr;
  Mat some_x = nullptr;

  PetscFunctionBegin;
  PetscCall(get_kept(object(pc), dense_work_name, &kept));
  DenseWorkSpace& work = kept->work ? *kept->work : kept->work.emplace();
  PetscCall(reserve_batch(pc, B, X, work, &width));
  if (width == 0) PetscFunctionReturn(apply_by_columns(pc, B, X));
  if (width == columns) PetscFunctionReturn(apply_to_batch(pc, B, X, work));
  for (PetscInt first = 0; first < columns; first += width) {
    const PetscInt end = std::min(first + width, columns);
    PetscCall(MatDenseGetSubMatrix(B, PETSC_DECIDE, PETSC_DECIDE, first, end, &some_b));
    PetscCall(MatDenseGetSubMatrix(X, PETSC_DECIDE, PETSC_DECIDE, first, end, &some_x));
    PetscCall(apply_to_batch(pc, some_b, some_x, work));
    PetscCall(MatDenseRestoreSubMatrix(X, &some_x));
    PetscCall(MatDenseRestoreSubMatrix(B, &some_b));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// In the log, it is one application to a matrix, whatever is done with vectors inside.
PetscErrorCode as_one_application(PetscErrorCode (*apply)(PC, Mat, Mat), PC pc, Mat B, Mat X) {
  PetscFunctionBegin;
  PetscCall(PetscLogEventDeactivatePush(PC_Apply));
  const PetscErrorCode status = as_one_solve([&] { return apply(pc, B, X); });
  PetscCall(PetscLogEventDeactivatePop(PC_Apply));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode apply_to_dense(Function<PC, Mat, Mat> displaced, PC pc, Mat B, Mat X) {
  Mat A = pc->pmat;
  Takeover* own = nullptr;
  bool is_ours = false;
  std::string obstacle;

  PetscFunctionBegin;
  PetscCall(find_takeover(pc, &own));
  const NarrowScope scope(own != nullptr ? own->narrowing.in_force() : Precision::native);
  const bool is_asked_for = own != nullptr && own->is_asked_for();
  const bool is_forced = is_asked_for || solvers_option() == SolversOption::always;
  if (!std::is_same_v<PetscScalar, double> || solvers_option() == SolversOption::never ||
      (own != nullptr && !own->fuses) || PlainScope::is_open())
    PetscFunctionReturn(displaced(pc, B, X));
  // Each column then goes to the rank that has the GPU.
  if (is_multigrid(pc) && needs_stand_in(A, is_asked_for) &&
      (is_forced || A->rmap->N / A->rmap->size >= detail::least_length_for_upload))
    PetscFunctionReturn(as_one_application(apply_by_columns, pc, B, X));
  if (!(has_our_type(A) || is_resident(A)) || !(is_forced || belongs_on_gpu(A)))
    PetscFunctionReturn(displaced(pc, B, X));
  PetscCall(PCSetUpOnBlocks(pc));
  PetscCall(is_own_preconditioner(pc, &is_ours));
  if (is_ours) PetscCall(try_to_start(belongs_on_gpu(A), &obstacle));
  is_ours = is_ours && obstacle.empty() && pc->failedreason == PC_NOERROR;
  PetscCall(on_all_ranks(pc, &is_ours));
  PetscCall(is_ours ? as_one_application(apply_in_batches, pc, B, X) : displaced(pc, B, X));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode set_up_and_install(Function<PC> displaced, PC pc) {
  PetscFunctionBegin;
  PetscCall(displaced(pc));
  if (has_our_type(pc->pmat) || needs_stand_in(pc->pmat, false))
    PetscCall(install_dense_application(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode install_dense_application(PC pc) {
  if (pc->ops->matapply == nullptr) pc->ops->matapply = apply_by_columns;
  return wrap<apply_to_dense>(pc->ops->matapply);
}

PetscErrorCode install_dense_application_if_ours(PC pc) {
  const std::string_view type = type_name_or(pc, "");
  const bool has_blocks = is_multigrid(pc) || type == PCJACOBI || type == PCSOR || type == PCILU ||
                          type == PCICC || type == PCBJACOBI;
  return has_blocks ? wrap_or_add<set_up_and_install, 16>(pc->ops->setup) : PETSC_SUCCESS;
}

}  // namespace sptc::plugin
