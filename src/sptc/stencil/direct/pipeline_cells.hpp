// One thread's part of the tile of a pipelined kernel: where its data is, and what the sides make
// of it. A warp spans the tile's width, and has a few of its rows.
#pragma once

#include <sptc/stencil/direct/pipeline.hpp>
#include <sptc/stencil/march/store.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// How the blocks share out the box. Each marches over a tile of axes 0 and 1.
struct PipelineTiling {
  bool aligned = false;  ///< whether all grids allow accesses as wide as a run
  int shift = 0;         ///< the first tile's results start this far before the box
  int tiles_x = 0;
  int tiles_y = 0;
  int planes_per_block = 0;
};

template <class T, int Steps>
class PipelineCells {
 public:
  static constexpr int rows = 4;
  static constexpr int warps = stencil::Pipeline::tile_rows / rows;
  static constexpr int run = stencil::Pipeline::tile_row_bytes / mma::warp_size / sizeof(T);
  static constexpr int halo_x = divide_up(Steps, run) * run;
  /// Of a tile's results.
  static constexpr int width = run * mma::warp_size - 2 * halo_x;
  static constexpr int height = stencil::Pipeline::tile_rows - 2 * Steps;
  using Run = Array<T, run>;
  using Plane = Array<Run, rows>;

  SPTC_WARP PipelineCells(const stencil::Sweep& sweep, const PipelineTiling& tiling,
                          std::uint32_t block, int warp_number)
      : sweep_(sweep),
        open_planes_{mask_of(2, -1) != 0 ? INT32_MIN : 0,
                     mask_of(2, sweep.axis[2].extent) != 0 ? INT32_MAX : sweep.axis[2].extent} {
    const int across = warp::lane() * run - halo_x;
    const int down = warp_number * rows - Steps;
    x_ = static_cast<int>(block % tiling.tiles_x) * width - tiling.shift + across;
    y_ = static_cast<int>(block / tiling.tiles_x % tiling.tiles_y) * height + down;
    const int spare = -tiling.shift & (run - 1);
    bool whole = tiling.aligned;
    SPTC_UNROLL
    for (int i = 0; i < run; ++i) {
      column_[i] = source_of(0, x_ + i, smaller(spare + i, sweep.axis[0].extent - 1));
      column_mask_[i] = mask_of(0, x_ + i);
      whole &= column_[i] == column_[0] + i && ((column_[0] + tiling.shift) & (run - 1)) == 0 &&
               sweep.axis[0].contains(x_ + i) == sweep.axis[0].contains(x_);
    }
    whole_ = warp::ballot(!whole) == 0;
    SPTC_UNROLL
    for (int r = 0; r < rows; ++r) {
      row_[r] = Steps + source_of(1, y_ + r, 0);
      row_mask_[r] = mask_of(1, y_ + r);
    }
    for_cells([&](int r, int i) {
      if (across >= 0 && across < width && down + r >= 0 && down + r < height &&
          sweep.axis[0].contains(x_ + i) && sweep.axis[1].contains(y_ + r))
        results_ |= 1U << (r * run + i);
    });
    // The lanes take turns at the rows, so that one request of each covers them all.
    asked_row_ = Steps + source_of(1, y_ + warp::lane() % rows, 0);
  }

  template <class Body>
  static SPTC_WARP void for_cells(const Body& body) {
    SPTC_UNROLL
    for (int e = 0; e < rows * run; ++e) body(e / run, e % run);
  }

  /// Of the first cell.
  SPTC_WARP int x() const { return x_; }
  SPTC_WARP int y() const { return y_; }

  /// Where the data of an index is. Cells that no result depends on take that of the `spare`.
  SPTC_WARP int source_of(int a, int i, int spare) const {
    const stencil::Axis& axis = sweep_.axis[a];
    if (__builtin_expect(axis.contains(i), 1)) return i;
    if (i < -Steps || i - axis.extent >= Steps || mask_of(a, i) == 0) return spare;
    if (axis.side[0].rule != Boundary::periodic) return i;
    SPTC_NO_UNROLL
    while (!axis.contains(i)) i += i < 0 ? axis.extent : -axis.extent;
    return i;
  }

