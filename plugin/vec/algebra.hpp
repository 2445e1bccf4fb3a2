// The operations of Krylov methods and time steps, for vectors whose values are on the GPU.
#pragma once

#include <sptc/krylov/vectors.hpp>

#include "petsc/spaces.hpp"

namespace sptc::plugin {

/// No vector has a cache unless this is PetscScalar.
using KernelScalar = std::conditional_t<scalars_are_served, PetscScalar, double>;

inline detail::krylov::VectorKernels<KernelScalar> vector_kernels(std::int64_t length) {
  return {space_of(true), length};
}

/// For a vector with a cache. An operation runs on the GPU if one of its vectors is there and all
/// may go there; otherwise it is PETSc's.
PetscErrorCode install_vector_algebra(Vec v);
/// Only the linear updates, so that they can be deferred. Does nothing unless it is a standard
/// vector.
PetscErrorCode install_vector_updates(Vec v);

}  // namespace sptc::plugin
