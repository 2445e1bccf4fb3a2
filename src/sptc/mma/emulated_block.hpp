// The emulator's back end of block.hpp. Shared memory starts as NaN, and a copy leaves NaN at its
// target until it is waited for, so that a missing wait or barrier shows in the result.
#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include <sptc/mma/emulated.hpp>

namespace sptc::detail::mma::emulated {

constexpr int poison = 0xFF;

template <class V>
V read(const void* from) {
  require_alignment(from, sizeof(V));
  V value;
  std::memcpy(static_cast<void*>(&value), from, sizeof(V));
  return value;
}

template <class V>
void write(void* to, const V& value) {
  require_alignment(to, sizeof(V));
  std::memcpy(to, &value, sizeof(V));
}

template <class V>
V reread(const V* from) {
  return read<V>(from);
}

inline void sync_warp() { ballot(true); }

/// The fibers of a block take turns, so these need no atomics.
inline std::uint32_t swap_if_equal(std::uint32_t* word, std::uint32_t expected,
                                   std::uint32_t value) {
  const std::uint32_t held = *word;
  if (held == expected) *word = value;
  return held;
}

inline void set_bits(std::uint32_t* word, std::uint32_t bits) { *word |= bits; }

inline std::uint32_t draw(std::uint32_t* shared_counter, std::uint32_t count) {
  *shared_counter += count;
  return *shared_counter - count;
}

struct Copy {
  void* to;
  const void* from;
  int bytes;
  int group;
};

struct Copies {
  std::deque<Copy> pending;
  int open_group = 0;
};

/// For each thread of the running block.
inline thread_local std::vector<Copies> copies;

template <int Bytes>
void copy_async(void* to, const void* from) {
  require_alignment(to, Bytes);
  require_alignment(from, Bytes);
  std::memset(to, poison, Bytes);
  Copies& mine = copies[thread()];
  mine.pending.push_back({to, from, Bytes, mine.open_group});
}

inline void copy_or_clear(void* to, const void* from, bool is_copy = true) {
  alignas(16) static constexpr Array<char, 16> nothing{};
  copy_async<16>(to, is_copy ? from : &nothing);
}

inline void commit_copies() { ++copies[thread()].open_group; }

template <int Pending>
void await_copies() {
  Copies& mine = copies[thread()];
  while (!mine.pending.empty() && mine.pending.front().group < mine.open_group - Pending) {
    const Copy& copy = mine.pending.front();
    std::memcpy(copy.to, copy.from, copy.bytes);
    mine.pending.pop_front();
  }
}

inline int most_shared_bytes() { return max_shared_bytes; }

/// Enough that small grids are split among blocks as large ones are on a GPU.
template <class Kernel>
int resident_blocks(int /*shared_bytes*/) {
  return 4;
}

/// A kernel for one kind of GPU may name a limit of its own.
template <class Kernel, class = void>
inline constexpr int shared_limit = max_shared_bytes;
template <class Kernel>
inline constexpr int shared_limit<Kernel, std::void_t<decltype(Kernel::shared_limit)>> =
    Kernel::shared_limit;

/// Returns when the kernel is done.
template <class Kernel>
void launch_blocks(void* /*stream*/, std::uint32_t blocks, int shared_bytes, const Kernel& kernel) {
  if (shared_bytes > shared_limit<Kernel>)
    throw std::logic_error("sptc emulator: too much shared memory");
  std::vector<std::max_align_t> shared(
      divide_up<std::size_t>(shared_bytes, sizeof(std::max_align_t)));
  copies.assign(Kernel::threads, {});
  run_threads(blocks, Kernel::threads / warp_size, [&](std::int64_t block) {
    if (thread() == 0 && shared_bytes > 0) std::memset(shared.data(), poison, shared_bytes);
    sync_block();
    kernel(static_cast<std::uint32_t>(block), shared.data());
  });
}

}  // namespace sptc::detail::mma::emulated