  SPTC_WARP Plane read(const stencil::Grid& grid, int plane) const {
    Plane values;
    if (whole_) {
      const Column column(grid, column_[0], plane);
      SPTC_UNROLL
      for (int r = 0; r < rows; ++r) values[r] = warp::read<Run>(column.at(row_[r]));
    } else {
      SPTC_UNROLL
      for (int i = 0; i < run; ++i) {
        const Column column(grid, column_[i], plane);
        SPTC_UNROLL
        for (int r = 0; r < rows; ++r) values[r][i] = *column.at(row_[r]);
      }
    }
    return values;
  }

  SPTC_WARP void prefetch(const stencil::Grid& grid, int plane) const {
    if (sweep_.axis[2].contains(plane))
      warp::prefetch(Column(grid, column_[0], plane).at(asked_row_));
  }

  /// Makes the cells beyond closed sides zero, whatever they held.
  SPTC_WARP Plane clipped(Plane values, int z) const {
    const std::uint32_t plane_mask =
        warp::select(z >= open_planes_.begin && z < open_planes_.end, ~0U, 0U);
    for_cells([&](int r, int i) {
      auto words = bit_cast<Array<std::uint32_t, sizeof(T) / 4>>(values[r][i]);
      SPTC_UNROLL
      for (std::uint32_t& word : words.items) word &= column_mask_[i] & (row_mask_[r] & plane_mask);
      values[r][i] = bit_cast<T>(words);
    });
    return values;
  }

  SPTC_WARP void add_to_results(Plane& values, const stencil::Addend& addend, int z) const {
    const Column column(addend.grid, x_, z);
    Plane old{};
    for_cells([&](int r, int i) {
      if (is_result(r, i)) old[r][i] = column.at(row_[r])[i];
    });
    for_cells([&](int r, int i) { values[r][i] += static_cast<T>(addend.scale) * old[r][i]; });
  }

  SPTC_WARP void write_results(const Plane& values, int z) const {
    const Column column(sweep_.y, x_, z);
    if (whole_) {
      SPTC_UNROLL
      for (int r = 0; r < rows; ++r) {
        if (is_result(r, 0)) warp::write(column.at(row_[r]), values[r]);
      }
    } else {
      for_cells([&](int r, int i) {
        if (is_result(r, i)) column.at(row_[r])[i] = values[r][i];
      });
    }
  }

 private:
  /// All ones, unless the index is beyond a side that is not open.
  SPTC_WARP std::uint32_t mask_of(int a, int i) const {
    const stencil::Axis& axis = sweep_.axis[a];
    const bool low = stencil::is_open(axis.side[0]);
    const bool high = stencil::is_open(axis.side[1]);
    return (i >= 0 || low) && (i < axis.extent || high) ? ~0U : 0U;
  }

  SPTC_WARP bool is_result(int r, int i) const { return (results_ >> (r * run + i) & 1U) != 0; }

  /// Rows are less than 2^32 bytes apart, so that each one's address takes one instruction.
  class Column {
   public:
    SPTC_WARP Column(const stencil::Grid& grid, int x, int z)
        : first_(static_cast<T*>(grid.origin) + x - Steps * grid.stride[1] + z * grid.stride[2]),
          pitch_(static_cast<std::uint32_t>(grid.stride[1] * sizeof(T))) {}

    /// `row` counts from the first ghost.
    SPTC_WARP T* at(std::uint32_t row) const {
      return reinterpret_cast<T*>(reinterpret_cast<char*>(first_) + std::uint64_t{row} * pitch_);
    }

   private:
    T* first_;
    std::uint32_t pitch_;
  };

  const stencil::Sweep& sweep_;
  stencil::Range open_planes_;  ///< those that are not beyond a closed side
  int x_;
  int y_;
  Array<int, run> column_;  ///< where the cells' data is
  Array<int, rows> row_;
  Array<std::uint32_t, run> column_mask_;
  Array<std::uint32_t, rows> row_mask_;
  int asked_row_;
  bool whole_;            ///< whether each of the warp's runs is one aligned access
  unsigned results_ = 0;  ///< a bit for each cell that the thread stores
};

}  // namespace sptc::detail::SPTC_BACKEND
