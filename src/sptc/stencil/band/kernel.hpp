// The kernel of `swapped` and `banded`. Each warp marches over one row of 128 results.
#pragma once

#include <sptc/mma/constants.hpp>
#include <sptc/stencil/band/products.hpp>
#include <sptc/stencil/band/scale.hpp>
#include <sptc/stencil/march/march.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <int Warps, int Blocks, int Stages, int StageBytes, int Rows = 1, int Parked = 0>
struct BandTuning {
  static constexpr int warps = Warps;
  static constexpr int blocks = Blocks;
  static constexpr int stages = Stages;
  static constexpr int rows = Rows;  ///< that a resident kernel takes at once; they divide a stage
  /// The slices whose last piece it leaves in shared memory, for want of registers.
  static constexpr int parked = Parked;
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
  static constexpr int own_bytes = Tuning::parked * mma::warp_size * sizeof(stencil::band::Piece);
  static constexpr int planes_at_once = Tuning::rows;

  stencil::Sweep sweep;
  stencil::band::Band band;
  stencil::Tile shape = make_tile(sweep.axis[1].radius);
  stencil::Tiling tiling{};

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
    const stencil::BlockRange range(tiling, area, block);
    const int lane = warp::lane();
    const int number = warp::shuffle(warp::thread() / mma::warp_size, 0);
    const int x = area.height > 1 ? 0 : number * stencil::band::warp_width;
    const int y = area.height > 1 ? number : 0;
    const bool idle = range.x + x >= sweep.axis[0].extent || range.y + y >= sweep.axis[1].extent;
    const int inputs =
        (area.halo_y + y) * area.pitch + area.halo_x + x + Product::first_input(lane);
    const int depth = Resident ? Depth : 2 * tiling.lead + 1;

    Storer<T, run, 2, Product::pair_step, 0, !Resident || Product::pieces == 1> storer(
        sweep, tiling, range, x + Product::first_result(lane), y);
    Scale scale(sweep.alpha, band.excess);
    Array<Sums, Depth> sums{};
    const std::uint32_t metadata = warp::load(band.metadata + lane);
    Array<Weights<Product::pieces>, Depth> resident;
    auto* parked = static_cast<stencil::band::Piece*>(shared) + lane;
    if constexpr (Resident) {
      SPTC_UNROLL
      for (int j = 0; j < Depth; ++j) resident[j] = weights_of(band.weights + lane, j);
      if (number == 0)
        for_first<Tuning::parked>([&](int j) {
          warp::write(parked + j * mma::warp_size, resident[j][Product::pieces - 1]);
        });
    }

    const auto admit = [&](const T* planes, int count) {
      if constexpr (narrows) {
        scale.admit(planes + y * area.pitch + x, count + 2 * area.halo_y, area.pitch, sums);
        scale.pass(count, depth);
      }
    };
    AlignedRing<T, BandKernel> ring(*this, area, range, shared);
    march(*this, area, range, ring, idle, admit, [&](const T* plane) {
      Array<Sums, planes_at_once> complete;
      if constexpr (Resident) {
        for_first<Tuning::parked>([&](int j) {
          resident[j][Product::pieces - 1] = warp::reread(parked + j * mma::warp_size);
        });
        complete = add_resident(plane + inputs, resident, metadata, scale, sums);
      } else {
        retire_oldest(sums);
        add_passes(plane + inputs, depth, scale, sums);
        complete = {sums[0]};
      }
      Array<typename decltype(storer)::Results, planes_at_once> results;
      SPTC_UNROLL
      for (int e = 0; e < 4 * planes_at_once; ++e) {
        results[e / 4][e / 2 % 2][e % 2] =
            scale.result(Product::result(complete[e / 4], e / 2 % 2, e % 2));
      }
      storer.store(results);
    });
  }

 private:
  using Sums = typename Product::Sums;
  static constexpr bool narrows = sizeof(T) > 2 && sizeof(Sums) == 16;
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

  /// Row r times slice j adds to the sums that stand r + j places from completion. Returns those
  /// that are complete.
  static SPTC_WARP Array<Sums, planes_at_once> add_resident(
      const T* inputs, const Array<Weights<Product::pieces>, Depth>& slices, std::uint32_t metadata,
      const Scale& scale, Array<Sums, Depth>& sums) {
    constexpr int rows = planes_at_once;
    Array<typename Product::Window, rows> windows;
    SPTC_UNROLL
    for (int r = 0; r < rows; ++r)
      windows[r] = Product::read(inputs + r * make_tile(0).pitch, scale);
    Array<Sums, rows> complete;
    SPTC_UNROLL
    for (int place = 0; place < Depth + rows - 1; ++place) {
      Sums sum = place + 1 < Depth ? sums[place + 1] : Sums{};
      Product::add(sum, metadata, [&](const auto& multiply) {
        SPTC_UNROLL
        for (int r = 0; r < rows; ++r) {
          if (place >= r && place - r < Depth) multiply(slices[place - r], windows[r]);
        }
      });
      if (place < rows) {
        complete[place] = sum;
      } else {
        sums[place - rows + 1] = sum;
      }
    }
    return complete;
  }

  SPTC_WARP void add_passes(const T* inputs, int depth, const Scale& scale,
                            Array<Sums, Depth>& sums) const {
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
          const auto slice = weights_of(weights, j);
          Product::add(sums[j], metadata, [&](const auto& multiply) { multiply(slice, window); });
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
