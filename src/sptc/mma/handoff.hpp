// What a kernel may use to hand values from one warp to another while both run, in addition to
// block.hpp. Both back ends offer, in the namespace `warp`:
//
//   draw_ticket(counter)        adds one to a word in global memory, and gives what it held
//   arrives_last(counter, n)    whether n - 1 others have come before, whose stores it then sees;
//                               the last one leaves the counter at zero
//   publish(address, value)     a store to global memory that other thread blocks will see
//   poll(address)               a load that sees such stores, sooner or later
//   set_barrier(word, count)    makes a shared word a barrier whose phases take so many arrivals
//   arrive(word, count)         for the whole warp: adds so many arrivals, after its stores
//   await_phase(word, phase)    for the whole warp: waits for the end of this phase, which must be
//                               the current one or the one before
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

SPTC_WARP void set_barrier(std::uint64_t* word, int count) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;"
               :
               : "r"(shared_address(word)), "r"(count * warp_size)
               : "memory");
}

/// Each lane arrives for its own stores, since racecheck cannot follow one lane arriving for all.
SPTC_WARP void arrive(std::uint64_t* word, int count) {
#if __CUDA_ARCH__ >= 900
  if (count > 1) {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0], %1;"
                 :
                 : "r"(shared_address(word)), "r"(count)
                 : "memory");
    return;
  }
#else
  if (count > 1)
    asm volatile("mbarrier.arrive.noComplete.shared.b64 _, [%0], %1;"
                 :
                 : "r"(shared_address(word)), "r"(count - 1)
                 : "memory");
#endif
  if (count > 0)
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" : : "r"(shared_address(word)) : "memory");
}

#if __CUDA_ARCH__ >= 900
#define SPTC_TEST_PHASE "mbarrier.try_wait.parity.shared.b64"
#else
#define SPTC_TEST_PHASE "mbarrier.test_wait.parity.shared.b64"
#endif

SPTC_WARP void await_phase(const std::uint64_t* word, int phase) {
  for (std::uint32_t has_ended = 0; has_ended == 0;) {
    asm volatile("{ .reg .pred p; " SPTC_TEST_PHASE " p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                 : "=r"(has_ended)
                 : "r"(shared_address(word)), "r"(phase & 1)
                 : "memory");
  }
}

#undef SPTC_TEST_PHASE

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

struct Barrier {
  std::int16_t count;
  std::int16_t missing;
  std::int32_t phase;
};

inline void set_barrier(std::uint64_t* word, int count) {
  const auto arrivals = static_cast<std::int16_t>(count);
  *word = bit_cast<std::uint64_t>(Barrier{arrivals, arrivals, 0});
}

inline void arrive(std::uint64_t* word, int count) {
  sync_warp();
  if (lane() != 0) return;
  auto barrier = bit_cast<Barrier>(*word);
  barrier.missing = static_cast<std::int16_t>(barrier.missing - count);
  if (barrier.missing == 0) barrier = {barrier.count, barrier.count, barrier.phase + 1};
  *word = bit_cast<std::uint64_t>(barrier);
}

/// Like the GPU, it knows only whether a phase is odd.
inline void await_phase(const std::uint64_t* word, int phase) {
  while (ballot((bit_cast<Barrier>(*word).phase - phase) % 2 == 0) != 0) pause();
}

}  // namespace sptc::detail::mma::emulated

#endif
