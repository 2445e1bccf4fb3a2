#include "pc/level_smoother.hpp"

#include <petsc/private/kspimpl.h>
#include <petsc/private/vecimpl.h>

#include <sptc/multigrid/diagonal.hpp>

#include "pc/exceptions.hpp"
#include "vec/algebra.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

/// Collective.
PetscErrorCode find_extremes(Vec v, const CycleArrays& arrays, bool absolute,
                             multigrid::Interval* extremes) {
  PetscFunctionBegin;
  PetscCall(arrays.read(v, [&](const PetscScalar* array) {
    *extremes = multigrid::extremes_of(
        space_of(arrays.on_gpu), detail::ValueArray(reinterpret_cast<const KernelScalar*>(array)),
        v->map->n, absolute);
  }));
  std::array<double, 2> greatest{-extremes->least, extremes->greatest};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, greatest.data(), 2, MPI_DOUBLE, MPI_MAX,
                             PetscObjectComm(object(v))));
  *extremes = {-greatest[0], greatest[1]};
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode LevelSmoother::find_range(const CycleArrays& arrays,
                                         multigrid::DiagonalRange* range) const {
  bool fits = arrays.on_gpu;

  PetscFunctionBegin;
  if (fits) PetscCall(reserve_on_gpu({inverse_diagonal_}, &fits));
  PetscCall(find_extremes(inverse_diagonal_, {fits}, false, &range->values));
  range->magnitudes = range->values;
  if (range->values.least <= 0)
    PetscCall(find_extremes(inverse_diagonal_, {fits}, true, &range->magnitudes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LevelSmoother::examine(KSP solver, SmootherProbe& probe, const CycleArrays& arrays,
                                      bool may_narrow, std::string* obstacle) {
  std::vector<Step> steps;
  Mat P = nullptr;
  PetscScalar sum = 0;
  multigrid::DiagonalRange range;
  PC pc = solver->pc;

  PetscFunctionBegin;
  one_pass_.reset();
  PetscCall(KSPSetUp(solver));
  PetscCall(KSPSetUpOnBlocks(solver));
  PetscCall(probe.find_steps(solver, &steps, obstacle));
  if (!obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KSPGetOperators(solver, nullptr, &P));
  PetscCall(MatCreateVecs(P, inverse_diagonal_.out(), nullptr));
  if (Vec(residual_) == nullptr || Vec(residual_)->map != P->rmap)
    PetscCall(MatCreateVecs(P, nullptr, residual_.out()));
  PetscCall(with_new_vectors_on_gpu(arrays.on_gpu, [&] { return VecSet(residual_, 1); }));
  PetscCall(PCApply(pc, residual_, inverse_diagonal_));
  PetscCall(VecSum(inverse_diagonal_, &sum));
  if (PetscIsInfOrNanScalar(sum)) *obstacle = "the inverse of its diagonal is not finite";
  if (!is_diagonal(pc) && may_narrow) {
    PetscCall(MatGetDiagonal(P, inverse_diagonal_));
    PetscCall(VecReciprocal(inverse_diagonal_));
  }
  PetscCall(find_range(arrays, &range));
  PetscCall(null_spaces_.examine(solver, inverse_diagonal_, steps.empty() ? 0 : steps[0].weight,
                                 obstacle));
  smoother_.define(P->rmap->n, std::move(steps), solver->guess_zero == PETSC_TRUE, range);
  null_spaces_.give_to(smoother_, arrays);
  correction_.out();
  if (is_diagonal(pc)) {
    residual_.out();
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  correction_.swap(inverse_diagonal_);
  smoother_.use_preconditioner(
      [this, pc, &arrays](const multigrid::ScaledVector& r, const Operands& operands) {
        if (arrays.width > 0) return precondition_block(pc, arrays, r.data, operands);
        throw_if_failed(arrays.copy(r, residual_));
        throw_if_failed(PCApply(pc, residual_, correction_));
        throw_if_failed(arrays.update(correction_, 1, operands));
      });
  PetscFunctionReturn(PETSC_SUCCESS);
}

void LevelSmoother::reserve_columns(const CycleArrays& arrays) {
  if (!smoother_.has_preconditioner()) return;
  columns_.emplace().memory = {space_of(arrays.on_gpu),
                               2 * std::int64_t{Vec(residual_)->map->n} * arrays.width};
}

void LevelSmoother::precondition_block(PC pc, const CycleArrays& arrays, const void* r,
                                       Operands operands) {
  const std::int64_t rows = Vec(residual_)->map->n;
  const multigrid::VectorKernels kernels = arrays.kernels();
  const ColumnList from(columns_->memory.data(), rows, arrays.width);
  const ColumnList to(columns_->memory.data() + rows * arrays.width, rows, arrays.width);
  separate(kernels.space, rows, r, arrays.arithmetic.bytes(), from);
  throw_if_failed(columns_->preconditioner.apply(pc, arrays.on_gpu, from, to));
  interleave(kernels.space, rows, to, kernels.sums, arrays.arithmetic.bytes());
  operands.x = kernels.sums;
  kernels.update(rows, operands);
}

PetscErrorCode LevelSmoother::try_one_pass(Mat A, bool on_gpu) {
  const std::optional<double> inverse_diagonal = smoother_.constant_inverse_diagonal();

  PetscFunctionBegin;
  if (inverse_diagonal) PetscCall(one_pass_.prepare(A, steps(), *inverse_diagonal, on_gpu));
  if (one_pass_.applies())
    smoother_.use_one_pass(
        [this](const void* b, void* x) { throw_if_failed(one_pass_.apply(b, x)); });
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LevelSmoother::prepare(const CycleArrays& arrays) {
  const auto take = [&](const PetscScalar* array) { smoother_.prepare(arrays.kernels(), array); };

  PetscFunctionBegin;
  // Reading a vector may copy it to the GPU.
  PetscCall(smoother_.has_weights() ? arrays.read(inverse_diagonal_, take)
                                    : guarded([&] { take(nullptr); }));
  inverse_diagonal_.out();
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
