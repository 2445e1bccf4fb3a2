// The marching kernel of `swapped` on Hopper, for planes. A block takes a strip of long rows.
#pragma once

#include <sptc/stencil/warpgroup/filler.hpp>
#include <sptc/stencil/warpgroup/stepper.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class T, bool Large>
struct MarchingKernel {
  static constexpr int threads = 3 * mma::warpgroup_size;
  static constexpr int blocks = 1;
  static constexpr int shared_limit = mma::hopper_shared_bytes;
  static constexpr int width = stencil::warpgroup::march_width(sizeof(T), Large);
  using Shared = Ring<T, width>;

  stencil::Sweep sweep;
  stencil::warpgroup::March march;

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    Shared& ring = *static_cast<Shared*>(shared);
    if (warp::thread() < Shared::slots) {
      warp::prepare(&ring.filled[warp::thread()], 1);
      warp::prepare(&ring.emptied[warp::thread()], 2 * mma::warpgroup_warps);
    }
    if (warp::thread() < Shared::buffers)
      warp::prepare(&ring.arrived[warp::thread()], Shared::height);
    warp::sync_block();
    const int number = warp::shuffle(warp::thread() / mma::warp_size, 0);
    const int group = number / mma::warpgroup_warps;
    const int first_step = static_cast<int>(block / march.strips) * march.length;
    const Strip strip{static_cast<int>(block % march.strips) * width, first_step * Shared::height,
                      smaller(march.length, march.steps - first_step)};
    const StripWarp told(sweep, march, strip, number % mma::warpgroup_warps);
    if (group == 0) {
      warp::keep_registers<(Large ? 72 : 88)>();
      SlotFiller<T, width>(told, ring).run();
    } else {
      warp::claim_registers<(Large ? 216 : 208)>();
      Stepper<T, width, Large>(told, ring).run(group - 1);
    }
  }
};

}  // namespace sptc::detail::SPTC_BACKEND
