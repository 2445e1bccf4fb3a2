// `direct` on a GPU for stars and boxes: a thread's results are adjacent, so it reads and writes
// them, and the inputs around them, in wide accesses.
#pragma once

#include <sptc/stencil/direct/factor_store.hpp>
#include <sptc/stencil/direct/sums.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// Only a star can have `Factors`.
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
  using Sums = PatternSums<Real, Dimensions, Radius, Star, run, rows, Factors>;

  stencil::Sweep sweep;
  typename Sums::Weights weights{};
  stencil::Tiling tiling{};
  std::conditional_t<Factors, WholeStep<T>, std::nullptr_t> step{};

  static SPTC_HOST_DEVICE constexpr stencil::Tile tile() {
    return {sizeof(T), Tuning::across * run, Tuning::down * rows,
            Radius,    Sums::radius_y,       Tuning::planes};
  }

  /// Of shared memory, after the march's own.
  int extra_bytes() const {
    if constexpr (Factors) return step.count * FactorStorer<T, threads, run, rows>::stream_bytes;
    return 0;
  }

  void launch(void* stream, int planes) const {
    launch_march(stream, *this, Sums::lead, planes, extra_bytes());
  }

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    constexpr stencil::Tile area = tile();
    const stencil::BlockRange range(tiling, area, block);
    const int x = warp::thread() % Tuning::across * run;
    const int y = warp::thread() / Tuning::across * rows;
    const int inputs = (area.halo_y + y) * area.pitch + area.halo_x + x;
    const auto windows_in = [inputs](const T* plane) {
      return [first = plane + inputs](int row) { return Window(first + row * tile().pitch); };
    };
    AlignedRing<T, DirectKernel> ring(*this, area, range, shared);
    if constexpr (Factors) {
      void* streams =
          static_cast<char*>(shared) + stages * area.stage_bytes() + stencil::sector_bytes;
      march_with_factors(
          *this, area, range, ring, windows_in,
          FactorStorer<T, threads, run, rows>(sweep, step, tiling, range, x, y, streams));
    } else {
      // The cache of parameters has 2 KB.
      constexpr bool fills_cache = Dimensions == 2 && sizeof(weights) > 1536;
      march_without_factors(
          *this, area, range, ring, windows_in,
          Storer<T, run, rows, 0, 1, true, fills_cache>(sweep, tiling, range, x, y));
    }
  }

 private:
  class Window {
   public:
    SPTC_WARP explicit Window(const T* first) {
      Array<Array<Real, run>, 2 * side_runs + 1> runs;
      SPTC_UNROLL
      for (int r = -side_runs; r <= side_runs; ++r)
        runs[r + side_runs] = read_run<run>(first + r * run);
      inputs_ = bit_cast<decltype(inputs_)>(runs);
    }

    SPTC_WARP Real operator()(int i, int dx) const { return inputs_[side_runs * run + i + dx]; }

   private:
    static constexpr int side_runs = divide_up(Radius, run);

    Array<Real, (2 * side_runs + 1) * run> inputs_;
  };
};

}  // namespace sptc::detail::SPTC_BACKEND
