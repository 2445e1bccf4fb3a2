// The product with a box of rows of a 2-D grid that needs no ghosts, on a GPU, if only terms at the
// centre have a value for each point.
//
// A thread block copies its tile of x to shared memory, field by field and with a margin, in which
// sides and periodic ends are dealt with. Each thread then makes a column of the tile.
#pragma once

#include <sptc/stencil/matrix/dot_part.hpp>
#include <sptc/stencil/matrix/rows.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// A column has `Height` points.
template <class T, int Height>
class TileKernel {
 public:
  static constexpr int threads = 256;
  static constexpr int blocks = Height > 4 ? 3 : 4;

  static bool serves(const stencil::RowSweep& sweep) {
    const stencil::RowTable& table = sweep.table;
    const grid::Cuboid& box = sweep.points.outer;
    return table.box.extent(2) == 1 && box.extent(0) >= width && box.extent(1) >= height &&
           !table.varies_off_centre && table.term_count <= threads &&
           width + 2 * table.radius[0] <= pitch &&
           TileKernel(sweep, nullptr).shared_bytes() <= most_shared_bytes;
  }

  /// As `ColumnKernel::launch`.
  static std::int64_t launch(void* stream, const stencil::RowSweep& sweep, double* dot_parts) {
    const TileKernel kernel(sweep, dot_parts);
    const std::uint32_t count = kernel.across_ * divide_up(sweep.points.outer.extent(1), +height);
    warp::resident_blocks<TileKernel>(kernel.shared_bytes());
    warp::launch_blocks(stream, count, kernel.shared_bytes(), kernel);
    return dot_parts != nullptr ? count : 0;
  }

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    const grid::Cuboid& box = sweep_.points.outer;
    const stencil::RowTable& table = sweep_.table;
    double* of_warps = static_cast<double*>(shared);
    Term* terms = reinterpret_cast<Term*>(of_warps + warps);
    T* patch = reinterpret_cast<T*>(terms + table.term_count);
    const stencil::Point corner{box.begin[0] + static_cast<int>(block % across_) * width,
                                box.begin[1] + static_cast<int>(block / across_) * height, 0};
    copy_patch(corner, patch);
    const std::int64_t place = table.places_of(corner)[0];
    const bool is_cut =
        place != table.places_of({smaller(corner[0] + width, box.end[0]) - 1,
                                  smaller(corner[1] + height, box.end[1]) - 1, 0})[0];
    if (warp::thread() < table.term_count) {
      const stencil::RowTerm term = table.terms[warp::thread()];
      terms[warp::thread()] = {values()[term.values + place],
                               term.offset[0] + term.offset[1] * pitch + term.from * plane_};
    }
    warp::await_copies<0>();
    warp::sync_block();

