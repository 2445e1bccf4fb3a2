// The two ways to run a slice: a thread for each lane, or one thread that loops over them.
#pragma once

#include <sptc/mma/handoff.hpp>
#include <sptc/spmv/sliced/format.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// Where a step's blocks are among those of the lanes that have one.
template <int Held>
struct Step {
  Array<std::uint32_t, Held> rank;
  std::uint32_t count;
};

struct LaneThreads {
  /// The lanes whose state one thread holds.
  static constexpr int held = 1;

  static SPTC_WARP int lane(int /*l*/) { return warp::lane(); }
  static SPTC_WARP std::uint32_t most(const Array<std::uint32_t, 1>& values) {
    return warp::warp_max(values[0]);
  }
  static SPTC_WARP Step<1> deal(const Array<std::uint32_t, 1>& lengths, std::uint32_t step) {
    const std::uint32_t active = warp::ballot(lengths[0] > step);
    return {{warp::count_bits(active & ((1U << warp::lane()) - 1))}, warp::count_bits(active)};
  }
  /// Leaves the sum of each 2^bits lanes in the first of them.
  template <class T>
  static SPTC_WARP void add_up(Array<T, 1>& sums, int bits) {
    for (int b = 0; b < bits; ++b) sums[0] += warp::shuffle(sums[0], warp::lane() ^ 1 << b);
  }
  /// After the first lane's stores.
  static SPTC_WARP bool arrives_last(std::uint32_t* counter, std::uint32_t count) {
    return warp::ballot(warp::lane() == 0 && warp::arrives_last(counter, count)) != 0;
  }

  /// Gives zero unless it is wanted.
  template <class T>
  static SPTC_WARP T read_once(bool wanted, const T* array, std::uint32_t index) {
    const T* address = warp::advance(array, index);
    decltype(warp::load_once<sizeof(T)>(address)) words{};
    if (wanted) words = warp::load_once<sizeof(T)>(address);
    if constexpr (sizeof(T) == 2) {
      return bit_cast<T>(static_cast<std::uint16_t>(words[0]));
    } else {
      return bit_cast<T>(words);
    }
  }
  static SPTC_WARP void prefetch(const void* first, std::uint32_t bytes) {
    constexpr int line = 128;
    SPTC_NO_UNROLL
    for (std::uint32_t b = warp::lane() * line; b < bytes; b += sliced::lanes * line)
      warp::prefetch(static_cast<const char*>(first) + b);
  }
};

struct LaneLoops {
  static constexpr int held = sliced::lanes;

  static int lane(int l) { return l; }
  static std::uint32_t most(const Array<std::uint32_t, held>& values) {
    std::uint32_t largest = 0;
    for (const std::uint32_t value : values.items) largest = larger(largest, value);
    return largest;
  }
  static Step<held> deal(const Array<std::uint32_t, held>& lengths, std::uint32_t step) {
    Step<held> dealt{};
    for (int l = 0; l < held; ++l) {
      dealt.rank[l] = dealt.count;
      dealt.count += lengths[l] > step ? 1 : 0;
    }
    return dealt;
  }
  template <class T>
  static void add_up(Array<T, held>& sums, int bits) {
    for (int b = 0; b < bits; ++b) {
      for (int l = 0; l < held; l += 2 << b) sums[l] += sums[l + (1 << b)];
    }
  }
  template <class T>
  static T read_once(bool wanted, const T* array, std::uint32_t index) {
    return wanted ? array[index] : T{};
  }
  static void prefetch(const void* /*first*/, std::uint32_t /*bytes*/) {}
};

}  // namespace sptc::detail::SPTC_BACKEND
