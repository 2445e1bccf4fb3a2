// Brings planes of a tile into shared memory, with the boundaries applied.
#pragma once

#include <sptc/mma/block.hpp>
#include <sptc/stencil/march/tiling.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class T, int Threads, int Stages>
class Fetcher {
 public:
  SPTC_WARP Fetcher(const stencil::Sweep& sweep, const stencil::Tile& tile,
                    const stencil::Tiling& tiling, const stencil::BlockRange& range)
      : sweep_(sweep),
        tile_(tile),
        tiling_(tiling),
        first_{range.x - tile.halo_x, range.y - tile.halo_y, range.z - tiling.lead} {}

  /// Starts to fetch `count` planes, of which the first is number `plane` of the block's march.
  SPTC_WARP void fetch(T* stage, int plane, int count) {
    // A stage that is used for the first time has yet to get its zeros.
    const bool fresh = plane < Stages * tile_.planes;
    const stencil::Point corner{first_[0] + plane * tiling_.x_step, first_[1],
                                first_[2] + plane * tiling_.z_step};
    const int rows = count * tile_.rows.value();
    const int width = (count - 1) * tiling_.x_step + tile_.pitch;
    const bool inner = tiling_.plain[0].contains(corner[0], width);
    const bool steady =
        (tiling_.aligned_inputs || has_single_copies) &&
        (tiling_.x_step != 0 ? inner
                             : tiling_.plain[2].contains(corner[2], count) &&
                                   (!fresh || tiling_.near.contains(corner[0], width)));
    stencil::Range plain{0, steady ? rows : 0};
    if (steady) {
      if (tile_.rows.value() > 1) {
        plain.begin = larger(tiling_.plain[1].begin - corner[1], 0);
        plain.end = smaller(tiling_.plain[1].end - corner[1], rows);
      }
      if (tiling_.aligned_inputs) {
        copy_rows<chunk>(stage, corner, plain, tiling_.plain[0]);
      } else if constexpr (has_single_copies) {
        copy_rows<1>(stage, corner, plain, tiling_.in_place);
      }
    }
    if (plain.end - plain.begin < rows) fetch_other_rows(stage, corner, rows, plain);
    steady_fetches_ = steady ? steady_fetches_ + 1 : 0;
    if (inner || (tiling_.constant_fringes && steady_fetches_ > Stages)) return;
    const int last_side = corner[0] + width > tiling_.plain[0].end ? 1 : 0;
    SPTC_NO_UNROLL
    for (int side = corner[0] < tiling_.plain[0].begin ? 0 : 1; side <= last_side; ++side) {
      fetch_fringe(stage, corner, rows, side);
    }
  }

 private:
  static constexpr int chunk = stencil::chunk_bytes / sizeof(T);
  static constexpr bool has_single_copies = sizeof(T) >= 4;
  using Chunk = Array<T, chunk>;

  SPTC_WARP stencil::Point start_of(const stencil::Point& corner, int row) const {
    const int plane = tile_.rows.into(row);
    return {corner[0] + plane * tiling_.x_step, corner[1] + row - plane * tile_.rows.value(),
            corner[2] + plane * tiling_.z_step};
  }

  static SPTC_WARP T narrow(double value) { return static_cast<stencil::Real<T>>(value); }

  static SPTC_WARP void fill(T* to, T value) {
    Chunk values;
    SPTC_UNROLL
    for (int i = 0; i < chunk; ++i) values[i] = value;
    warp::write(to, values);
  }

  /// The usual case, in few instructions: a thread keeps to one column of pieces, which are whole
  /// chunks or, if the rows are not aligned, single values.
  template <int Piece>
  SPTC_WARP void copy_rows(T* stage, const stencil::Point& corner, stencil::Range rows,
                           stencil::Range along) const {
    constexpr int bytes = Piece * sizeof(T);
    constexpr int pieces = chunk / Piece;
    const T* first = static_cast<const T*>(sweep_.x.origin) + corner[0] +
                     corner[1] * sweep_.x.stride[1] + corner[2] * sweep_.x.stride[2];
    const int all_rows = tile_.planes * tile_.rows.value();
    const int columns = tile_.inner_chunks.value() * pieces;
    const int rows_at_once = larger(tile_.inner_chunks.into(Threads / pieces), 1);
    const int first_row = columns >= Threads ? 0 : tile_.inner_chunks.into(warp::thread() / pieces);
    for (int c = 0; c < columns; c += Threads) {
      const int x = tile_.halo_x + (c + (warp::thread() & (columns - 1))) * Piece;
      if (!along.contains(corner[0] + x)) continue;
      const T* from = first + first_row * tiling_.row_stride + x;
      for (int r = 0; r < all_rows; r += rows_at_once, from += rows_at_once * tiling_.row_stride) {
        if (!rows.contains(first_row + r)) continue;
        warp::copy_async<bytes>(stage + (first_row + r) * tile_.pitch + x, from);
      }
    }
    const int halo = tile_.halo_chunks.value() * pieces;
    for (int c = 0; c < all_rows * halo; c += Threads) {
      const int row = tile_.halo_chunks.into((c + warp::thread()) / pieces);
      int x = (c + warp::thread() - row * halo) * Piece;
      if (x >= tile_.halo_x) x += tile_.width;
      if (rows.contains(row) && along.contains(corner[0] + x))
        warp::copy_async<bytes>(stage + row * tile_.pitch + x,
                                first + row * tiling_.row_stride + x);
    }
  }

