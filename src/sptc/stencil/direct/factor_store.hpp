// Completes and stores one thread's results of a star whose step has factors.
//
// Such a step reads more of other grids than of x. While a plane's sums are made, those travel to
// shared memory, where each thread has places of its own; and x itself comes from registers.
#pragma once

#include <sptc/stencil/direct/whole_step.hpp>
#include <sptc/stencil/march/store.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// In each plane each of the block's `Threads` has `Rows` rows of `Run` adjacent results, and
/// a warp lies along a row.
template <class T, int Threads, int Run, int Rows>
class FactorStorer {
 public:
  using Values = Array<Array<T, Run>, Rows>;
  /// A warp's row has room to start where in a sector its data does; see Tiling::stage_offset.
  static constexpr int row_bytes = mma::warp_size * Run * sizeof(T) + stencil::sector_bytes;
  static constexpr int stream_bytes = Threads / mma::warp_size * Rows * row_bytes;

  /// (x, y) is the first result's place in the tile.
  SPTC_WARP FactorStorer(const stencil::Sweep& sweep, const WholeStep<T>& step,
                         const stencil::Tiling& tiling, const stencil::BlockRange& range, int x,
                         int y, void* shared)
      : sweep_(sweep),
        step_(step),
        offset_(range.x + x + (range.y + y) * sweep.y.stride[1] +
                (range.z - 2 * tiling.lead) * sweep.y.stride[2]),
        plane_(-2 * tiling.lead) {
    for_cells<Run, Rows>([&](int r, int i) {
      if (sweep.axis[0].contains(range.x + x + i) && range.y + y + r < sweep.axis[1].extent)
        inside_ |= 1U << (r * Run + i);
    });
    SPTC_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const auto row = reinterpret_cast<std::uintptr_t>(sweep.y.origin) +
                       (offset_of(r) - warp::lane() * Run) * sizeof(T);
      places_[r] = static_cast<char*>(shared) +
                   (warp::thread() / mma::warp_size * Rows + r) * row_bytes +
                   (row & stencil::chunk_bytes) + warp::lane() * Run * sizeof(T);
    }
    whole_ = tiling.aligned_results && inside_ == all_inside;
    planes_ = inside_ == 0 ? 0 : range.planes;
  }

  /// Takes the sums, times alpha, that a plane completes, and x at their points. It comes
  /// `after_fetch` if the march has closed a group of copies since the plane before.
  SPTC_WARP void store(const Values& sums, const Values& centre, bool after_fetch) {
    if (after_fetch) {
      warp::await_copies<1>();
    } else {
      warp::await_copies<0>();
    }
    if (is_own()) write(step_.complete(sums, centre, [&](int stream) { return read(stream); }));
    ++plane_;
    offset_ += sweep_.y.stride[2];
    if (is_own()) fetch();
    warp::commit_copies();
  }

 private:
  using Step = WholeStep<T>;
  static constexpr unsigned all_inside = (1U << Rows * Run) - 1;

  SPTC_WARP bool is_own() const {
    return static_cast<unsigned>(plane_) < static_cast<unsigned>(planes_);
  }
  SPTC_WARP bool is_inside(int r, int i) const { return (inside_ >> (r * Run + i) & 1U) != 0; }
  SPTC_WARP T* place_of(int stream, int r) const {
    return reinterpret_cast<T*>(places_[r] + step_.place[stream] * stream_bytes);
  }
  SPTC_WARP std::int64_t offset_of(int r) const { return offset_ + r * sweep_.y.stride[1]; }

  SPTC_WARP void fetch() const {
    if (whole_) {
      SPTC_UNROLL
      for (int s = 0; s < Step::streams; ++s) {
        if (!step_.has(s)) continue;
        SPTC_UNROLL
        for (int r = 0; r < Rows; ++r)
          warp::copy_async<Run * sizeof(T)>(place_of(s, r), step_.origin[s] + offset_of(r));
      }
      return;
    }
    SPTC_NO_UNROLL
    for (int s = 0; s < Step::streams; ++s) {
      if (!step_.has(s)) continue;
      for_cells<Run, Rows>([&](int r, int i) {
        if (is_inside(r, i))
          warp::copy_async<sizeof(T)>(place_of(s, r) + i, step_.origin[s] + offset_of(r) + i);
      });
    }
  }

  SPTC_WARP Values read(int stream) const {
    Values values;
    SPTC_UNROLL
    for (int r = 0; r < Rows; ++r) values[r] = read_run<Run>(place_of(stream, r));
    return values;
  }

  SPTC_WARP void write(const Values& values) const {
    T* y = static_cast<T*>(sweep_.y.origin);
    if (whole_) {
      SPTC_UNROLL
      for (int r = 0; r < Rows; ++r) write_run(y + offset_of(r), values[r]);
    } else {
      for_cells<Run, Rows>([&](int r, int i) {
        if (is_inside(r, i)) y[offset_of(r) + i] = values[r][i];
      });
    }
  }

  const stencil::Sweep& sweep_;
  const Step& step_;
  Array<char*, Rows> places_;
  std::int64_t offset_;  ///< of the first result in the plane that is next to be complete
  int plane_;
  int planes_;
  unsigned inside_ = 0;  ///< a bit for each result that is in the box
  bool whole_;           ///< whether all are, in aligned runs
};

}  // namespace sptc::detail::SPTC_BACKEND
