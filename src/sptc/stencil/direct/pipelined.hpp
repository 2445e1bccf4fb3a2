// Several steps of a 3-D star of radius 1 in one pass over memory, pipelined in registers.
//
// A block marches along axis 2. Each step is a level of the pipeline, which holds its latest plane
// of the tile and the unfinished sums of that plane. A new plane of x completes a plane of the
// first step, that one a plane of the second, and so on. Neighbours along a row come by shuffles.
// Only a warp's outermost rows pass through shared memory, a plane late, so that one barrier serves
// all levels. Cells near the tile's edges get nonsense, which spreads inwards by one a step and
// reaches no result. Cells beyond closed sides are zero; mirrors and fixed values are made up for.
#pragma once

#include <sptc/stencil/direct/pipeline_cells.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// What happens to each level's sums beside the stencil. A null grid counts as 1.
template <class T>
struct Pointwise {
  enum Kind { multiply, add, add_times_centre };

  stencil::Grid grid;
  Kind kind;
  Array<T, stencil::Pipeline::max_steps> scale;
};

/// Only a `General` kernel knows of mirrors, fixed values, pointwise work and addends.
template <class T, int Steps, bool General>
struct PipelinedKernel {
  using Cells = PipelineCells<T, Steps>;
  static constexpr int threads = Cells::warps * mma::warp_size;
  static constexpr int blocks = 1;
  static constexpr int shared_bytes = 2 * Steps * 2 * threads * stencil::chunk_bytes;
  using Pair = Array<T, 2>;

