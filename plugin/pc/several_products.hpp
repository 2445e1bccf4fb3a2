// The products of an aijsptc or a resident matrix with blocks by rows, on one rank or many.
#pragma once

#include <optional>

#include <sptc/multigrid/block_matrix.hpp>

#include "aij/ghost_rows.hpp"
#include "pc/vectors.hpp"

namespace sptc::plugin {

/// A copy of the matrix as it is now.
class SeveralProducts {
 public:
  struct Shape {
    bool transposed;
    bool on_gpu;
    multigrid::Storage storage;
    Method method;
    /// A maij matrix has so many numbers in each row of the one that it repeats.
    int fields = 1;
  };

  /// Collective. For blocks of at most this width. If memory runs out, `failure` says so.
  PetscErrorCode prepare(Mat A, const Shape& shape, int width, std::string* failure);
  /// Collective.
  PetscErrorCode apply(multigrid::BlockOperands operands);

  int width() const { return width_; }
  std::string describe() const;

 private:
  Shape shape_{};
  int width_ = 0;
  bool is_parallel_ = false;
  PetscLogDouble entries_ = 0;
  std::optional<multigrid::BlockMatrix> diagonal_;
  std::optional<multigrid::BlockMatrix> off_diagonal_;
  GhostRows ghosts_;
};

/// The method of SpMM that the matrix's options ask for.
PetscErrorCode spmm_method_of(Mat A, Method* method);

/// Collective. Whether so many columns are to go through the matrix together.
PetscErrorCode block_pays(Mat A, std::int64_t columns, bool only_scales, bool* pays);

}  // namespace sptc::plugin
