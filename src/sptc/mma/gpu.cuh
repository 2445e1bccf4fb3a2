// The GPU back end of warp.hpp, but for the tensor-core instructions and the launch.
#pragma once

#include <cuda_fp16.h>

#include <sptc/mma/gpu_multiply.cuh>

namespace sptc::detail::mma::gpu {

constexpr unsigned all_lanes = 0xFFFFFFFFU;

/// Whether the m16n8 shapes exist in fp64 on the architecture being compiled.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
constexpr bool has_wide_fp64 = false;
#else
constexpr bool has_wide_fp64 = true;
#endif

SPTC_WARP int lane() {
  int number;
  asm("mov.u32 %0, %%laneid;" : "=r"(number));
  __builtin_assume(number >= 0 && number < warp_size);
  return number;
}

/// A choice by lane that stays one instruction. Given several on one condition, the compiler may
/// branch, and a shuffle inside such a branch is very slow.
template <class T>
SPTC_WARP T select(bool condition, T yes, T no) {
  if constexpr (sizeof(T) == 8) {
    asm("{.reg .pred p; setp.ne.u32 p, %2, 0; selp.f64 %0, %0, %1, p;}"
        : "+d"(yes)
        : "d"(no), "r"(static_cast<unsigned>(condition)));
    return yes;
  } else {
    auto word = bit_cast<std::uint32_t>(yes);
    asm("{.reg .pred p; setp.ne.u32 p, %2, 0; selp.b32 %0, %0, %1, p;}"
        : "+r"(word)
        : "r"(bit_cast<std::uint32_t>(no)), "r"(static_cast<unsigned>(condition)));
    return bit_cast<T>(word);
  }
}

template <class T>
SPTC_WARP T shuffle(T value, int from_lane) {
  return __shfl_sync(all_lanes, value, from_lane);
}

SPTC_WARP std::uint32_t ballot(bool vote) { return __ballot_sync(all_lanes, vote); }

SPTC_WARP std::uint32_t warp_max(std::uint32_t value) {
  return __reduce_max_sync(all_lanes, value);
}

SPTC_WARP std::uint32_t warp_sum(std::uint32_t value) {
  return __reduce_add_sync(all_lanes, value);
}

SPTC_WARP int lowest_bit(std::uint32_t bits) { return __ffs(static_cast<int>(bits)) - 1; }

SPTC_WARP std::uint32_t count_bits(std::uint32_t bits) { return __popc(bits); }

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

/// Hides how the address was made. The compiler would otherwise take it apart again, and spend five
/// instructions in place of one on each address that is derived from it.
template <class T>
SPTC_WARP const T* advance(const T* base, std::uint32_t index, std::uint32_t stride = sizeof(T)) {
  const T* address = base + std::size_t{index} * (stride / sizeof(T));
  asm("" : "+l"(address));
  return address;
}

/// Reads 2, 4, 8 or 16 aligned bytes that nobody will read again, so that the caches drop them
/// first. Two bytes are extended with zeros.
template <int Bytes>
SPTC_WARP Array<std::uint32_t, (Bytes + 3) / 4> load_once(const void* address) {
  Array<std::uint32_t, (Bytes + 3) / 4> w;
  if constexpr (Bytes == 2) {
    asm volatile("ld.global.cs.nc.u16 %0, [%1];" : "=r"(w[0]) : "l"(address));
  } else if constexpr (Bytes == 4) {
    asm volatile("ld.global.cs.nc.u32 %0, [%1];" : "=r"(w[0]) : "l"(address));
  } else if constexpr (Bytes == 8) {
    asm volatile("ld.global.cs.nc.v2.u32 {%0,%1}, [%2];" : "=r"(w[0]), "=r"(w[1]) : "l"(address));
  } else {
    static_assert(Bytes == 16);
    asm volatile("ld.global.cs.nc.v4.u32 {%0,%1,%2,%3}, [%4];"
                 : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                 : "l"(address));
  }
  return w;
}

/// Writes 8 or 16 aligned bytes that nobody will read soon, so that the caches drop them first.
template <class V>
SPTC_WARP void store_once(void* address, const V& value) {
  using Words = std::conditional_t<sizeof(V) == sizeof(uint2), uint2, uint4>;
  __stcs(static_cast<Words*>(address), bit_cast<Words>(value));
}

/// As the instructions for shared memory take it.
SPTC_WARP std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

/// Starts to bring the 128 bytes around an address into L2.
SPTC_WARP void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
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

/// Adds half a unit in tf32's last place, so that the tensor cores, which cut the low bits off, get
/// the nearest value. Unlike `pack`, it never turns a finite value into Inf.
SPTC_WARP std::uint32_t round_for_tf32(std::uint32_t bits) {
  return __float_as_uint(
      __fmaf_rz(__uint_as_float(bits & 0xFF800000U), 0x1p-11F, __uint_as_float(bits)));
}

template <class Input>
SPTC_WARP typename Input::Sum unpack(typename Input::Element element) {
  if constexpr (std::is_same_v<Input, F16>) {
    return __half2float(__ushort_as_half(element));
  } else {
    return Input::widen(element);
  }
}

}  // namespace sptc::detail::mma::gpu
