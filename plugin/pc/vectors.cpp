#include "pc/vectors.hpp"

#include "pc/exceptions.hpp"
#include "petsc/spaces.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

void log_gpu_launch(const std::function<void()>& launch) { throw_if_failed(logged(true, launch)); }

}  // namespace

multigrid::VectorKernels CycleArrays::kernels() const {
  return {space_of(on_gpu), arithmetic, on_gpu ? log_gpu_launch : nullptr, width, sums};
}

PetscErrorCode CycleArrays::read(Vec x, const std::function<void(const PetscScalar*)>& body) const {
  return with_array(on_gpu, x, Access::read, [&](PetscScalar* array) {
    return guarded_with_callbacks([&] { body(array); });
  });
}

PetscErrorCode CycleArrays::update(Vec x, double factor, const Operands& operands) const {
  PetscInt rows = 0;

  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(x, &rows));
  PetscCall(
      read(x, [&](const PetscScalar* array) { kernels().update(rows, array, factor, operands); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CycleArrays::copy(const multigrid::ScaledVector& x, Vec y) const {
  PetscInt rows = 0;

  PetscFunctionBegin;
  if (x.factor == 0) PetscFunctionReturn(VecZeroEntries(y));
  PetscCall(VecGetLocalSize(y, &rows));
  PetscCall(with_array(on_gpu, y, Access::write, [&](PetscScalar* array) {
    return guarded_with_callbacks([&] { kernels().copy_out(rows, x, array); });
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
