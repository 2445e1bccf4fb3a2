// Small helpers that host code, Kokkos kernels and CUDA kernels all share.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define SPTC_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define SPTC_HOST_DEVICE inline
#endif

#ifdef __CUDA_ARCH__
#define SPTC_UNROLL _Pragma("unroll")
#define SPTC_PRAGMA(text) _Pragma(#text)
#define SPTC_UNROLL_BY(count) SPTC_PRAGMA(unroll(count))
#define SPTC_NO_UNROLL _Pragma("unroll 1")
#else
#define SPTC_UNROLL
#define SPTC_UNROLL_BY(count)
#define SPTC_NO_UNROLL
#endif

namespace sptc::detail {

template <class To, class From>
SPTC_HOST_DEVICE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

template <class T>
SPTC_HOST_DEVICE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
SPTC_HOST_DEVICE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
SPTC_HOST_DEVICE constexpr T divide_up(T count, T group) {
  return (count + group - 1) / group;
}

/// A fixed-size value that device code may use; indexed by constants, it stays in registers.
template <class T, int Size>
struct Array {
  T items[Size];

  SPTC_HOST_DEVICE constexpr T& operator[](int i) { return items[i]; }
  SPTC_HOST_DEVICE constexpr const T& operator[](int i) const { return items[i]; }
};

}  // namespace sptc::detail
