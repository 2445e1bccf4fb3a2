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

/// The terms of one field's rows, in three groups.
struct FieldTerms {
  /// The first two have a value for each block, and the sum of the first is multiplied by the
  /// point's factor. The last has a value for each point.
  enum Group { scaled, by_block, by_point, groups };

  Array<int, groups + 1> starts{};
  std::int64_t factors = 0;  ///< where they begin among a RowTable's values
  /// Whether any scaled term differs between blocks; only in a RowTable.
  bool has_cut_stencil = false;

  SPTC_HOST_DEVICE bool has_factors() const { return starts[scaled] < starts[by_block]; }
};

/// A matrix's entries on `box`, in the kernel's memory.
struct RowTable {
  Storage storage = Storage::fp64;
  int fields = 1;
  Point radius{};
  grid::Cuboid box;
  /// What an index adds to the number of its block; null on an axis without cuts.
  Array<const std::int64_t*, 3> block{};
  const FieldTerms* of_field = nullptr;
  const RowTerm* terms = nullptr;
  const void* values = nullptr;
  int term_count = 0;
  /// Whether a term that reads another point has a value for each point.
  bool varies_off_centre = false;

  /// Of a point among values for each block, and among those for each point.
  SPTC_HOST_DEVICE Array<std::int64_t, 2> places_of(const Point& p) const {
    Array<std::int64_t, 2> place{0, box.index(p)};
    for (int a = 0; a < 3; ++a) {
      if (block[a] != nullptr) place[0] += block[a][p[a] - box.begin[a]];
    }
    return place;
  }
};

/// Values on a box and in a shell around it. Terms that read a null `inside` are left out.
struct GhostedArray {
  const void* inside = nullptr;
  const void* around = nullptr;
  grid::Shell shell;

  SPTC_HOST_DEVICE bool has(const Point& p) const {
    return shell.inner.contains(p) ? inside != nullptr : shell.outer.contains(p);
  }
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
  /// On these axes, terms that lead out of x's shell come in at its other end. Not for `make`.
  Array<bool, 3> wraps{};

  /// The point that a term reads.
  SPTC_HOST_DEVICE Point neighbour(const Point& p, const Point& offset) const {
    Point q = grid::shifted(p, offset);
    SPTC_UNROLL
    for (int a = 0; a < 3; ++a) {
      const int end = x.shell.outer.end[a];
      if (wraps[a]) q[a] += q[a] < 0 ? end : q[a] >= end ? -end : 0;
    }
    return q;
  }

  /// For the point p, which is number i.
  template <class T>
  SPTC_HOST_DEVICE void make(std::int64_t i, const Point& p, int field) const {
    const int fields = table.fields;
    const Array<std::int64_t, 2> place = table.places_of(p);
    const bool inside = x.inside != nullptr &&
                        x.shell.inner.contains(grid::shifted(p, table.radius, -1)) &&
                        x.shell.inner.contains(grid::shifted(p, table.radius));
    const FieldTerms own = table.of_field[field];
    const T* all_values = static_cast<const T*>(table.values);
    T sum = 0;
    SPTC_UNROLL
    for (int group = 0; group < FieldTerms::groups; ++group) {
      const T* values = all_values + place[group == FieldTerms::by_point ? 1 : 0];
      const RowTerm* term = table.terms + own.starts[group];
      const RowTerm* last = table.terms + own.starts[group + 1];
      if (inside) {
        const T* centre = static_cast<const T*>(x.inside) + x.shell.inner.index(p) * fields;
        for (; term != last; ++term) sum += values[term->values] * centre[term->distance];
      }
      for (; term != last; ++term) {
        const Point q = grid::shifted(p, term->offset);
        if (x.has(q)) sum += values[term->values] * x.at<T>(q, term->from, fields);
      }
      if (group == FieldTerms::scaled && own.has_factors())
        sum *= all_values[own.factors + place[1]];
    }
    sum *= static_cast<T>(alpha);
    if (beta != 0) sum += static_cast<T>(beta) * addend.at<T>(p, field, fields);
    static_cast<T*>(y)[(y_box.contains(p) ? y_box.index(p) : i) * fields + field] = sum;
  }
};

}  // namespace sptc::detail::stencil

namespace sptc::detail::gpu {
void run_row_sweep(void* stream, const stencil::RowSweep& sweep);
std::int64_t run_box_sweep(void* stream, const stencil::RowSweep& sweep, double* dot_parts);
}  // namespace sptc::detail::gpu
namespace sptc::detail::emulated {
void run_row_sweep(void* stream, const stencil::RowSweep& sweep);
std::int64_t run_box_sweep(void* stream, const stencil::RowSweep& sweep, double* dot_parts);
}  // namespace sptc::detail::emulated
