// Applies a polynomial of a matrix on a grid to one rank's part of a vector, in two halves: the
// interior, which needs no halo, and the frame around it.
//
// Where most rows are one constant stencil, the interior may be that core, and the stencil kernels
// do it. The rest is done row by row, and step by step.
#pragma once

#include <sptc/stencil/matrix/host_table.hpp>
#include <sptc/stencil/state.hpp>

namespace sptc::detail::stencil {

/// y = alpha * p(A) x + beta * addend. Unless p(A) is A, alpha is 1 and beta is 0.
struct Vectors {
  double alpha = 1;
  const void* x = nullptr;
  double beta = 0;
  const void* addend = nullptr;  ///< may be x or y
  void* y = nullptr;
  double* dot_parts = nullptr;  ///< room for one in 64 rows, and 64 more
};

/// Whether they ask for neither a method nor a narrow precision.
bool is_plain(const Options& options, int element_bytes);

class MatrixProduct {
 public:
  /// The entries go on into the halo for all steps but one. The degree is at least 1.
  MatrixProduct(const Executor& executor, Layout layout, const Entries& entries,
                const Polynomial& polynomial, const Options& options, int element_bytes,
                bool may_have_core = true);

  /// The halo that `frame` needs.
  const Point& depth() const { return depth_; }
  unsigned regions() const { return regions_; }
  bool has_frame() const { return stages_.back().count() > 0; }

  /// If the vectors have room for them, it may leave numbers whose sum is x . y over all of the
  /// rank's rows. It returns their count, or else zero.
  std::int64_t interior(const Executor& executor, const Vectors& vectors);
  /// The ghosts are in the order of their shell.
  void frame(const Executor& executor, const Vectors& vectors, const void* ghosts) const;
  /// In place of both halves, if it has no core and the degree is 1: completes y, which is the
  /// result of the couplings among the rank's own points.
  void add_ghosts(const Executor& executor, const Vectors& vectors, const void* ghosts) const;

  /// Without the counts and the time.
  Report report() const;

 private:
  void find_core(const Entries& entries, const Polynomial& polynomial, const Options& options,
                 bool gpu);
  void store(const Executor& executor, const Entries& entries, Storage storage);
  /// Whether the axis is periodic, and the grid has no other rank.
  bool wraps_alone(int axis) const;
  void run(const Executor& executor, const RowSweep& sweep) const;
  RowSweep first_sweep(const Vectors& vectors, const void* ghosts) const;

  Layout layout_;
  Point radius_;
  std::vector<HornerStep> steps_;
  Point depth_;
  unsigned regions_;
  grid::Shell ghosts_;
  Allocations memory_;
  /// Without its arrays if there is a table for the host.
  RowTable table_;
  std::optional<HostTable> host_table_;
  std::string stored_;  ///< in words
  std::string device_;
  grid::Cuboid interior_;
  bool shuns_core_ = false;
  std::optional<State> core_;
  /// Of the core: `filled` where it borders on the frame.
  std::array<std::array<Boundary, 2>, 3> sides_{};
  RowSweep box_sweep_;               ///< of the interior, without its vectors
  std::vector<grid::Shell> stages_;  ///< the frame's points in each step
  std::array<void*, 2> work_{};
};

}  // namespace sptc::detail::stencil
