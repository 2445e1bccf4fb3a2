// What a kernel may use to hand values from one warp to another while both run, in addition to
// block.hpp. Both back ends offer, in the namespace `warp`:
//
//   draw_ticket(counter)        adds one to a word in global memory, and gives what it held
//   arrives_last(counter, n)    whether n - 1 others have come before, whose stores it then sees;
//                               the last one leaves the counter at zero
//   publish(address, value)     a store to global memory that other thread blocks will see
//   poll(address)               a load that sees such stores, sooner or later
//   count_up(word)              for the whole warp: adds one to a shared word, after its stores
//   await_count(word, count)    for the whole warp: waits until it has reached that
//   pause()                     for the whole warp, between two polls
//   prefetch_near(address)      into the multiprocessor's own cache, ahead of a wait
//
// The emulator runs one thread block after another, so a block may wait only for earlier tickets.
#pragma once

#include <sptc/mma/block.hpp>

#ifdef SPTC_COMPILE_FOR_GPU

namespace sptc::detail::mma::gpu {

SPTC_WARP std::uint32_t draw_ticket(std::uint32_t* counter) { return atomicAdd(counter, 1); }

SPTC_WARP bool arrives_last(std::uint32_t* counter, std::uint32_t count) {
  std::uint32_t before;
  asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
               : "=r"(before)
               : "l"(counter), "r"(count - 1)
               : "memory");
  return before == count - 1;
}

SPTC_WARP void publish(double* address, double value) {
  asm volatile("st.relaxed.gpu.global.f64 [%0], %1;" : : "l"(address), "d"(value));
}
SPTC_WARP void publish(std::int32_t* address, std::int32_t value) {
  asm volatile("st.relaxed.gpu.global.s32 [%0], %1;" : : "l"(address), "r"(value));
}

SPTC_WARP double poll(const double* address) {
  double value;
  asm volatile("ld.relaxed.gpu.global.f64 %0, [%1];" : "=d"(value) : "l"(address));
  return value;
}
SPTC_WARP float poll(const float* address) {
  float value;
  asm volatile("ld.relaxed.gpu.global.f32 %0, [%1];" : "=f"(value) : "l"(address));
  return value;
}

SPTC_WARP std::int32_t poll(const std::int32_t* address) {
  std::int32_t value;
  asm volatile("ld.relaxed.gpu.global.s32 %0, [%1];" : "=r"(value) : "l"(address));
  return value;
}

/// A multiprocessor serves a warp's accesses to shared memory in their order. A fence would also
/// wait for the loads from global memory that are under way.
SPTC_WARP void count_up(std::uint32_t* word) {
  __syncwarp();
  const auto address = static_cast<std::uint32_t>(__cvta_generic_to_shared(word));
  if (lane() == 0) asm volatile("red.shared.add.u32 [%0], 1;" : : "r"(address) : "memory");
}

SPTC_WARP void await_count(const std::uint32_t* word, std::uint32_t count) {
  while (*static_cast<const volatile std::uint32_t*>(word) < count) {
  }
  __syncwarp();
}

SPTC_WARP void pause() {}

SPTC_WARP void prefetch_near(const void* address) {
  asm volatile("prefetch.global.L1 [%0];" : : "l"(address));
}

}  // namespace sptc::detail::mma::gpu

#else

namespace sptc::detail::mma::emulated {

inline std::uint32_t draw_ticket(std::uint32_t* counter) { return (*counter)++; }

/// A CPU's threads use it too.
inline bool arrives_last(std::uint32_t* counter, std::uint32_t count) {
  if (__atomic_add_fetch(counter, 1, __ATOMIC_ACQ_REL) < count) return false;
  *counter = 0;
  return true;
}

template <class T>
void publish(T* address, T value) {
  *address = value;
}

template <class T>
T poll(const T* address) {
  return *address;
}

inline void prefetch_near(const void* /*address*/) {}

inline void count_up(std::uint32_t* word) {
  sync_warp();
  if (lane() == 0) ++*word;
}

inline void await_count(const std::uint32_t* word, std::uint32_t count) {
  while (ballot(*word < count) != 0) pause();
}

}  // namespace sptc::detail::mma::emulated

#endif
