// A matrix of small dense blocks along the diagonal, such as the inverse in point-block Jacobi.
#pragma once

#include <sptc/core/pool.hpp>

namespace sptc::detail::sweeps {

class BlockDiagonal {
 public:
  /// From the host: one block after another, each by columns.
  BlockDiagonal(const Space& space, const std::vector<std::int32_t>& sizes, const double* entries);

  /// y is not x. It does not wait.
  void multiply(const Space& space, bool transposed, const double* x, double* y) const;
  std::int64_t entries() const { return entries_.size(); }

  struct Block {
    std::int64_t first_entry;
    std::int32_t first_row;
    std::int32_t size;
  };

 private:
  Pooled<Block> blocks_;
  Pooled<std::int32_t> blocks_of_rows_;
  Pooled<double> entries_;
};

}  // namespace sptc::detail::sweeps
