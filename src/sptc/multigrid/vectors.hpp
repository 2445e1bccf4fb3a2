// A cycle's vectors, and the kernels on them that need no matrix.
#pragma once

#include <array>
#include <functional>

#include <sptc/multigrid/arithmetic.hpp>
#include <sptc/multigrid/operator.hpp>

namespace sptc::detail::multigrid {

class WorkVector {
 public:
  /// Its contents are lost if it has to grow.
  void reserve(const Space& space, std::int64_t rows, int scalar_bytes);

  void* data() const { return memory_.get(); }
  std::int64_t bytes() const { return bytes_; }

 private:
  std::shared_ptr<void> memory_;
  std::int64_t bytes_ = 0;
};

/// The two vectors between which a level's iterates go to and fro.
struct Iterates {
  std::array<WorkVector, 2> vectors;

  void* other_than(const ScaledVector& x) const {
    return vectors[x.data == vectors[0].data() ? 1 : 0].data();
  }
};

/// Waits. It passes over any NaN.
double infinity_norm(const Space& space, const double* x, std::int64_t rows);

/// Makes a launch, and does what the caller needs around it, such as timing it.
using AroundLaunch = void (*)(const std::function<void()>& launch);

/// None of the kernels waits.
struct VectorKernels {
  Space space;
  Arithmetic arithmetic;
  AroundLaunch around = nullptr;
  /// Unless it is zero, every vector but the weights is a block of this width.
  int width = 0;
  /// Then this has room for a block of the longest level.
  void* sums = nullptr;

  std::int64_t length_of(std::int64_t rows) const { return width > 0 ? rows * width : rows; }
  /// With its update, and so many rows in its result.
  void multiply(Operator& A, std::int64_t rows, const Operands& operands,
                bool may_round = false) const;
  /// Does what a product with the identity would.
  void update(std::int64_t rows, const Operands& operands) const;
  /// The same, with a multiple of an array of the caller's scalars in place of the operands' x.
  void update(std::int64_t rows, const void* x, double factor, Operands operands) const;
  /// To an array of the caller's scalars.
  void copy_out(std::int64_t rows, const ScaledVector& x, void* y) const;

 private:
  void launch(std::int64_t rows, int x_bytes, double factor, const Operands& operands) const;
};

}  // namespace sptc::detail::multigrid
