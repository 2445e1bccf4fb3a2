// For the host's kernels that Kokkos does not compile.
#pragma once

namespace sptc::detail {

#if defined(__x86_64__) && defined(__GNUC__) && !defined(__CUDACC__)

template <class Body>
[[gnu::target("avx2"), gnu::flatten]] void call_with_avx2(const Body& body) {
  body();
}

/// Calls a copy of the body, and of all that it calls inline, that uses AVX2 if the processor has
/// it. That has no fused multiply-add, so the bits are the same.
template <class Body>
void with_wide_vectors(const Body& body) {
  if (__builtin_cpu_supports("avx2")) return call_with_avx2(body);
  body();
}

#else

template <class Body>
void with_wide_vectors(const Body& body) {
  body();
}

#endif

/// Numbers side by side in a vector register, or in two; `Unaligned` is for reads and writes.
template <class T>
struct Lanes {
  static constexpr int count = 4;
  using Register [[gnu::vector_size(count * sizeof(T))]] = T;
  using Unaligned [[gnu::vector_size(count * sizeof(T)), gnu::aligned(sizeof(T)), gnu::may_alias]] =
      T;

  static const Unaligned* at(const T* values) { return reinterpret_cast<const Unaligned*>(values); }
  static Unaligned* at(T* values) { return reinterpret_cast<Unaligned*>(values); }
};

}  // namespace sptc::detail
