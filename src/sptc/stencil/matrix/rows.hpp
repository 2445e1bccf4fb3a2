// The product with any rows of a matrix on a grid, one result at a time: for the rows near its
// sides and near other ranks, and wherever the coefficients vary.
#pragma once

#include <sptc/grid/cuboid.hpp>
#include <sptc/stencil/sweep.hpp>

namespace sptc::detail::stencil {

struct alignas(16) RowTerm {
  std::int64_t values;    ///< where its own begin among the table's
  std::int64_t distance;  ///< from a point's first field to the value read, within a vector
  Point offset;
  int from;
};

/// A matrix's entries in the kernel's memory. For each field the terms that have a value for each
/// block come first, and then those that have one for each point of `box`.
struct RowTable {
  Storage storage = Storage::fp64;
  int fields = 1;
  Point radius{};
  grid::Cuboid box;
  /// What an index adds to the number of its block; null on an axis without cuts.
  Array<const std::int64_t*, 3> block{};
  const int* starts = nullptr;  ///< of both groups of terms for each field
  const RowTerm* terms = nullptr;
  const void* values = nullptr;

  /// Of a point among a term's values, in either group.
  SPTC_HOST_DEVICE Array<std::int64_t, 2> places_of(const Point& p) const {
    Array<std::int64_t, 2> place{0, box.index(p)};
    for (int a = 0; a < 3; ++a) {
      if (block[a] != nullptr) place[0] += block[a][p[a] - box.begin[a]];
    }
    return place;
  }
};

/// Values on a box and in a shell around it. Either array may be null if it is never read.
struct GhostedArray {
  const void* inside = nullptr;
  const void* around = nullptr;
  grid::Shell shell;

  template <class T>
  SPTC_HOST_DEVICE T at(const Point& p, int field, int fields) const {
    if (shell.inner.contains(p))
      return static_cast<const T*>(inside)[shell.inner.index(p) * fields + field];
    return static_cast<const T*>(around)[shell.index(p) * fields + field];
  }
};

/// y = alpha * A x + beta * addend, at `points`. Terms that lead out of x's shell are left out.
struct RowSweep {
  RowTable table;
  grid::Shell points;
  GhostedArray x;
  GhostedArray addend;
  double alpha = 1;
  double beta = 0;
  void* y = nullptr;
  /// The box that y is stored on; if empty, it is stored in the order of `points`.
  grid::Cuboid y_box;

  /// For the point p, which is number i.
  template <class T>
  SPTC_HOST_DEVICE void make(std::int64_t i, const Point& p, int field) const {
    const int fields = table.fields;
    const Array<std::int64_t, 2> place = table.places_of(p);
    const bool inside = x.shell.inner.contains(grid::shifted(p, table.radius, -1)) &&
                        x.shell.inner.contains(grid::shifted(p, table.radius));
    T sum = 0;
    SPTC_UNROLL
    for (int group = 0; group < 2; ++group) {
      const T* values = static_cast<const T*>(table.values) + place[group];
      const RowTerm* term = table.terms + table.starts[2 * field + group];
      const RowTerm* last = table.terms + table.starts[2 * field + group + 1];
      if (inside) {
        const T* centre = static_cast<const T*>(x.inside) + x.shell.inner.index(p) * fields;
        for (; term != last; ++term) sum += values[term->values] * centre[term->distance];
      }
      for (; term != last; ++term) {
        const Point q = grid::shifted(p, term->offset);
        if (x.shell.outer.contains(q)) sum += values[term->values] * x.at<T>(q, term->from, fields);
      }
    }
    sum *= static_cast<T>(alpha);
    if (beta != 0) sum += static_cast<T>(beta) * addend.at<T>(p, field, fields);
    static_cast<T*>(y)[(y_box.contains(p) ? y_box.index(p) : i) * fields + field] = sum;
  }
};

}  // namespace sptc::detail::stencil

namespace sptc::detail::gpu {
void run_row_sweep(void* stream, const stencil::RowSweep& sweep);
}
namespace sptc::detail::emulated {
void run_row_sweep(void* stream, const stencil::RowSweep& sweep);
}
