// The loop that all tuned stencil kernels share: planes pass through a ring in shared memory.
//
// A kernel reads each plane once and adds its share to all the results that depend on it, which it
// holds in registers. The oldest of those is then complete. A kernel names its `stages`, its `run`
// of adjacent results and its `tile()`, and has the members `sweep` and `tiling`.
#pragma once

#include <sptc/stencil/march/fetch.hpp>
#include <sptc/stencil/march/store.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// Its rows start on whole chunks, wherever they do in x; see also skewed_ring.hpp.
template <class T, class Kernel>
class AlignedRing {
 public:
  /// Whether a stage is known to be one plane.
  static constexpr bool has_single_planes = false;

  SPTC_WARP AlignedRing(const Kernel& kernel, const stencil::Tile& tile,
                        const stencil::BlockRange& range, void* shared)
      : kernel_(kernel),
        tile_(tile),
        fetcher_(kernel.sweep, tile, kernel.tiling, range),
        shared_(static_cast<T*>(shared)) {}

  SPTC_WARP const T* planes_on(const T* input, int count) const {
    return input + count * tile_.plane_size();
  }
  SPTC_WARP T* stage(int slot, int /*plane*/) const {
    return shared_ + (Kernel::own_bytes + kernel_.tiling.stage_offset) / sizeof(T) +
           slot * tile_.planes * tile_.plane_size();
  }
  SPTC_WARP void fetch(int slot, int plane, int count) {
    fetcher_.fetch(stage(slot, plane), plane, count);
  }
  SPTC_WARP void settle(int /*slot*/, int /*plane*/, int /*count*/) const {}

 private:
  const Kernel& kernel_;
  const stencil::Tile& tile_;
  Fetcher<T, Kernel::threads, Kernel::stages> fetcher_;
  T* shared_;
};

/// For each stage of the block's march, calls `begin(planes, count)`, and then `take(plane)`
/// for every `planes_at_once` of its planes, unless the warp is `idle`. Any planes that the last
/// call takes beyond the march's end hold nonsense.
template <class Kernel, class Ring, class Begin, class Take>
SPTC_WARP void march(const Kernel& kernel, const stencil::Tile& tile,
                     const stencil::BlockRange& range, Ring& ring, bool idle, const Begin& begin,
                     const Take& take) {
  constexpr int stages = Kernel::stages;
  const int total = range.planes + 2 * kernel.tiling.lead;
  const int ahead = (stages - 1) * tile.planes;
  int slot = 0;
  SPTC_NO_UNROLL
  for (int first = -ahead; first < total; first += tile.planes) {
    if (first >= 0) {
      warp::await_copies<stages - 2>();
      ring.settle(slot + 1 == stages ? 0 : slot + 1, first, smaller(tile.planes, total - first));
      warp::sync_block();
    }
    const int next = first + ahead;
    if (next < total) ring.fetch(slot, next, smaller(tile.planes, total - next));
    warp::commit_copies();
    slot = slot + 1 == stages ? 0 : slot + 1;
    if (first < 0 || idle) continue;
    const auto* plane = ring.stage(slot, first);
    const int count = Ring::has_single_planes ? 1 : smaller(tile.planes, total - first);
    begin(plane, count);
    SPTC_NO_UNROLL
    for (int left = count; left > 0; left -= Kernel::planes_at_once) {
      take(plane);
      plane = ring.planes_on(plane, Kernel::planes_at_once);
    }
  }
}

/// Makes room for a new plane of results: each sum moves one place towards completion.
template <class Sums, int Depth>
SPTC_WARP void retire_oldest(Array<Sums, Depth>& sums) {
  SPTC_UNROLL
  for (int j = 1; j < Depth; ++j) sums[j - 1] = sums[j];
  sums[Depth - 1] = {};
}

/// The kernel's own, and an AlignedRing.
template <class Kernel>
int march_bytes(const Kernel& kernel) {
  return Kernel::own_bytes + Kernel::stages * kernel.tile().stage_bytes() + stencil::sector_bytes;
}

template <class Kernel>
void launch_march(void* stream, Kernel kernel, int lead, int planes, int extra_bytes = 0) {
  const stencil::Tile tile = kernel.tile();
  const int bytes = march_bytes(kernel) + extra_bytes;
  kernel.tiling = stencil::make_tiling(
      kernel.sweep, tile, {lead, Kernel::run, planes, warp::resident_blocks<Kernel>(bytes)});
  warp::launch_blocks(stream, kernel.tiling.blocks(), bytes, kernel);
}

}  // namespace sptc::detail::SPTC_BACKEND