    const int x = warp::thread() % width;
    const int y = warp::thread() / width * Height;
    const stencil::Point p = grid::shifted(corner, {x, y, 0});
    const Column column{*this, terms, patch + x + table.radius[0] + (y + table.radius[1]) * pitch,
                        p, box.end[1] - p[1]};
    double dot = 0;
    for (int field = 0; field < table.fields && box.contains(p); ++field)
      dot += column.make(field, is_cut);
    if (dot_parts_ != nullptr) leave_dot_part<threads>(dot, of_warps, dot_parts_ + block);
  }

 private:
  static constexpr int warps = threads / mma::warp_size;
  static constexpr int width = 64;
  static constexpr int height = threads / width * Height;
  static constexpr int pitch = width + 16;
  /// What every GPU from sm_80 on allows a block.
  static constexpr int most_shared_bytes = 99 * 1024;
  using FieldTerms = stencil::FieldTerms;
  using Numbers = Array<T, Height>;

  struct alignas(16) Term {
    T weight;  ///< in the block of the tile's corner
    int distance;
  };

  /// Half a warp writes to two fields at once, which are 8 numbers apart in the banks.
  TileKernel(const stencil::RowSweep& sweep, double* dot_parts)
      : sweep_(sweep),
        dot_parts_(dot_parts),
        across_(divide_up(sweep.points.outer.extent(0), +width)),
        plane_((height + 2 * sweep.table.radius[1]) * pitch + 8) {}

  int shared_bytes() const {
    return static_cast<int>(warps * sizeof(double) + sweep_.table.term_count * sizeof(Term) +
                            sizeof(T) * plane_ * sweep_.table.fields);
  }

  SPTC_WARP const T* values() const { return static_cast<const T*>(sweep_.table.values); }

  /// A warp takes whole rows, and its lanes lie side by side in the order of x.
  SPTC_WARP void copy_patch(const stencil::Point& corner, T* patch) const {
    const stencil::RowTable& table = sweep_.table;
    const stencil::Point first = grid::shifted(corner, table.radius, -1);
    const auto fields = static_cast<unsigned>(table.fields);
    const int lines = height + 2 * table.radius[1];
    const unsigned length = (width + 2 * table.radius[0]) * fields;
    for (unsigned k = warp::lane(); k < length; k += mma::warp_size) {
      const auto x = static_cast<int>(k / fields);
      const auto field = static_cast<int>(k - x * fields);
      for (int y = warp::thread() / mma::warp_size; y < lines; y += warps) {
        const stencil::Point q = sweep_.neighbour(first, {x, y, 0});
        T* to = patch + field * plane_ + y * pitch + x;
        if (table.box.contains({q[0], q[1], 0})) {
          const std::int64_t point = q[0] + std::int64_t{q[1]} * table.box.end[0];
          warp::copy_async<sizeof(T)>(
              to, static_cast<const T*>(sweep_.x.inside) + point * fields + field);
        } else {
          *to = 0;
        }
      }
    }
    warp::commit_copies();
  }

  struct Column {
    const TileKernel& kernel;
    const Term* terms;
    const T* x;        ///< at its first point, in the patch
    stencil::Point p;  ///< the first
    int count;         ///< of its points that are in the box, if fewer than all

    /// Returns its share of x . y.
    SPTC_WARP double make(int field, bool is_cut) const {
      const stencil::RowTable& table = kernel.sweep_.table;
      const FieldTerms own = table.of_field[field];
      const std::int64_t point = p[0] + std::int64_t{p[1]} * table.box.end[0];
      Numbers sums{};
      if (own.has_factors()) {
        const Numbers factors = read(kernel.values() + own.factors + point, table.box.end[0]);
        add_by_block(sums, own, FieldTerms::scaled, is_cut);
        SPTC_UNROLL
        for (int i = 0; i < Height; ++i) sums[i] *= factors[i];
      }
      add_by_block(sums, own, FieldTerms::by_block, is_cut);
      for (int t = own.starts[FieldTerms::by_point]; t < own.starts[FieldTerms::groups]; ++t)
        add(sums, t, read(kernel.values() + table.terms[t].values + point, table.box.end[0]));
      return store(sums, point * table.fields + field, x + field * kernel.plane_);
    }

    SPTC_WARP Numbers read(const T* first, std::int64_t step) const {
      Numbers numbers;
      SPTC_UNROLL
      for (int i = 0; i < Height; ++i) numbers[i] = i < count ? first[i * step] : 0;
      return numbers;
    }

    SPTC_WARP void add(Numbers& sums, int t, const Numbers& weights) const {
      const T* operands = x + terms[t].distance;
      SPTC_UNROLL
      for (int i = 0; i < Height; ++i) sums[i] += weights[i] * operands[i * pitch];
    }

    SPTC_WARP void add_by_block(Numbers& sums, const FieldTerms& own, int group,
                                bool is_tile_cut) const {
      const int first = own.starts[group];
      const int end = own.starts[group + 1];
      const bool is_cut = is_tile_cut && (group != FieldTerms::scaled || own.has_cut_stencil);
      const stencil::RowTable& table = kernel.sweep_.table;
      Numbers weights;
      for (int t = first; t < end && !is_cut; ++t) {
        SPTC_UNROLL
        for (int i = 0; i < Height; ++i) weights[i] = terms[t].weight;
        add(sums, t, weights);
      }
      if (!is_cut || first == end) return;
      Array<int, Height> places;
      SPTC_UNROLL
      for (int i = 0; i < Height; ++i)
        places[i] = static_cast<int>(table.places_of({p[0], p[1] + smaller(i, count - 1), 0})[0]);
      SPTC_NO_UNROLL
      for (int t = first; t < end; ++t) {
        const T* of_blocks = kernel.values() + table.terms[t].values;
        SPTC_UNROLL
        for (int i = 0; i < Height; ++i) weights[i] = of_blocks[places[i]];
        add(sums, t, weights);
      }
    }

    SPTC_WARP double store(Numbers& sums, std::int64_t row, const T* centre) const {
      const stencil::RowSweep& sweep = kernel.sweep_;
      const std::int64_t step = std::int64_t{sweep.table.box.end[0]} * sweep.table.fields;
      const Numbers addend = sweep.beta != 0
                                 ? read(static_cast<const T*>(sweep.addend.inside) + row, step)
                                 : Numbers{};
      double dot = 0;
      SPTC_UNROLL
      for (int i = 0; i < Height; ++i) {
        if (i >= count) break;
        const T result =
            static_cast<T>(sweep.alpha) * sums[i] + static_cast<T>(sweep.beta) * addend[i];
        static_cast<T*>(sweep.y)[row + i * step] = result;
        if (kernel.dot_parts_ != nullptr) dot += double{centre[i * pitch]} * result;
      }
      return dot;
    }
  };

  stencil::RowSweep sweep_;
  double* dot_parts_;
  std::uint32_t across_;  ///< the tiles in a row
  int plane_;             ///< the numbers of one field in the patch
};

}  // namespace sptc::detail::SPTC_BACKEND
