// Writes the rows of a grid straight into the arrays of an aij matrix.
#pragma once

#include "aij/host_arrays.hpp"
#include "dmda/rows.hpp"

namespace sptc::plugin {

class GridWriter {
 public:
  /// Collective. Gives a writer on all ranks or on none: each must have rows, which fit their room
  /// and whose columns are neither negative nor repeated.
  static PetscErrorCode prepare(PetscObject owner, std::optional<GridRows> rows,
                                std::optional<GridWriter>* writer);

  /// Collective. Preallocates, fills and assembles a new seqaij or mpiaij matrix.
  PetscErrorCode write(Mat A, bool may_have_inodes = true) const;

 private:
  using Entries = std::vector<GridRows::Entry>;

  int blocks() const { return ranks_ > 1 ? 2 : 1; }
  bool count();
  void find_row(PetscInt line, PetscInt place, Entries& entries) const;
  /// 0 for the diagonal block, and 1 for the other.
  int block_of(PetscInt column) const;
  PetscErrorCode fill(Mat block, int which) const;
  void fill_line(const HostArrays& arrays, int which, PetscInt line, Entries& row) const;

  GridRows rows_{};
  /// Of each row, in each block.
  std::array<std::vector<PetscInt>, 2> lengths_;
  int ranks_ = 1;
};

}  // namespace sptc::plugin
