// Completes and stores the results of the kernel for rows that are not aligned.
#pragma once

#include <algorithm>

#include <sptc/stencil/direct/whole_step.hpp>
#include <sptc/stencil/march/skewed_ring.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// Where a warp's results lie as it marches: `Rows` rows, in each of which a lane has `Run` that
/// are 32 apart. During the lead they belong to another block.
template <class T, int Run, int Rows>
class SpreadResults {
 public:
  /// (x, y) is the warp's first result in the tile.
  SPTC_WARP SpreadResults(const stencil::Sweep& sweep, const stencil::Tiling& tiling,
                          const stencil::BlockRange& range, int x, int y)
      : sweep_(sweep),
        first_{range.x + x, range.y + y, range.z},
        planes_(held(columns(0) > 0 ? range.planes : 0)),
        plane_(-2 * tiling.lead),
        next_(static_cast<T*>(sweep.y.origin) + offset_in(sweep.y)) {
    unsigned inside = 0;
    for_cells<Run, Rows>([&](int r, int i) {
      if (warp::lane() + i * mma::warp_size < columns(r)) inside |= 1U << (r * Run + i);
    });
    inside_ = held(inside);
  }

  SPTC_WARP bool is_own(int ahead = 0) const {
    return static_cast<unsigned>(plane_ + ahead) < static_cast<unsigned>(planes_);
  }
  /// Those of the warp's results in a row that are in the box.
  SPTC_WARP int columns(int r) const {
    const int room = larger(sweep_.axis[0].extent - first_[0], 0);
    return first_[1] + r < sweep_.axis[1].extent ? smaller(room, mma::warp_size * Run) : 0;
  }

  /// Of the lane's first result.
  SPTC_WARP std::int64_t offset_in(const stencil::Grid& grid) const {
    return first_[0] + warp::lane() + first_[1] * grid.stride[1] +
           (first_[2] + plane_) * grid.stride[2];
  }
  SPTC_WARP T* in_y(int r) const { return next_ + r * sweep_.y.stride[1]; }

  /// Calls `body(row, i, columns since the first)` for each of the lane's results that is in the
  /// box.
  template <class Body>
  SPTC_WARP void for_inside(const Body& body) const {
    for_cells<Run, Rows>([&](int r, int i) {
      if ((inside_ >> (r * Run + i) & 1U) != 0) body(r, i, i * mma::warp_size);
    });
  }

  template <class Values>
  SPTC_WARP void write(const Values& values) const {
    Array<T*, Rows> to;
    SPTC_UNROLL
    for (int r = 0; r < Rows; ++r) to[r] = in_y(r);
    for_inside([&](int r, int i, int x) { to[r][x] = values[r][i]; });
  }

  SPTC_WARP void advance() {
    ++plane_;
    next_ += sweep_.y.stride[2];
  }

 private:
  const stencil::Sweep& sweep_;
  stencil::Point first_;
  int planes_;
  int plane_;
  T* next_;
  unsigned inside_;  ///< a bit for each result
};

template <class T, int Run, int Rows>
class SkewedStorer {
 public:
  using Real = stencil::Real<T>;
  using Results = Array<Array<Real, Run>, Rows>;

  SPTC_WARP SkewedStorer(const stencil::Sweep& sweep, bool has_factors,
                         const SpreadResults<T, Run, Rows>& places)
      : sweep_(sweep), places_(places), has_factors_(has_factors) {}

  /// Takes the sums, times alpha, that the march's next plane completes.
  SPTC_WARP void store(const Array<Results, 1>& sums) {
    Results results = sums[0];
    if (__builtin_expect(has_factors_ || sweep_.addends > 0, 0)) {
      if (places_.is_own(ahead)) prefetch();
      if (places_.is_own()) complete(results);
    }
    if (places_.is_own()) places_.write(results);
    places_.advance();
  }

 private:
  static constexpr int ahead = 2;

  SPTC_WARP const T* first_in(const stencil::Grid& grid) const {
    return static_cast<const T*>(grid.origin) + places_.offset_in(grid);
  }

  SPTC_WARP void prefetch() const {
    // The lanes share out the rows, from end to end.
    constexpr int lanes = mma::warp_size / Rows;
    const int r = warp::lane() / lanes;
    const int x = warp::lane() % lanes * (places_.columns(r) - 1) / (lanes - 1) - warp::lane();
    sweep_.for_pointwise_grids([&](const stencil::Grid& grid) {
      if (places_.columns(r) > 0)
        warp::prefetch(first_in(grid) + x + r * grid.stride[1] + ahead * grid.stride[2]);
    });
  }

  SPTC_WARP Results read(const stencil::Grid& grid) const {
    const T* first = first_in(grid);
    Array<Array<T, Run>, Rows> stored{};
    places_.for_inside([&](int r, int i, int x) { stored[r][i] = first[r * grid.stride[1] + x]; });
    Results values;
    for_cells<Run, Rows>([&](int r, int i) { values[r][i] = stored[r][i]; });
    return values;
  }

