// The GPU back end of block.hpp.
#pragma once

#include <sptc/mma/gpu_launch.cuh>

namespace sptc::detail::mma::gpu {

SPTC_WARP int thread() { return static_cast<int>(threadIdx.x); }

SPTC_WARP void sync_block() { __syncthreads(); }

SPTC_WARP void sync_warp() { __syncwarp(); }

SPTC_WARP std::uint32_t swap_if_equal(std::uint32_t* word, std::uint32_t expected,
                                      std::uint32_t value) {
  return atomicCAS(word, expected, value);
}

SPTC_WARP void set_bits(std::uint32_t* word, std::uint32_t bits) { atomicOr(word, bits); }

template <class V>
using Words = std::conditional_t<sizeof(V) == 16, uint4,
                                 std::conditional_t<sizeof(V) == 8, uint2, std::uint32_t>>;

template <class V>
SPTC_WARP V read(const void* from) {
  const Words<V> words = *static_cast<const Words<V>*>(from);
  return bit_cast<V>(words);
}

template <class V>
SPTC_WARP void write(void* to, const V& value) {
  *static_cast<Words<V>*>(to) = bit_cast<Words<V>>(value);
}

template <class V>
SPTC_WARP V reread(const V* from) {
  static_assert(sizeof(V) == sizeof(uint4));
  uint4 w;
  asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];"
               : "=r"(w.x), "=r"(w.y), "=r"(w.z), "=r"(w.w)
               : "r"(shared_address(from)));
  return bit_cast<V>(w);
}

template <int Bytes>
SPTC_WARP void copy_async(void* to, const void* from) {
  const auto address = shared_address(to);
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" : : "r"(address), "l"(from));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;"
                 :
                 : "r"(address), "l"(from), "n"(Bytes));
  }
}

SPTC_WARP void copy_or_clear(void* to, const void* from, bool is_copy = true) {
  asm volatile(
      "{.reg .pred clear; setp.eq.u32 clear, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, "
      "clear;}"
      :
      : "r"(shared_address(to)), "l"(from), "r"(static_cast<unsigned>(is_copy)));
}

SPTC_WARP void commit_copies() { asm volatile("cp.async.commit_group;"); }

template <int Pending>
SPTC_WARP void await_copies() {
  asm volatile("cp.async.wait_group %0;" : : "n"(Pending) : "memory");
}

template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, Kernel::blocks)
    run_blocks(const __grid_constant__ Kernel kernel) {
  extern __shared__ uint4 shared[];
  // On sm_90 the address comes from a slow register, which the compiler would read at every use.
  const auto address = shuffle(shared_address(shared), 0);
  kernel(blockIdx.x, __cvta_shared_to_generic(address));
}

inline int most_shared_bytes() {
  int device = 0;
  int bytes = 0;
  require(cudaGetDevice(&device));
  require(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
  return bytes;
}

/// Also allows the kernel that much shared memory, so it must come before a launch.
template <class Kernel>
int resident_blocks(int shared_bytes) {
  struct Answer {
    int device = -1;
    int shared_bytes = 0;
    int blocks = 0;
  };
  thread_local Answer last;
  int device = 0;
  require(cudaGetDevice(&device));
  if (last.device == device && last.shared_bytes == shared_bytes) return last.blocks;
  int multiprocessors = 0;
  int each = 0;
  require(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  require(cudaFuncSetAttribute(run_blocks<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               most_shared_bytes()));
  require(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, run_blocks<Kernel>, Kernel::threads,
                                                        shared_bytes));
  last = {device, shared_bytes, larger(each, 1) * multiprocessors};
  return last.blocks;
}

template <class Kernel>
void launch_blocks(void* stream, std::uint32_t blocks, int shared_bytes, const Kernel& kernel) {
  run_blocks<<<blocks, Kernel::threads, shared_bytes, static_cast<cudaStream_t>(stream)>>>(kernel);
  require(cudaGetLastError());
}

}  // namespace sptc::detail::mma::gpu
