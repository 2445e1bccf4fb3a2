// The GPU back end of warp.hpp, but for the tensor-core instructions themselves.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include <sptc/mma/gpu_multiply.cuh>

namespace sptc::detail::mma::gpu {

constexpr unsigned all_lanes = 0xFFFFFFFFU;
constexpr int block_warps = 4;

/// Whether the m16n8 shapes exist in fp64 on the architecture being compiled.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
constexpr bool has_wide_fp64 = false;
#else
constexpr bool has_wide_fp64 = true;
#endif

SPTC_WARP int lane() { return static_cast<int>(threadIdx.x % warp_size); }

template <class T>
SPTC_WARP T shuffle(T value, int from_lane) {
  return __shfl_sync(all_lanes, value, from_lane);
}

SPTC_WARP std::uint32_t ballot(bool vote) { return __ballot_sync(all_lanes, vote); }

SPTC_WARP std::uint32_t warp_max(std::uint32_t value) {
  return __reduce_max_sync(all_lanes, value);
}

SPTC_WARP int lowest_bit(std::uint32_t bits) { return __ffs(static_cast<int>(bits)) - 1; }

SPTC_WARP std::uint32_t join_halves(std::uint32_t low, std::uint32_t high, int half) {
  return __byte_perm(low, high, half == 0 ? 0x5410 : 0x7632);
}

/// Reads data that other lanes or warps will read too, through L1.
template <class T>
SPTC_WARP T load(const T* address) {
  if constexpr (sizeof(T) == sizeof(uint4)) {
    return bit_cast<T>(__ldg(reinterpret_cast<const uint4*>(address)));
  } else {
    return __ldg(address);
  }
}

/// Reads 2, 4, 8 or 16 aligned bytes that nobody will read again, without displacing others in L1.
/// Two bytes are extended with zeros.
template <int Bytes>
SPTC_WARP Array<std::uint32_t, (Bytes + 3) / 4> load_once(const void* address) {
  Array<std::uint32_t, (Bytes + 3) / 4> w;
  if constexpr (Bytes == 2) {
    asm volatile("ld.global.nc.L1::no_allocate.u16 %0, [%1];" : "=r"(w[0]) : "l"(address));
  } else if constexpr (Bytes == 4) {
    asm volatile("ld.global.nc.L1::no_allocate.u32 %0, [%1];" : "=r"(w[0]) : "l"(address));
  } else if constexpr (Bytes == 8) {
    asm volatile("ld.global.nc.L1::no_allocate.v2.u32 {%0,%1}, [%2];"
                 : "=r"(w[0]), "=r"(w[1])
                 : "l"(address));
  } else {
    static_assert(Bytes == 16);
    asm volatile("ld.global.nc.L1::no_allocate.v4.u32 {%0,%1,%2,%3}, [%4];"
                 : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                 : "l"(address));
  }
  return w;
}

/// The whole warp starts an asynchronous copy of a range, aligned to 16 bytes, into L2.
SPTC_WARP void prefetch(const unsigned char* address, std::uint32_t bytes) {
#if __CUDA_ARCH__ >= 900
  if (lane() == 0 && bytes > 0) {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" : : "l"(address), "r"(bytes));
  }
#else
  constexpr std::uint32_t line = 128;
  for (std::uint32_t at = lane() * line; at < bytes; at += warp_size * line) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address + at));
  }
#endif
}

template <class Input>
SPTC_WARP std::uint32_t pack(const Array<float, Input::packed>& values) {
  std::uint32_t word;
  if constexpr (std::is_same_v<Input, F16>) {
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(values[0]), "f"(values[1]));
  } else if constexpr (std::is_same_v<Input, Bf16>) {
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(values[0]), "f"(values[1]));
  } else {
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(values[0]));
  }
  return word;
}

template <class Input>
SPTC_WARP typename Input::Sum unpack(typename Input::Element element) {
  if constexpr (std::is_same_v<Input, F16>) {
    return __half2float(__ushort_as_half(element));
  } else {
    return Input::widen(element);
  }
}

template <class Kernel>
__global__ void __launch_bounds__(block_warps* warp_size, Kernel::resident_warps / block_warps)
    run_warps(const __grid_constant__ Kernel kernel, std::int64_t warps) {
  // The shuffle lets the compiler see that the number is the same in all lanes.
  const std::int64_t warp =
      std::int64_t{blockIdx.x} * block_warps + shuffle(threadIdx.x / warp_size, 0);
  if (warp < warps) kernel(warp);
}

/// `Kernel::resident_warps` is how many warps a multiprocessor must be able to hold at once.
template <class Kernel>
void launch(void* stream, std::int64_t warps, const Kernel& kernel) {
  if (warps == 0) return;
  const auto blocks = static_cast<unsigned>(divide_up<std::int64_t>(warps, block_warps));
  run_warps<<<blocks, block_warps * warp_size, 0, static_cast<cudaStream_t>(stream)>>>(kernel,
                                                                                       warps);
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
    throw std::runtime_error(std::string("sptc: a kernel launch failed: ") +
                             cudaGetErrorString(error));
  }
}

}  // namespace sptc::detail::mma::gpu
