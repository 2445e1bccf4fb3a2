// The product with a box of rows that needs no ghosts, on a GPU.
//
// Threads lie side by side in the order of memory. Each makes a column of points along the slowest
// axis, so it decodes a term once for all of them, and most of what it reads is in L1 already. The
// planes near the ends of that axis, and all planes of a small grid, are columns of one point.
#pragma once

#include <sptc/stencil/matrix/dot_part.hpp>
#include <sptc/stencil/matrix/rows.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class T>
class ColumnKernel {
 public:
  static constexpr int threads = 256;
  static constexpr int blocks = 3;

  /// x, y and the table are on one box. Unless `dot_parts` is null, each thread block leaves its
  /// part of x . y there, and their count is returned.
  static std::int64_t launch(void* stream, const stencil::RowSweep& sweep, double* dot_parts) {
    const ColumnKernel kernel(sweep, dot_parts);
    const auto count = divide_up<std::uint32_t>(kernel.columns_, threads);
    warp::launch_blocks(stream, count, shared_bytes, kernel);
    return dot_parts != nullptr ? count : 0;
  }

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    const std::uint32_t column = block * threads + warp::thread();
    double dot = 0;
    if (column < columns_) {
      const auto slab = static_cast<int>(column / section_);
      const std::uint32_t place = column - slab * section_;
      const std::uint32_t line = place / width_;
      const int tall = smaller(larger(slab - first_tall_, 0), tall_slabs_);
      const int plane = slab + tall * (height - 1);
      const stencil::Point p =
          grid::shifted(sweep_.points.outer.begin,
                        {static_cast<int>(place - line * width_),
                         axis_ == 1 ? plane : static_cast<int>(line), axis_ == 1 ? 0 : plane});
      dot = slab >= first_tall_ && tall < tall_slabs_ ? Column<height>(*this, p).make()
                                                      : Column<1>(*this, p).make();
    }
    if (dot_parts_ != nullptr)
      leave_dot_part<threads>(dot, static_cast<double*>(shared), dot_parts_ + block);
  }

 private:
  static constexpr int height = 8;  ///< of a tall column
  static constexpr int shared_bytes = threads / mma::warp_size * sizeof(double);
  using FieldTerms = stencil::FieldTerms;

  ColumnKernel(const stencil::RowSweep& sweep, double* dot_parts)
      : sweep_(sweep), dot_parts_(dot_parts), axis_(sweep.table.box.extent(2) > 1 ? 2 : 1) {
    const grid::Cuboid& box = sweep.points.outer;
    const grid::Cuboid inside = box.within(sweep.table.box.widened(sweep.table.radius, -1));
    const std::int64_t plane = sweep.table.box.count() / sweep.table.box.extent(axis_);
    const std::int64_t resident = warp::resident_blocks<ColumnKernel>(shared_bytes) * threads;
    if (2 * box.count() >= resident * height && plane * sweep.table.fields * height <= INT32_MAX) {
      plane_ = static_cast<int>(plane);
      first_tall_ = inside.begin[axis_] - box.begin[axis_];
      tall_slabs_ = inside.extent(axis_) / height;
    }
    width_ = box.extent(0);
    section_ = static_cast<std::uint32_t>(box.count() / box.extent(axis_));
    columns_ = section_ * (box.extent(axis_) - tall_slabs_ * (height - 1));
  }

  template <int Points>
  class Column {
   public:
    SPTC_WARP Column(const ColumnKernel& kernel, const stencil::Point& p)
        : kernel_(kernel),
          sweep_(kernel.sweep_),
          table_(sweep_.table),
          p_(p),
          place_(table_.places_of(p)),
          step_(kernel.plane_ * table_.fields),
          is_inside_(table_.box.contains(grid::shifted(p, table_.radius, -1)) &&
                     table_.box.contains(grid::shifted(p, table_.radius))) {}

    /// Returns its share of x . y, if that is wanted.
    SPTC_WARP double make() const {
      const bool is_cut = block_beyond(Points - 1) != 0;
      double dot = 0;
      for (int field = 0; field < table_.fields; ++field) {
        const FieldTerms* own = table_.of_field + field;
        Numbers sums{};
        int first = warp::load(own->starts.items);
        SPTC_NO_UNROLL
        for (int group = 0; group < FieldTerms::groups; ++group) {
          const int end = warp::load(own->starts.items + group + 1);
          if (first == end) continue;
          if (group == FieldTerms::by_point || is_cut) {
            add_varying(sums, first, end, group == FieldTerms::by_point);
          } else {
            add_uniform(sums, first, end);
          }
          if (group == FieldTerms::scaled) {
            const Numbers factors = read(values() + own->factors + place_[1], kernel_.plane_);
            SPTC_UNROLL
            for (int i = 0; i < Points; ++i) sums[i] *= factors[i];
          }
          first = end;
        }
        dot += store(sums, place_[1] * table_.fields + field);
      }
      return dot;
    }

   private:
    using Numbers = Array<T, Points>;
    /// The terms whose loads are in flight together.
    static constexpr int batch = Points == 1 ? 4 : 2;

    /// Where one term's values begin, and its operands; those are null if it leads off the grid.
    struct Operands {
      const T* values;
      const T* x;
    };

    SPTC_WARP const T* values() const { return static_cast<const T*>(table_.values); }
    SPTC_WARP const T* x() const { return static_cast<const T*>(sweep_.x.inside); }

    /// What the i-th point adds to the number of the first one's block.
    SPTC_WARP std::int64_t block_beyond(int i) const {
      const bool is_flat = kernel_.axis_ == 1;
      const std::int64_t* along = is_flat ? table_.block[1] : table_.block[2];
      if (i == 0 || along == nullptr) return 0;
      along += is_flat ? p_[1] : p_[2];
      return warp::load(along + i) - warp::load(along);
    }

    static SPTC_WARP Numbers read(const T* first, int step) {
      Numbers numbers;
      SPTC_UNROLL
      for (int i = 0; i < Points; ++i) numbers[i] = warp::load(first + i * step);
      return numbers;
    }

    SPTC_WARP Operands operands_of(int t, int end) const {
      if (t >= end) return {};
      const stencil::RowTerm* term = table_.terms + t;
      const auto near = warp::load(reinterpret_cast<const Array<std::int64_t, 2>*>(term));
      if (is_inside_) return {values() + near[0], x() + place_[1] * table_.fields + near[1]};
      const auto far = warp::load(reinterpret_cast<const Array<int, 4>*>(&term->offset));
      const stencil::Point q = sweep_.neighbour(p_, {far[0], far[1], far[2]});
      if (!table_.box.contains(q)) return {};
      return {values() + near[0], x() + table_.box.index(q) * table_.fields + far[3]};
    }

    SPTC_WARP void add_uniform(Numbers& sums, int first, int end) const {
      for (int t = first; t < end; t += batch) {
        Array<Operands, batch> terms;
        Array<T, batch> weights{};
        Array<Numbers, batch> operands{};
        SPTC_UNROLL
        for (int k = 0; k < batch; ++k) terms[k] = operands_of(t + k, end);
        SPTC_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (terms[k].x == nullptr) continue;
          weights[k] = warp::load(terms[k].values + place_[0]);
          operands[k] = read(terms[k].x, step_);
        }
        SPTC_UNROLL
        for (int k = 0; k < batch; ++k) {
          SPTC_UNROLL
          for (int i = 0; i < Points; ++i) sums[i] += weights[k] * operands[k][i];
        }
      }
    }

    SPTC_WARP void add_varying(Numbers& sums, int first, int end, bool by_point) const {
      constexpr int count = divide_up(batch, 2);
      Array<int, Points> beyond;
      SPTC_UNROLL
      for (int i = 0; i < Points; ++i)
        beyond[i] = by_point ? i * kernel_.plane_ : static_cast<int>(block_beyond(i));
      const std::int64_t place = by_point ? place_[1] : place_[0];
      for (int t = first; t < end; t += count) {
        Array<Operands, count> terms;
        Array<Numbers, count> weights{};
        Array<Numbers, count> operands{};
        SPTC_UNROLL
        for (int k = 0; k < count; ++k) terms[k] = operands_of(t + k, end);
        SPTC_UNROLL
        for (int k = 0; k < count; ++k) {
          if (terms[k].x == nullptr) continue;
          SPTC_UNROLL
          for (int i = 0; i < Points; ++i)
            weights[k][i] = warp::load(terms[k].values + place + beyond[i]);
          operands[k] = read(terms[k].x, step_);
        }
        SPTC_UNROLL
        for (int k = 0; k < count; ++k) {
          SPTC_UNROLL
          for (int i = 0; i < Points; ++i) sums[i] += weights[k][i] * operands[k][i];
        }
      }
    }

    SPTC_WARP double store(Numbers& sums, std::int64_t row) const {
      SPTC_UNROLL
      for (int i = 0; i < Points; ++i) sums[i] *= static_cast<T>(sweep_.alpha);
      if (sweep_.beta != 0) {
        const T* addend = static_cast<const T*>(sweep_.addend.inside) + row;
        SPTC_UNROLL
        for (int i = 0; i < Points; ++i) sums[i] += static_cast<T>(sweep_.beta) * addend[i * step_];
      }
      T* y = static_cast<T*>(sweep_.y) + row;
      SPTC_UNROLL
      for (int i = 0; i < Points; ++i) y[i * step_] = sums[i];
      double dot = 0;
      if (kernel_.dot_parts_ == nullptr) return dot;
      const Numbers own = read(x() + row, step_);
      SPTC_UNROLL
      for (int i = 0; i < Points; ++i) dot += double{own[i]} * sums[i];
      return dot;
    }

    const ColumnKernel& kernel_;
    const stencil::RowSweep& sweep_;
    const stencil::RowTable& table_;
    stencil::Point p_;  ///< the first
    Array<std::int64_t, 2> place_;
    int step_;  ///< between its points, in a vector
    bool is_inside_;
  };

  stencil::RowSweep sweep_;
  double* dot_parts_;
  int axis_;       ///< of the columns
  int plane_ = 0;  ///< the points of the table's box in a plane across that
  /// A slab is one plane, or else it is tall. The tall ones lie together.
  int first_tall_ = 0;
  int tall_slabs_ = 0;
  std::uint32_t width_;
  std::uint32_t section_;  ///< the columns of a slab
  std::uint32_t columns_;
};

}  // namespace sptc::detail::SPTC_BACKEND
