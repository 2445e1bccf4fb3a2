// The unrolled sums of a star or a box, with the weights as kernel parameters.
#pragma once

#include <sptc/stencil/direct/pattern.hpp>
#include <sptc/stencil/direct/whole_step.hpp>
#include <sptc/stencil/march/march.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// A block is `Across` by `Down` threads, and each has `Rows` rows of `Run` results in a plane.
template <int Across, int Down, int Run, int Rows, int Blocks, int Stages, int Planes>
struct DirectTuning {
  static constexpr int across = Across;
  static constexpr int down = Down;
  static constexpr int run = Run;
  static constexpr int rows = Rows;
  static constexpr int blocks = Blocks;
  static constexpr int stages = Stages;
  static constexpr int planes = Planes;
};

/// Those of one thread. With `KeepsPast`, a star keeps its latest planes of x in place of the sums
/// that they add to, so that a step finds x in registers.
template <class Real, int Dimensions, int Radius, bool Star, int Run, int Rows, bool KeepsPast>
class PatternSums {
 public:
  static constexpr int radius_y = Dimensions == 3 ? Radius : 0;
  static constexpr int lead = Dimensions > 1 ? Radius : 0;
  using Weights = Array<Real, stencil::Pattern{Dimensions, Radius, Star}.size()>;
  using Results = Array<Array<Real, Run>, Rows>;

  SPTC_WARP PatternSums(const Weights& weights, double alpha)
      : weights_(weights), alpha_(static_cast<Real>(alpha)) {}

  /// Takes the next plane, and gives alpha times the sums that it completes. `window_of(row)(i,
  /// dx)` is the input that is dx from result i, in a row that counts from the thread's first.
  template <class WindowOf>
  SPTC_WARP Results take(const WindowOf& window_of) {
    retire_oldest(sums_);
    if constexpr (KeepsPast) {
      SPTC_UNROLL
      for (int j = 0; j < lead; ++j) {
        for_cells<Run, Rows>(
            [&](int r, int i) { sums_[lead][r][i] += weight(0, 0, j - lead) * past_[j][r][i]; });
      }
    }
    if constexpr (Star || Radius <= 2 || radius_y == 0) {
      SPTC_UNROLL
      for (int row = -radius_y; row < Rows + radius_y; ++row) add_row(window_of(row), row);
    } else {
      // Unrolled, a large box would overflow the instruction cache.
      SPTC_NO_UNROLL
      for (int row = -radius_y; row < Rows + radius_y; ++row) add_row(window_of(row), row);
    }
    Results results;
    for_cells<Run, Rows>([&](int r, int i) { results[r][i] = sums_[0][r][i] * alpha_; });
    return results;
  }

  /// x at the points of those sums.
  SPTC_WARP const Results& centre() const { return past_[0]; }

  /// Keeps x from the plane that it has just taken.
  template <class WindowOf>
  SPTC_WARP void keep(const WindowOf& window_of) {
    retire_oldest(past_);
    SPTC_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const auto window = window_of(r);
      SPTC_UNROLL
      for (int i = 0; i < Run; ++i) past_[lead - 1][r][i] = window(i, 0);
    }
  }

 private:
  SPTC_WARP Real weight(int dx, int dy, int dz) const {
    return weights_[stencil::Pattern{Dimensions, Radius, Star}.place(dx, dy, dz)];
  }

  template <class Window>
  SPTC_WARP void add(Array<Real, Run>& sums, const Window& window, int dx, int dy, int dz) const {
    const Real by = weight(dx, dy, dz);
    SPTC_UNROLL
    for (int i = 0; i < Run; ++i) sums[i] += by * window(i, dx);
  }

  /// The compiler drops the loads of those parts of the window that a star does not use.
  template <class Window>
  SPTC_WARP void add_row(const Window& window, int row) {
    SPTC_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const int dy = row - r;
      if (dy < -radius_y || dy > radius_y) continue;
      if (Star && dy != 0) {
        add(sums_[lead][r], window, 0, dy, 0);
        continue;
      }
      SPTC_UNROLL
      for (int dz = lead; dz >= (KeepsPast ? 0 : -lead); --dz) {
        if (Star && dz != 0) {
          add(sums_[lead - dz][r], window, 0, 0, dz);
          continue;
        }
        SPTC_UNROLL
        for (int dx = -Radius; dx <= Radius; ++dx) add(sums_[lead - dz][r], window, dx, dy, dz);
      }
    }
  }

  const Weights& weights_;
  Real alpha_;
  Array<Results, (KeepsPast ? 1 : 2) * lead + 1> sums_{};
  Array<Results, KeepsPast ? lead : 1> past_{};
};

/// The kernel has `Sums` and their `weights`. `windows_in(plane)` is what the sums take.
template <class Kernel, class Ring, class WindowsIn, class Storer>
SPTC_WARP void march_without_factors(const Kernel& kernel, const stencil::Tile& tile,
                                     const stencil::BlockRange& range, Ring& ring,
                                     const WindowsIn& windows_in, Storer&& storer) {
  using Sums = typename Kernel::Sums;
  Sums sums(kernel.weights, kernel.sweep.alpha);
  march(
      kernel, tile, range, ring, false, [](const void* /*planes*/, int /*count*/) {},
      [&](const auto* plane) {
        storer.store(Array<typename Sums::Results, 1>{sums.take(windows_in(plane))});
      });
}

template <class Kernel, class Ring, class WindowsIn, class Storer>
SPTC_WARP void march_with_factors(const Kernel& kernel, const stencil::Tile& tile,
                                  const stencil::BlockRange& range, Ring& ring,
                                  const WindowsIn& windows_in, Storer&& storer) {
  typename Kernel::Sums sums(kernel.weights, kernel.sweep.alpha);
  bool after_fetch = false;
  march(
      kernel, tile, range, ring, false,
      [&](const void* /*planes*/, int /*count*/) { after_fetch = true; },
      [&](const auto* plane) {
        const auto results = sums.take(windows_in(plane));
        storer.store(results, sums.centre(), after_fetch);
        after_fetch = false;
        sums.keep(windows_in(plane));
      });
}

}  // namespace sptc::detail::SPTC_BACKEND
