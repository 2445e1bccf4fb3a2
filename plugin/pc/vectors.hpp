// The way between PETSc's vectors and the arrays of a cycle.
#pragma once

#include <sptc/multigrid/vectors.hpp>

#include "petsc/objects.hpp"

namespace sptc::plugin {

namespace multigrid = detail::multigrid;
using detail::Operands;

/// Has a vector for as long as it lives.
class HeldVec {
 public:
  HeldVec() = default;
  HeldVec(const HeldVec&) = delete;
  HeldVec& operator=(const HeldVec&) = delete;
  ~HeldVec() { static_cast<void>(VecDestroy(&vec_)); }

  operator Vec() const { return vec_; }  // NOLINT(google-explicit-constructor)
  void swap(HeldVec& other) { std::swap(vec_, other.vec_); }
  /// For a call that makes a new one.
  Vec* out() {
    static_cast<void>(VecDestroy(&vec_));
    return &vec_;
  }

 private:
  Vec vec_ = nullptr;
};

/// Where a cycle's arrays are, and in which types.
struct CycleArrays {
  bool on_gpu = false;
  multigrid::Arithmetic arithmetic{sizeof(PetscScalar)};
  /// While the cycle takes a block, as in `VectorKernels`.
  int width = 0;
  void* sums = nullptr;

  /// In PETSc's execution space, and with their time in its log. Call it where it may throw.
  multigrid::VectorKernels kernels() const;

  /// Lends the vector's entries to the body, which may throw.
  PetscErrorCode read(Vec x, const std::function<void(const PetscScalar*)>& body) const;
  /// Completes the operands, with a multiple of the vector in place of their product.
  PetscErrorCode update(Vec x, double factor, const Operands& operands) const;
  PetscErrorCode copy(const multigrid::ScaledVector& x, Vec y) const;
};

}  // namespace sptc::plugin
