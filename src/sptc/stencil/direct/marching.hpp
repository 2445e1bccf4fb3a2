// `direct` on a GPU for stars and boxes: unrolled sums, with the weights as kernel parameters.
#pragma once

#include <sptc/stencil/direct/factor_store.hpp>
#include <sptc/stencil/direct/pattern.hpp>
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

/// A star with `Factors` keeps its latest planes of x in place of the sums that they add to, so
/// that the step finds x in registers.
template <class T, int Dimensions, int Radius, bool Star, class Tuning, bool Factors = false>
struct DirectKernel {
  using Real = stencil::Real<T>;
  static constexpr int threads = Tuning::across * Tuning::down;
  static constexpr int blocks = Tuning::blocks;
  static constexpr int stages = Tuning::stages;
  static constexpr int run = Tuning::run;
  static constexpr int own_bytes = 0;
  static constexpr int planes_at_once = 1;
  static constexpr int rows = Tuning::rows;
  static constexpr int radius_y = Dimensions == 3 ? Radius : 0;
  static constexpr int lead = Dimensions > 1 ? Radius : 0;

  stencil::Sweep sweep;
  Array<Real, stencil::Pattern{Dimensions, Radius, Star}.size()> weights{};
  stencil::Tiling tiling{};
  std::conditional_t<Factors, WholeStep<T>, std::nullptr_t> step{};

  static SPTC_HOST_DEVICE constexpr stencil::Tile tile() {
    return {sizeof(T), Tuning::across * run, Tuning::down * rows, Radius, radius_y, Tuning::planes};
  }

  /// Of shared memory, after the march's own.
  int extra_bytes() const {
    if constexpr (Factors) return step.count * FactorStorer<T, threads, run, rows>::stream_bytes;
    return 0;
  }

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    constexpr stencil::Tile area = tile();
    const stencil::BlockRange range(tiling, area, block);
    const int x = warp::thread() % Tuning::across * run;
    const int y = warp::thread() / Tuning::across * rows;
    const int inputs = (area.halo_y + y) * area.pitch + area.halo_x + x;
    if constexpr (Factors) {
      void* streams =
          static_cast<char*>(shared) + stages * area.stage_bytes() + stencil::sector_bytes;
      march_with_factors(range, shared, inputs, {sweep, step, tiling, range, x, y, streams});
    } else {
      march_without(range, shared, inputs, {sweep, tiling, range, x, y});
    }
  }

 private:
  using Run = Array<Real, run>;
  using Results = Array<Run, rows>;
  using Sums = Array<Results, (Factors ? 1 : 2) * lead + 1>;
  static constexpr int side_runs = divide_up(Radius, run);
  using Window = Array<Real, (2 * side_runs + 1) * run>;

  SPTC_WARP void march_without(const stencil::BlockRange& range, void* shared, int inputs,
                               Storer<T, run, rows, 0, 1, true>&& storer) const {
    constexpr stencil::Tile area = tile();
    const auto alpha = static_cast<Real>(sweep.alpha);
    Sums sums{};
    march<T>(
        *this, area, range, shared, false, [](const T* /*planes*/, int /*count*/) {},
        [&](const T* plane) {
          retire_oldest(sums);
          add_plane(plane + inputs, sums);
          storer.store(Array<Results, 1>{scaled(sums[0], alpha)});
        });
  }

  SPTC_WARP void march_with_factors(const stencil::BlockRange& range, void* shared, int inputs,
                                    FactorStorer<T, threads, run, rows>&& storer) const {
    constexpr stencil::Tile area = tile();
    const auto alpha = static_cast<Real>(sweep.alpha);
    Sums sums{};
    Array<Results, lead> past{};
    bool after_fetch = false;
    march<T>(
        *this, area, range, shared, false,
        [&](const T* /*planes*/, int /*count*/) { after_fetch = true; },
        [&](const T* plane) {
          retire_oldest(sums);
          SPTC_UNROLL
          for (int e = 0; e < lead * rows * run; ++e) {
            const int j = e / (rows * run);
            sums[lead][e / run % rows][e % run] +=
                weight(0, 0, j - lead) * past[j][e / run % rows][e % run];
          }
          add_plane(plane + inputs, sums);
          storer.store(scaled(sums[0], alpha), past[0], after_fetch);
          after_fetch = false;
          retire_oldest(past);
          SPTC_UNROLL
          for (int r = 0; r < rows; ++r)
            past[lead - 1][r] = read_run<run>(plane + inputs + r * area.pitch);
        });
  }

  static SPTC_WARP Results scaled(Results sums, Real alpha) {
    SPTC_UNROLL
    for (int e = 0; e < rows * run; ++e) sums[e / run][e % run] *= alpha;
    return sums;
  }

  SPTC_WARP Real weight(int dx, int dy, int dz) const {
    return weights[stencil::Pattern{Dimensions, Radius, Star}.place(dx, dy, dz)];
  }

  static SPTC_WARP Window read_window(const T* first) {
    Array<Run, 2 * side_runs + 1> runs;
    SPTC_UNROLL
    for (int r = -side_runs; r <= side_runs; ++r)
      runs[r + side_runs] = read_run<run>(first + r * run);
    return bit_cast<Window>(runs);
  }

  SPTC_WARP void add(Run& sums, const Window& window, int dx, int dy, int dz) const {
    const Real by = weight(dx, dy, dz);
    SPTC_UNROLL
    for (int i = 0; i < run; ++i) sums[i] += by * window[side_runs * run + i + dx];
  }

  SPTC_WARP void add_plane(const T* first, Sums& sums) const {
    if constexpr (Star || Radius <= 2 || radius_y == 0) {
      SPTC_UNROLL
      for (int row = -radius_y; row < rows + radius_y; ++row) add_row(first, row, sums);
    } else {
      // Unrolled, a large box would overflow the instruction cache.
      SPTC_NO_UNROLL
      for (int row = -radius_y; row < rows + radius_y; ++row) add_row(first, row, sums);
    }
  }

  /// The compiler drops the loads of those parts of the window that a star does not use.
  SPTC_WARP void add_row(const T* first, int row, Sums& sums) const {
    const Window window = read_window(first + row * tile().pitch);
    SPTC_UNROLL
    for (int r = 0; r < rows; ++r) {
      const int dy = row - r;
      if (dy < -radius_y || dy > radius_y) continue;
      if (Star && dy != 0) {
        add(sums[lead][r], window, 0, dy, 0);
        continue;
      }
      SPTC_UNROLL
      for (int dz = lead; dz >= (Factors ? 0 : -lead); --dz) {
        if (Star && dz != 0) {
          add(sums[lead - dz][r], window, 0, 0, dz);
          continue;
        }
        SPTC_UNROLL
        for (int dx = -Radius; dx <= Radius; ++dx) add(sums[lead - dz][r], window, dx, dy, dz);
      }
    }
  }
};

}  // namespace sptc::detail::SPTC_BACKEND
