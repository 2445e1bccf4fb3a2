// The kernel of `swapped` and `banded`. Each warp marches over one row of 128 results.
#pragma once

#include <sptc/stencil/band/products.hpp>
#include <sptc/stencil/band/scale.hpp>
#include <sptc/stencil/march/march.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <int Warps, int Blocks, int Stages, int StageBytes, int Held = 17>
struct BandTuning {
  static constexpr int warps = Warps;
  static constexpr int blocks = Blocks;
  static constexpr int stages = Stages;
  static constexpr int held = Held;
  static constexpr int stage_bytes = StageBytes;  ///< without the halo
};

/// A `Resident` kernel is for exactly `Depth` slices in one pass, and keeps them in registers. Any
/// other reads those of up to `Depth` slices that are not empty through L1.
template <class T, class Product, int Depth, bool Resident, class Tuning>
struct BandKernel {
  static constexpr int threads = Tuning::warps * mma::warp_size;
  static constexpr int blocks = Tuning::blocks;
  static constexpr int stages = Tuning::stages;
  static constexpr int run = 2;

  stencil::Sweep sweep;
  stencil::band::Band band;
  stencil::Tile shape = make_tile(sweep.axis[1].radius);
  stencil::Course course{};

  /// The warps lie side by side, or one above the other if they then share rows.
  static SPTC_HOST_DEVICE constexpr stencil::Tile make_tile(int radius_y) {
    const int height = radius_y > 0 ? Tuning::warps : 1;
    const int plane_bytes = Tuning::warps * stencil::band::warp_width * sizeof(T);
    return {sizeof(T), Tuning::warps / height * stencil::band::warp_width,
            height,    Product::lead,
            radius_y,  height > 1 ? 1 : larger(Tuning::stage_bytes / plane_bytes, 1)};
  }

  SPTC_HOST_DEVICE stencil::Tile tile() const { return Resident ? make_tile(0) : shape; }

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    const stencil::Tile area = tile();
    const stencil::Leg leg(course, area, block);
    const int lane = warp::lane();
    const int number = warp::shuffle(warp::thread() / mma::warp_size, 0);
    const int x = area.height > 1 ? 0 : number * stencil::band::warp_width;
    const int y = area.height > 1 ? number : 0;
    const bool idle = leg.x + x >= sweep.axis[0].extent || leg.y + y >= sweep.axis[1].extent;
    const int inputs =
        (area.halo_y + y) * area.pitch + area.halo_x + x + Product::first_input(lane);
    const int depth = Resident ? Depth : 2 * course.lead + 1;

    Storer<T, run, 2, Product::pair_step, 0, !Resident || Product::pieces == 1> storer(
        sweep, course, leg, x + Product::first_result(lane), y);
    Scale scale(sweep.alpha, band.excess);
    Array<typename Product::Sums, Depth> sums{};
    const std::uint32_t metadata = warp::load(band.metadata + lane);
    Array<Weights<Product::pieces>, Resident ? Depth : 1> resident;
    if constexpr (Resident) {
      SPTC_UNROLL
      for (int j = 0; j < Depth; ++j) resident[j] = weights_of(band.weights + lane, j);
    }

    typename Product::Window next;
    const auto begin = [&](const T* planes, int count) {
      if constexpr (narrows) {
        scale.admit(planes + y * area.pitch + x, count + 2 * area.halo_y, area.pitch, sums);
        scale.pass(count, depth);
      }
      if constexpr (Resident) next = Product::read(planes + inputs, scale);
    };
    march<T>(*this, area, leg, shared, idle, begin, [&](const T* plane, bool more) {
      if constexpr (Resident) {
        // The next row is read while the tensor cores are busy with this one.
        const auto window = next;
        next = Product::read(plane + inputs + (more ? area.pitch : 0), scale);
        retire_oldest(sums);
        SPTC_UNROLL
        for (int j = 0; j < Depth; ++j) {
          if (j >= Tuning::held) {
            for (int p = 0; p < Product::pieces; ++p)
              resident[j][p].words =
                  warp::load_once<16>(band.weights + lane + j * slice_pieces + p * 32);
          }
          Product::add(sums[j], resident[j], window, metadata);
        }
      } else {
        retire_oldest(sums);
        add_passes(plane + inputs, depth, scale, sums);
      }
      const auto result = [&](int pair, int i) {
        return scale.result(Product::result(sums[0], pair, i));
      };
      storer.store({{{{result(0, 0), result(0, 1)}}, {{result(1, 0), result(1, 1)}}}});
    });
  }

 private:
  static constexpr bool narrows = sizeof(T) > 2 && sizeof(typename Product::Sums) == 16;
  using Scale = std::conditional_t<narrows, MovingScale<T>, FixedScale<stencil::Real<T>>>;
  /// Slices that are all present are taken this many at a time, so that their latencies overlap.
  static constexpr int batch = Product::pieces == 1 && Depth > 9 ? 5 : 3;
  static constexpr int slice_pieces = Product::pieces * mma::warp_size;

  static SPTC_WARP Weights<Product::pieces> weights_of(const stencil::band::Piece* lanes_first,
                                                       int slice) {
    Weights<Product::pieces> weights;
    SPTC_UNROLL
    for (int p = 0; p < Product::pieces; ++p) {
      weights[p] = warp::load(lanes_first + slice * slice_pieces + p * mma::warp_size);
    }
    return weights;
  }

  SPTC_WARP void add_passes(const T* inputs, int depth, const Scale& scale,
                            Array<typename Product::Sums, Depth>& sums) const {
    const stencil::band::Piece* weights = band.weights + warp::lane();
    SPTC_NO_UNROLL
    for (int p = 0; p < band.passes; ++p, weights += depth * slice_pieces) {
      const stencil::band::Pass pass = band.pass[p];
      const auto metadata =
          warp::load(band.metadata + pass.shifted * mma::warp_size + warp::lane());
      const auto window = Product::read(inputs + pass.row * shape.pitch, scale);
      SPTC_UNROLL
      for (int first = 0; first < Depth; first += batch) {
        const int count = smaller(int{batch}, Depth - first);
        const std::uint32_t all = (1U << count) - 1;
        const std::uint32_t present = pass.slices >> first & all;
        const auto add = [&](int j) {
          Product::add(sums[j], weights_of(weights, j), window, metadata);
        };
        if (present == all) {
          SPTC_UNROLL
          for (int j = 0; j < count; ++j) add(first + j);
        } else if (present != 0) {
          SPTC_UNROLL
          for (int j = 0; j < count; ++j) {
            if ((present >> j & 1U) != 0) add(first + j);
          }
        }
      }
    }
  }
};

}  // namespace sptc::detail::SPTC_BACKEND
