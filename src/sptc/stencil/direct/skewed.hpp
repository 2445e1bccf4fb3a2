// `direct` on a GPU for stars and boxes whose rows are not aligned.
//
// A thread's results are 32 apart. So a warp's accesses are to adjacent values, which no skew can
// misalign or bring into conflict.
#pragma once

#include <sptc/stencil/direct/skewed_store.hpp>
#include <sptc/stencil/direct/sums.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// For a plane or a volume. Only a star can have `Factors`.
template <class T, int Dimensions, int Radius, bool Star, class Tuning, bool Factors = false>
struct SkewedKernel {
  using Real = stencil::Real<T>;
  static constexpr int threads = Tuning::across * Tuning::down;
  static constexpr int blocks = Tuning::blocks;
  static constexpr int stages = Tuning::stages;
  static constexpr int run = Tuning::run;
  static constexpr int planes_at_once = 1;
  static constexpr int rows = Tuning::rows;
  using Sums = PatternSums<Real, Dimensions, Radius, Star, run, rows, Factors>;
  using Ring = SkewedRing<T, threads, Tuning::across * run, Radius,
                          Tuning::down * rows + 2 * Sums::radius_y, Tuning::planes>;

  stencil::Sweep sweep;
  typename Sums::Weights weights{};
  stencil::Tiling tiling{};
  std::conditional_t<Factors, WholeStep<T>, std::nullptr_t> step{};
  typename Ring::Steps steps{};

  static SPTC_HOST_DEVICE constexpr stencil::Tile tile() {
    return {sizeof(T), Tuning::across * run, Tuning::down * rows,
            Radius,    Sums::radius_y,       Tuning::planes};
  }

  bool serves() const {
    if constexpr (Factors) {
      if (!SkewedFactorStorer<T, threads, run, rows>::serves(sweep, step)) return false;
    }
    return Ring::serves(sweep) && shared_bytes() <= warp::most_shared_bytes();
  }

  void launch(void* stream, int planes) {
    const int resident = warp::resident_blocks<SkewedKernel>(shared_bytes());
    steps = Ring::steps_for(sweep);
    tiling = stencil::make_tiling(sweep, tile(), {Sums::lead, run, planes, resident, true});
    warp::launch_blocks(stream, tiling.blocks(), shared_bytes(), *this);
  }

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    constexpr stencil::Tile area = tile();
    stencil::BlockRange range(tiling, area, block);
    range.planes = held(range.planes);
    const int x = warp::thread() % Tuning::across / mma::warp_size * mma::warp_size * run;
    const int y = warp::thread() / Tuning::across * rows;
    Ring ring(sweep, tiling, steps, range, shared);
    const int inputs =
        held((area.halo_y + y) * steps.pitch / int{sizeof(T)} + Radius + x + warp::lane());
    const auto windows_in = [&ring, inputs](const T* plane) {
      return [&ring, first = plane + inputs](int row) {
        return [own = ring.rows_on(first, row)](int i, int dx) -> Real {
          return own[i * mma::warp_size + dx];
        };
      };
    };
    const SpreadResults<T, run, rows> results(sweep, tiling, range, x, y);
    if constexpr (Factors) {
      march_with_factors(*this, area, range, ring, windows_in,
                         SkewedFactorStorer<T, threads, run, rows>(
                             sweep, step, results, static_cast<char*>(shared) + ring_bytes));
    } else {
      march_without_factors(*this, area, range, ring, windows_in,
                            SkewedStorer<T, run, rows>(sweep, tiling.has_factors, results));
    }
  }

 private:
  static constexpr int ring_bytes = stages * Ring::stage_bytes;

  int shared_bytes() const {
    if constexpr (Factors)
      return ring_bytes + step.count * SkewedFactorStorer<T, threads, run, rows>::stream_bytes;
    return ring_bytes;
  }
};

}  // namespace sptc::detail::SPTC_BACKEND
