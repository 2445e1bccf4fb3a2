// Loads a lane's slots from the planes of a record into registers; see `element_at`.
#pragma once

#include <sptc/mma/warp.hpp>
#include <sptc/spmv/strips/format.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// Each plane has a fixed place among a lane's `Slots` register positions, so that no register is
/// indexed at run time: with 8, the planes of 4, 2 and 1 begin at positions 0, 4 and 6.
template <int Slots>
SPTC_WARP bool position_is_filled(std::uint32_t slots, int position) {
  const int behind = Slots - 1 - position;
  const int plane = behind >= 4 ? 4 : behind >= 2 ? 2 : behind;
  return (slots & (Slots | plane)) != 0;
}

template <int Plane, int Position, int ElementBytes, int Words>
SPTC_WARP void load_plane(Array<std::uint32_t, Words>& words, const unsigned char* from, int lane) {
  constexpr int run = smaller(Plane * ElementBytes, 16);
  SPTC_UNROLL
  for (int done = 0; done < Plane * ElementBytes; done += run) {
    const auto loaded = warp::load_once<run>(from + (done * mma::warp_size + lane * run));
    SPTC_UNROLL
    for (int w = 0; w < (run + 3) / 4; ++w) {
      words[(Position * ElementBytes + done) / 4 + w] = loaded[w];
    }
  }
}

template <int Slots, int Plane, int ElementBytes, int Words>
SPTC_WARP void load_small_planes(Array<std::uint32_t, Words>& words, const unsigned char* from,
                                 std::uint32_t slots, int lane) {
  if ((slots & Plane) != 0) {
    const std::uint32_t before = slots & (Slots - 2 * Plane);
    load_plane<Plane, Slots - 2 * Plane, ElementBytes>(
        words, from + before * (mma::warp_size * ElementBytes), lane);
  }
  if constexpr (Plane > 1) {
    load_small_planes<Slots, Plane / 2, ElementBytes>(words, from, slots, lane);
  }
}

/// Positions that no plane fills are zero.
template <int Slots, int ElementBytes>
SPTC_WARP Array<std::uint32_t, Slots * ElementBytes / 4> load_slots(const unsigned char* from,
                                                                    std::uint32_t slots, int lane) {
  Array<std::uint32_t, Slots * ElementBytes / 4> words{};
  if (slots == Slots) {
    load_plane<Slots, 0, ElementBytes>(words, from, lane);
  } else {
    load_small_planes<Slots, Slots / 2, ElementBytes>(words, from, slots, lane);
  }
  return words;
}

}  // namespace sptc::detail::SPTC_BACKEND
