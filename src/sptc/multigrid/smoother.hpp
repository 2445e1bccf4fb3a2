// Chebyshev's or Richardson's iteration: with Jacobi in one kernel a step, or with a preconditioner
// of the caller's.
#pragma once

#include <sptc/multigrid/operator.hpp>
#include <sptc/multigrid/recurrence.hpp>
#include <sptc/multigrid/vectors.hpp>

namespace sptc::detail::multigrid {

/// The ranges of the entries of an inverse diagonal. Those of a distributed one cover all of it.
struct DiagonalRange {
  Interval values;
  Interval magnitudes;
};

/// The caller's array, in which the last kernel of a cycle stores a multiple of its result.
struct Output {
  void* array;
  double factor;
  bool written = false;
};

/// b - A x, which is stored in `spare` unless x is zero.
const void* residual_of(const VectorKernels& kernels, Operator& A, std::int64_t rows, const void* b,
                        const ScaledVector& x, void* spare, bool may_round = false);

/// Completes the operands, with x less its part in a null space in place of their product.
using Projection = std::function<void(const ScaledVector& x, const Operands& operands)>;

/// Likewise, with what a linear preconditioner of the true matrix makes of x.
using Preconditioner = Projection;

/// It is set up by `define`, `reserve` and `prepare`, in that order.
class Smoother {
 public:
  /// Stores in x what all the steps make of b, from zero. Both hold the caller's scalars.
  using OnePass = std::function<void(const void* b, void* x)>;

  /// If `from_zero`, it discards the iterate that it is given.
  void define(std::int64_t rows, std::vector<Step> steps, bool from_zero,
              const DiagonalRange& inverse_diagonal);
  /// Between `define` and `reserve`. The cycle's arithmetic must then be the caller's.
  void use_one_pass(OnePass pass) { one_pass_ = std::move(pass); }
  /// Likewise between those two; either may be empty. The null space of A is taken out of what the
  /// steps add to x, and that of its transpose out of the residual. Since A maps both to zero, once
  /// for all the steps gives what once for each would.
  void use_projections(Projection of_change, Projection of_residual);
  /// Likewise. It takes the place of the inverse diagonal, whose range then only gives the scale.
  void use_preconditioner(Preconditioner apply) { preconditioner_ = std::move(apply); }
  void reserve(const VectorKernels& kernels);
  /// The inverse diagonal holds the caller's scalars, and is read only if `has_weights()`.
  void prepare(const VectorKernels& kernels, const void* inverse_diagonal);
  /// Frees its vectors, until the next `reserve` and `prepare`.
  void release() {
    weights_ = residual_ = {};
    change_ = {};
  }

  /// `output` may be null, and is not written if no kernel has to run.
  void apply(const VectorKernels& kernels, Operator& A, const void* b, const Iterates& work,
             ScaledVector& x, Output* output) const;

  const std::vector<Step>& steps() const { return steps_; }
  /// The entry of the inverse diagonal, if all are equal.
  std::optional<double> constant_inverse_diagonal() const;
  bool has_weights() const {
    return !preconditioner_ && !constant_inverse_diagonal() && !steps_.empty();
  }
  bool has_preconditioner() const { return preconditioner_ != nullptr; }
  bool takes_blocks() const { return !is_one_pass() && !projects(); }
  bool is_one_pass() const { return one_pass_ != nullptr; }
  /// Of the first step's weights, which are like 1 / A.
  Interval magnitudes() const;
  std::int64_t bytes() const {
    return weights_.bytes() + residual_.bytes() + change_.vectors[0].bytes() +
           change_.vectors[1].bytes();
  }

 private:
  bool projects() const { return (project_change_ || project_residual_) && !steps_.empty(); }
  void take_steps(const VectorKernels& kernels, Operator& A, const void* b, const Iterates& work,
                  ScaledVector& x, Output* output) const;
  void take_preconditioned_steps(const VectorKernels& kernels, Operator& A, const void* b,
                                 const Iterates& work, ScaledVector& x, Output* output) const;
  void add_change(const VectorKernels& kernels, Operator& A, const void* b, const Iterates& work,
                  ScaledVector& x, Output* output) const;

  std::int64_t rows_ = 0;
  std::vector<Step> steps_;
  bool from_zero_ = false;
  DiagonalRange inverse_diagonal_;
  /// In the cycle's units, the inverse diagonal is this multiple of the weights, or of ones.
  double unit_ = 1;
  WorkVector weights_;
  OnePass one_pass_;
  Preconditioner preconditioner_;
  WorkVector residual_;  ///< for that
  Projection project_change_;
  Projection project_residual_;
  Iterates change_;  ///< of x, where that is worked out apart
};

}  // namespace sptc::detail::multigrid
