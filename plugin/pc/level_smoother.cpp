#include "pc/level_smoother.hpp"

#include <petsc/private/kspimpl.h>
#include <petsc/private/vecimpl.h>

#include <sptc/multigrid/diagonal.hpp>

#include "pc/exceptions.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

/// Collective.
PetscErrorCode find_extremes(Vec v, const CycleArrays& arrays, bool absolute,
                             multigrid::Interval* extremes) {
  using Served = std::conditional_t<scalars_are_served, PetscScalar, double>;

  PetscFunctionBegin;
  PetscCall(arrays.read(v, [&](const PetscScalar* array) {
    *extremes = multigrid::extremes_of(space_of(arrays.on_gpu),
                                       detail::ValueArray(reinterpret_cast<const Served*>(array)),
                                       v->map->n, absolute);
  }));
  std::array<double, 2> greatest{-extremes->least, extremes->greatest};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, greatest.data(), 2, MPI_DOUBLE, MPI_MAX,
                             PetscObjectComm(object(v))));
  *extremes = {-greatest[0], greatest[1]};
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode LevelSmoother::examine(KSP solver, SmootherProbe& probe, const CycleArrays& arrays,
                                      std::string* obstacle) {
  std::vector<Step> steps;
  HeldVec work;
  Mat P = nullptr;
  PetscInt rows = 0;
  PetscScalar sum = 0;
  multigrid::DiagonalRange range;

  PetscFunctionBegin;
  one_pass_.reset();
  PetscCall(KSPSetUp(solver));
  PetscCall(probe.find_steps(solver, &steps, obstacle));
  if (!obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KSPGetOperators(solver, nullptr, &P));
  PetscCall(MatCreateVecs(P, inverse_diagonal_.out(), work.out()));
  PetscCall(VecGetLocalSize(work, &rows));
  PetscCall(with_new_vectors_on_gpu(arrays.on_gpu, [&] { return VecSet(work, 1); }));
  PetscCall(PCApply(solver->pc, work, inverse_diagonal_));
  bool fits = arrays.on_gpu;
  if (fits) PetscCall(reserve_on_gpu({inverse_diagonal_}, &fits));
  PetscCall(find_extremes(inverse_diagonal_, {fits}, false, &range.values));
  PetscCall(VecSum(inverse_diagonal_, &sum));
  if (PetscIsInfOrNanScalar(sum)) *obstacle = "the inverse of its diagonal is not finite";
  range.magnitudes = range.values;
  if (range.values.least <= 0)
    PetscCall(find_extremes(inverse_diagonal_, {fits}, true, &range.magnitudes));
  PetscCall(null_spaces_.examine(solver, inverse_diagonal_, steps.empty() ? 0 : steps[0].weight,
                                 obstacle));
  smoother_.define(rows, std::move(steps), solver->guess_zero == PETSC_TRUE, range);
  null_spaces_.give_to(smoother_, arrays);
  PetscFunctionReturn(PETSC_SUCCESS);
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