  SPTC_WARP void complete(Results& results) const {
    if (has_factors_) {
      // A row at a time, to spare registers.
      SPTC_UNROLL
      for (int r = 0; r < Rows; ++r)
        sweep_.complete(results[r], [&](const stencil::Grid& grid) { return read(grid)[r]; });
      return;
    }
    SPTC_NO_UNROLL
    for (int a = 0; a < sweep_.addends; ++a) {
      const auto scale = static_cast<Real>(sweep_.addend[a].scale);
      const Results values = read(sweep_.addend[a].grid);
      for_cells<Run, Rows>([&](int r, int i) { results[r][i] += scale * values[r][i]; });
    }
  }

  const stencil::Sweep& sweep_;
  SpreadResults<T, Run, Rows> places_;
  bool has_factors_;
};

/// As a FactorStorer, but a warp shares each row of a grid. That lies in shared memory with its
/// skew, and travels in chunks but for the points at its ends.
template <class T, int Threads, int Run, int Rows>
class SkewedFactorStorer {
  static constexpr int size = sizeof(T);
  static constexpr int row_bytes = mma::warp_size * Run * size + stencil::sector_bytes;
  static_assert(Run * sizeof(T) == stencil::chunk_bytes);

 public:
  using Values = Array<Array<T, Run>, Rows>;
  static constexpr int stream_bytes = Threads / mma::warp_size * Rows * row_bytes;

  /// All the grids must have y's skews.
  static bool serves(const stencil::Sweep& sweep, const WholeStep<T>& step) {
    const auto skew = [](const void* origin) {
      return reinterpret_cast<std::uintptr_t>(origin) % stencil::chunk_bytes;
    };
    return std::all_of(step.in_order.items, step.in_order.items + step.count,
                       [&](const T* origin) { return skew(origin) == skew(sweep.y.origin); });
  }

  SPTC_WARP SkewedFactorStorer(const stencil::Sweep& sweep, const WholeStep<T>& step,
                               const SpreadResults<T, Run, Rows>& places, void* shared)
      : sweep_(sweep),
        step_(step),
        places_(places),
        shared_(static_cast<char*>(shared)),
        first_row_(held(warp::thread() / mma::warp_size * Rows * row_bytes)) {
    SPTC_UNROLL
    for (int r = 0; r < Rows; ++r) columns_[r] = held(places.columns(r));
  }

  SPTC_WARP void store(const Values& sums, const Values& centre, bool after_fetch) {
    if (after_fetch) {
      warp::await_copies<1>();
    } else {
      warp::await_copies<0>();
    }
    warp::sync_warp();
    if (places_.is_own()) {
      Array<int, Rows> own;
      SPTC_UNROLL
      for (int r = 0; r < Rows; ++r) own[r] = place_of(r, warp::lane());
      places_.write(step_.complete(sums, centre, [&](int stream) { return read(stream, own); }));
    }
    places_.advance();
    warp::sync_warp();
    if (places_.is_own()) fetch();
    warp::commit_copies();
  }

 private:
  /// In bytes, from y's origin to the warp's first result in a row.
  SPTC_WARP std::int64_t offset_of(int r) const {
    return reinterpret_cast<char*>(places_.in_y(r) - warp::lane()) -
           static_cast<char*>(sweep_.y.origin);
  }
  SPTC_WARP int skew(int r) const {
    return skew_of<stencil::sector_bytes>(places_.in_y(r) - warp::lane());
  }
  /// Of a column of the first grid.
  SPTC_WARP int place_of(int r, int column) const {
    return first_row_ + r * row_bytes + (skew(r) + column) * size;
  }
  SPTC_WARP T* at(int number, int place) const {
    return reinterpret_cast<T*>(shared_ + (number * stream_bytes + place));
  }

  /// A lane's share of a row, the same in all grids.
  struct Piece {
    bool exists;
    int place;
    std::int64_t offset;
  };

  template <int Bytes>
  SPTC_WARP void copy(int number, const Piece& piece) const {
    if (piece.exists)
      warp::copy_async<Bytes>(at(number, piece.place),
                              reinterpret_cast<const char*>(step_.in_order[number]) + piece.offset);
  }

  SPTC_WARP void fetch() const {
    Array<Piece, Rows> chunks;
    Array<Piece, Rows> singles;
    SPTC_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const auto piece = [&](int column, int end) {
        return Piece{column < end, place_of(r, column), offset_of(r) + column * size};
      };
      const int head = smaller(-skew(r) & (Run - 1), columns_[r]);
      const int body = (columns_[r] - head) & -Run;
      chunks[r] = piece(head + warp::lane() * Run, head + body);
      singles[r] = piece(warp::lane() + (warp::lane() < head ? 0 : body), columns_[r]);
    }
    SPTC_NO_UNROLL
    for (int s = 0; s < step_.count; ++s) {
      SPTC_UNROLL
      for (int r = 0; r < Rows; ++r) {
        copy<stencil::chunk_bytes>(s, chunks[r]);
        copy<size>(s, singles[r]);
      }
    }
  }

  SPTC_WARP Values read(int stream, const Array<int, Rows>& places) const {
    Values values;
    for_cells<Run, Rows>([&](int r, int i) {
      values[r][i] = at(step_.place[stream], places[r])[i * mma::warp_size];
    });
    return values;
  }

  const stencil::Sweep& sweep_;
  const WholeStep<T>& step_;
  SpreadResults<T, Run, Rows> places_;
  char* shared_;
  int first_row_;  ///< the warp's
  Array<int, Rows> columns_;
};

}  // namespace sptc::detail::SPTC_BACKEND
