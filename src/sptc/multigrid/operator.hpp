// What a cycle needs of a level's matrix, restriction or interpolation.
#pragma once

#include <stdexcept>

#include <sptc/core/space.hpp>
#include <sptc/sparse/csr.hpp>

namespace sptc::detail::multigrid {

/// y = A x, for blocks by rows in the cycle's arithmetic.
struct BlockOperands {
  int width;
  const void* x;
  void* y;
  /// Whether x may be rounded like the matrix's values. A smooth x must not be, since A would make
  /// more of its errors than of itself.
  bool may_round = false;
};

class Operator {
 public:
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  /// The product with its update, on arrays in the cycle's arithmetic. It need not wait. What it
  /// throws passes through the cycle, which stays usable.
  virtual void apply(const Space& space, const Operands& operands) = 0;
  /// Only for a cycle that is given blocks.
  virtual void apply_to_block(const Space& /*space*/, const BlockOperands& /*operands*/) {
    throw std::logic_error("sptc: this operator takes no blocks");
  }
};

}  // namespace sptc::detail::multigrid