  stencil::Sweep sweep;
  PipelineTiling tiling{};
  T centre = 0;
  Array<Pair, 3> weights{};  ///< for each axis, of the neighbours below and above
  /// For the points on each side: the weight of their inner neighbour, and what their sum gains.
  Array<Pair, 3> mirrored{};
  Array<Pair, 3> fixed{};
  Array<T, Steps> fixed_scale{};  ///< zero if there is nothing to add
  int pointwise_count = 0;
  Array<Pointwise<T>, 5> pointwise{};

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    const int number = warp::shuffle(warp::thread() / mma::warp_size, 0);
    const Cells cells(sweep, tiling, block, number);
    const int first =
        static_cast<int>(block / tiling.tiles_x / tiling.tiles_y) * tiling.planes_per_block;
    const int end = first + smaller(tiling.planes_per_block, sweep.axis[2].extent - first);
    // The outermost warps take any rows.
    const int north = number > 0 ? threads - mma::warp_size : 0;
    const int south = number + 1 < Cells::warps ? mma::warp_size : 0;
    Run* const edges = static_cast<Run*>(shared) + warp::thread();
    int turn = 0;
    Array<Level, Steps> levels{};
    Plane next = cells.read(sweep.x, cells.source_of(2, first - Steps, 0));
    SPTC_NO_UNROLL
    for (int z = first - Steps; z < end + Steps; ++z) {
      const Run* earlier = edges + turn;
      turn = Steps * 2 * threads - turn;
      Plane plane = next;
      SPTC_UNROLL
      for (int l = 0; l < Steps; ++l) {
        const int slot = l * 2 * threads;
        const Plane input = cells.clipped(plane, z - l);
        if (l == 0) next = fetch(cells, z + 1, end);
        warp::write(edges + turn + slot, input[0]);
        warp::write(edges + turn + slot + threads, input[rows - 1]);
        plane =
            finish(cells, z - l - 1, levels[l].sums, input, warp::read<Run>(earlier + slot + north),
                   warp::read<Run>(earlier + slot + south));
        if constexpr (General) add_the_rest(cells, l, z - l - 1, levels[l].latest, plane);
        levels[l] = {input, begin(cells, z - l, levels[l].latest, input)};
        if constexpr (!General)
          Cells::for_cells([&](int r, int i) { levels[l].latest[r][i] *= weights[2][0]; });
      }
      if (z - Steps >= first) store(cells, z - Steps, plane);
      warp::sync_block();
    }
  }

 private:
  static constexpr int run = Cells::run;
  static constexpr int rows = Cells::rows;
  using Run = typename Cells::Run;
  using Plane = typename Cells::Plane;

  struct Level {
    /// Unless the kernel is general, times its weight in the next, which saves moving it.
    Plane latest;
    Plane sums;  ///< without the plane above, and the other warps' rows
  };

  /// Also asks L2 for later planes.
  SPTC_WARP Plane fetch(const Cells& cells, int z, int end) const {
    constexpr int ahead = 2;
    if (z + ahead < end + Steps) cells.prefetch(sweep.x, z + ahead);
    if constexpr (General) {
      SPTC_NO_UNROLL
      for (int p = 0; p < pointwise_count; ++p) {
        if (pointwise[p].grid.origin != nullptr) cells.prefetch(pointwise[p].grid, z);
      }
    }
    return cells.read(sweep.x, cells.source_of(2, z, 0));
  }

  /// Of the neighbour on one side, for the points with this index.
  SPTC_WARP T weight(int a, int side, int index) const {
    const bool on_far_side = index == (side == 0 ? sweep.axis[a].extent - 1 : 0);
    return General && on_far_side ? mirrored[a][1 - side] : weights[a][side];
  }

  SPTC_WARP Plane begin(const Cells& cells, int z, const Plane& below, const Plane& u) const {
    Plane sums;
    SPTC_UNROLL
    for (int r = 0; r < rows; ++r) {
      const T west = warp::shuffle(u[r][run - 1], (warp::lane() - 1) & (mma::warp_size - 1));
      const T east = warp::shuffle(u[r][0], (warp::lane() + 1) & (mma::warp_size - 1));
      SPTC_UNROLL
      for (int i = 0; i < run; ++i) {
        T sum = (General ? weight(2, 0, z) * below[r][i] : below[r][i]) + centre * u[r][i];
        if (r > 0) sum += weight(1, 0, cells.y() + r) * u[larger(r - 1, 0)][i];
        if (r + 1 < rows) sum += weight(1, 1, cells.y() + r) * u[smaller(r + 1, rows - 1)][i];
        sum += weight(0, 0, cells.x() + i) * (i > 0 ? u[r][larger(i - 1, 0)] : west);
        sum += weight(0, 1, cells.x() + i) * (i + 1 < run ? u[r][smaller(i + 1, run - 1)] : east);
        sums[r][i] = sum;
      }
    }
    return sums;
  }

  SPTC_WARP Plane finish(const Cells& cells, int z, Plane sums, const Plane& above,
                         const Run& north, const Run& south) const {
    SPTC_UNROLL
    for (int i = 0; i < run; ++i) {
      sums[0][i] += weight(1, 0, cells.y()) * north[i];
      sums[rows - 1][i] += weight(1, 1, cells.y() + rows - 1) * south[i];
    }
    Cells::for_cells([&](int r, int i) { sums[r][i] += weight(2, 1, z) * above[r][i]; });
    return sums;
  }

  SPTC_WARP T fixed_share(int a, int index) const {
    return index == 0 ? fixed[a][0] : index == sweep.axis[a].extent - 1 ? fixed[a][1] : 0;
  }

  SPTC_WARP void add_the_rest(const Cells& cells, int l, int z, const Plane& u, Plane& sums) const {
    if (fixed_scale[l] != 0) {
      Cells::for_cells([&](int r, int i) {
        sums[r][i] += fixed_scale[l] * (fixed_share(2, z) + fixed_share(1, cells.y() + r) +
                                        fixed_share(0, cells.x() + i));
      });
    }
    const int plane = cells.source_of(2, z, 0);
    SPTC_NO_UNROLL
    for (int p = 0; p < pointwise_count; ++p) {
      const Pointwise<T>& work = pointwise[p];
      const T scale = work.scale[l];
      if (scale == 0 && work.kind != Pointwise<T>::multiply) continue;
      Plane values;
      if (work.grid.origin != nullptr) {
        values = cells.read(work.grid, plane);
      } else {
        Cells::for_cells([&](int r, int i) { values[r][i] = 1; });
      }
      if (work.kind == Pointwise<T>::add) {
        Cells::for_cells([&](int r, int i) { sums[r][i] += scale * values[r][i]; });
      } else if (work.kind == Pointwise<T>::multiply) {
        Cells::for_cells([&](int r, int i) { sums[r][i] *= scale * values[r][i]; });
      } else {
        Cells::for_cells([&](int r, int i) { sums[r][i] += scale * values[r][i] * u[r][i]; });
      }
    }
  }

  SPTC_WARP void store(const Cells& cells, int z, Plane results) const {
    Cells::for_cells([&](int r, int i) { results[r][i] *= static_cast<T>(sweep.alpha); });
    if constexpr (General) {
      SPTC_NO_UNROLL
      for (int a = 0; a < sweep.addends; ++a) cells.add_to_results(results, sweep.addend[a], z);
    }
    cells.write_results(results, z);
  }
};

}  // namespace sptc::detail::SPTC_BACKEND
