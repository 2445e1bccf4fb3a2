// The emulator's back end of warp.hpp, but for the tensor-core instructions themselves.
#pragma once

#include <algorithm>
#include <stdexcept>

#include <sptc/mma/emulated_multiply.hpp>
#include <sptc/mma/fibers.hpp>

namespace sptc::detail::mma::emulated {

constexpr bool has_wide_fp64 = true;

template <class T>
T shuffle(T value, int from_lane) {
  struct Operand {
    T sent;
    T received;
    int from;
  } mine{value, value, from_lane % warp_size};
  meet(
      [](void* const* operands) {
        for (int l = 0; l < warp_size; ++l) {
          auto& operand = *static_cast<Operand*>(operands[l]);
          operand.received = static_cast<Operand*>(operands[operand.from])->sent;
        }
      },
      &mine);
  return mine.received;
}

template <class T>
T select(bool condition, T yes, T no) {
  return condition ? yes : no;
}

inline std::uint32_t either(std::uint32_t a, std::uint32_t b) { return a | b; }

template <std::uint32_t (*Combine)(std::uint32_t, std::uint32_t)>
std::uint32_t all_reduce(std::uint32_t value) {
  meet(
      [](void* const* operands) {
        std::uint32_t all = 0;
        for (int l = 0; l < warp_size; ++l) {
          all = Combine(all, *static_cast<std::uint32_t*>(operands[l]));
        }
        for (int l = 0; l < warp_size; ++l) *static_cast<std::uint32_t*>(operands[l]) = all;
      },
      &value);
  return value;
}

inline std::uint32_t ballot(bool vote) { return all_reduce<either>(vote ? 1U << lane() : 0U); }

inline std::uint32_t warp_max(std::uint32_t value) {
  return all_reduce<larger<std::uint32_t>>(value);
}

inline std::uint32_t plus(std::uint32_t a, std::uint32_t b) { return a + b; }

inline std::uint32_t warp_sum(std::uint32_t value) { return all_reduce<plus>(value); }

inline int lowest_bit(std::uint32_t bits) { return bits == 0 ? -1 : __builtin_ctz(bits); }

inline std::uint32_t count_bits(std::uint32_t bits) { return __builtin_popcount(bits); }

inline std::uint32_t join_halves(std::uint32_t low, std::uint32_t high, int half) {
  return ((low >> (16 * half)) & 0xFFFFU) | (high >> (16 * half) << 16);
}

inline void require_alignment(const void* address, std::size_t bytes) {
  if (reinterpret_cast<std::uintptr_t>(address) % bytes != 0) {
    throw std::logic_error("sptc emulator: misaligned address");
  }
}

template <class T>
T load(const T* address) {
  require_alignment(address, sizeof(T));
  return *address;
}

template <class T>
const T* advance(const T* base, std::uint32_t index, std::uint32_t stride = sizeof(T)) {
  return base + std::size_t{index} * (stride / sizeof(T));
}

template <int Bytes>
Array<std::uint32_t, (Bytes + 3) / 4> load_once(const void* address) {
  require_alignment(address, Bytes);
  Array<std::uint32_t, (Bytes + 3) / 4> words{};
  std::memcpy(&words, address, Bytes);
  return words;
}

template <class V>
void store_once(void* address, const V& value) {
  static_assert(sizeof(V) == 8 || sizeof(V) == 16);
  require_alignment(address, sizeof(V));
  std::memcpy(address, &value, sizeof(V));
}

inline void prefetch(const void* /*address*/) {}

template <class Input>
std::uint32_t pack(const Array<float, Input::packed>& values) {
  std::uint32_t word = 0;
  for (int e = 0; e < Input::packed; ++e) {
    word |= std::uint32_t{Input::narrow(values[e])} << (16 * e);
  }
  return word;
}

inline std::uint32_t round_for_tf32(std::uint32_t bits) {
  const auto value = bit_cast<float>(bits);
  if (std::isnan(value)) return Tf32::narrow(value);
  return std::isnormal(value) && std::isfinite(Tf32::widen(bits + 0x1000U)) ? bits + 0x1000U : bits;
}

template <class Input>
typename Input::Sum unpack(typename Input::Element element) {
  return Input::widen(element);
}

/// Returns when the kernel is done.
template <class Kernel>
void launch(void* /*stream*/, std::uint32_t items, int largest_share, const Kernel& kernel) {
  const auto share = static_cast<std::uint32_t>(largest_share);
  run_threads(divide_up(items, share), 1, [&](std::int64_t warp) {
    const auto first = static_cast<std::uint32_t>(warp) * share;
    kernel(first, static_cast<int>(std::min(share, items - first)));
  });
}

}  // namespace sptc::detail::mma::emulated