  SPTC_WARP void fetch_other_rows(T* stage, const stencil::Point& corner, int rows,
                                  stencil::Range done) const {
    const int chunks = tile_.chunks.value();
    const int skipped = done.end - done.begin;
    SPTC_NO_UNROLL
    for (int c = warp::thread(); c < (rows - skipped) * chunks; c += Threads) {
      int row = tile_.chunks.into(c);
      const int x = (c - row * chunks) * chunk;
      if (row >= done.begin) row += skipped;
      stencil::Point at = start_of(corner, row);
      at[0] += x;
      fetch_chunk(stage + row * tile_.pitch + x, at);
    }
  }

  SPTC_WARP void fetch_chunk(T* to, const stencil::Point& at) const {
    if (!tiling_.plain[0].contains(at[0])) {
      if (!tiling_.near.contains(at[0])) fill(to, narrow(0));
      return;
    }
    std::int64_t row = at[1] * sweep_.x.stride[1] + at[2] * sweep_.x.stride[2];
    if (!sweep_.axis[1].contains(at[1]) || !sweep_.axis[2].contains(at[2])) {
      const auto lookup = stencil::Lookup().along(sweep_, 2, at[2]).along(sweep_, 1, at[1]);
      if (!lookup.stored(sweep_)) return fill(to, narrow(lookup.constant()));
      row = lookup.offset();
    }
    copy_chunk(to, static_cast<const T*>(sweep_.x.origin) + row + at[0]);
  }

  static SPTC_WARP void copy_chunk(T* to, const T* from) {
    constexpr int piece = larger<int>(sizeof(T), 4);
    const auto address = reinterpret_cast<std::uintptr_t>(from);
    if (address % stencil::chunk_bytes == 0) {
      warp::copy_async<stencil::chunk_bytes>(to, from);
    } else if (sizeof(T) == piece || address % piece == 0) {
      SPTC_UNROLL
      for (int i = 0; i < chunk; i += piece / sizeof(T)) warp::copy_async<piece>(to + i, from + i);
    } else {
      Chunk values;
      SPTC_UNROLL
      for (int i = 0; i < chunk; ++i) values[i] = from[i];
      warp::write(to, values);
    }
  }

  SPTC_WARP void fetch_fringe(T* stage, const stencil::Point& corner, int rows, int side) const {
    const int begin = side == 0 ? tiling_.near.begin : tiling_.plain[0].end;
    const int end = side == 0 ? tiling_.plain[0].begin : tiling_.near.end;
    SPTC_NO_UNROLL
    for (int i = warp::thread(); i < rows << tiling_.fringe_bits; i += Threads) {
      const int row = i >> tiling_.fringe_bits;
      const int x = begin + i - (row << tiling_.fringe_bits);
      const stencil::Point start = start_of(corner, row);
      if (x >= end || x < start[0] || x - start[0] >= tile_.pitch) continue;
      T* to = stage + row * tile_.pitch + (x - start[0]);
      const stencil::Lookup lookup = stencil::look_up(sweep_, x, start[1], start[2]);
      if (!lookup.stored(sweep_)) {
        *to = narrow(lookup.constant());
        continue;
      }
      const T* from = static_cast<const T*>(sweep_.x.origin) + lookup.offset();
      if constexpr (sizeof(T) >= 4) {
        warp::copy_async<sizeof(T)>(to, from);
      } else {
        *to = *from;
      }
    }
  }

  const stencil::Sweep& sweep_;
  const stencil::Tile& tile_;
  const stencil::Tiling& tiling_;
  stencil::Point first_;
  int steady_fetches_ =
      0;  ///< in a row; once they have been round the ring, constants are in place
};

}  // namespace sptc::detail::SPTC_BACKEND
