// The plainest way to spread items over a GPU.
#pragma once

#include <sptc/mma/block.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// The compiler sees that all lanes get the same.
SPTC_WARP std::uint32_t warp_in_block() {
  return warp::shuffle(warp::thread() / mma::warp_size, 0);
}

/// A warp for each item. The whole GPU moves through the matrix together, so x stays in L2.
template <class Work, int Warps>
struct WarpEach {
  static constexpr int block_warps = 8;
  static constexpr int threads = block_warps * mma::warp_size;
  static constexpr int blocks = Warps / block_warps;

  Work work;
  std::uint32_t count;

  SPTC_WARP void operator()(std::uint32_t block, void* /*shared*/) const {
    const std::uint32_t item = block * block_warps + warp_in_block();
    if (item < count) work(item);
  }
};

/// A multiprocessor is to hold that many warps.
template <int Warps = 32, class Work>
void launch_each(void* stream, std::uint32_t count, const Work& work) {
  using Kernel = WarpEach<Work, Warps>;
  if (count == 0) return;
  warp::launch_blocks(stream, divide_up<std::uint32_t>(count, Kernel::block_warps), 0,
                      Kernel{work, count});
}

}  // namespace sptc::detail::SPTC_BACKEND
