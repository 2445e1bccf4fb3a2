// The work on vectors that lies between the products of an iteration.
#pragma once

#include <vector>

#include <sptc/core/space.hpp>
#include <sptc/krylov/update_chain.hpp>

namespace sptc::detail::krylov {

enum class Reduction {
  sum,
  absolute_sum,
  absolute_maximum,  ///< NaN if there is one
};

/// On arrays of one length in the space's memory; compiled for float and double. Only the calls
/// that give numbers wait, and the same call gives the same bits.
template <class Scalar>
struct VectorKernels {
  Space space;
  std::int64_t length;

  /// y = constant + the sum of the terms. Only the first term may be y itself.
  void combine(Scalar* y, Scalar constant, const std::vector<Term<Scalar>>& terms) const;
  /// Entry by entry; y may be either operand.
  void multiply(Scalar* y, const Scalar* a, const Scalar* b) const;

  void dots(const Scalar* x, const std::vector<const Scalar*>& others, Scalar* results) const;
  Scalar reduce(Reduction reduction, const Scalar* x) const;
};

}  // namespace sptc::detail::krylov
