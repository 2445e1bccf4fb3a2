// Spreads a kernel's items over the warps of a GPU.
//
// Each block fills half or all of a multiprocessor and takes one stretch of the items, so data that
// neighbouring items share stays in its L1; small blocks would scatter them over the chip, and
// gathers would then be bound by the requests that L2 can serve. The warps of a block draw shares
// from a counter, smaller ones towards the end, so that they finish together.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include <sptc/mma/gpu.cuh>

namespace sptc::detail::mma::gpu {

/// For one lane. Unlike atomicAdd, it does not make the compiler look for other active lanes.
SPTC_WARP std::uint32_t draw(std::uint32_t* shared_counter, std::uint32_t count) {
  const auto address = shared_address(shared_counter);
  std::uint32_t first;
  asm volatile("atom.shared.add.u32 %0, [%1], %2;" : "=r"(first) : "r"(address), "r"(count));
  return first;
}

template <class Kernel>
__global__ void __launch_bounds__(Kernel::block_warps* warp_size, Kernel::blocks)
    run_warps(const __grid_constant__ Kernel kernel, std::uint32_t items, std::uint32_t per_block,
              std::uint32_t largest_share) {
  constexpr std::uint32_t shares_of_the_rest = 64;
  __shared__ std::uint32_t next;
  std::uint32_t first = blockIdx.x * per_block;
  const std::uint32_t end = min(first + per_block, items);
  if (threadIdx.x == 0) next = first;
  __syncthreads();
  while (true) {
    const std::uint32_t count = max(min((end - first) / shares_of_the_rest, largest_share), 1U);
    if (lane() == 0) first = draw(&next, count);
    first = shuffle(first, 0);
    if (first >= end) return;
    // The shuffle keeps the compiler from working the count out again inside the kernel's loop.
    kernel(first, static_cast<int>(shuffle(min(count, end - first), 0)));
  }
}

inline void require(cudaError_t error) {
  if (error != cudaSuccess) {
    throw std::runtime_error(std::string("sptc: a kernel launch failed: ") +
                             cudaGetErrorString(error));
  }
}

template <class Kernel>
void launch(void* stream, std::uint32_t items, int largest_share, const Kernel& kernel) {
  if (items == 0) return;
  int device = 0;
  int multiprocessors = 0;
  require(cudaGetDevice(&device));
  require(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  const auto per_block = divide_up<std::uint32_t>(items, multiprocessors * Kernel::blocks);
  const auto warps = smaller<std::uint32_t>(per_block, Kernel::block_warps);
  run_warps<<<divide_up(items, per_block), warps * warp_size, 0,
              static_cast<cudaStream_t>(stream)>>>(kernel, items, per_block, largest_share);
  require(cudaGetLastError());
}

}  // namespace sptc::detail::mma::gpu
