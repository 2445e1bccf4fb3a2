// Matches the columns of a window so that each row keeps at most half of every chunk.
//
// A *unit* is half a chunk: two neighbouring slots, or one in tf32. Two units may share a chunk if
// no row has more entries in both together than one unit has slots. A unit without a partner is
// padded.
#pragma once

#include <sptc/core/portable.hpp>

namespace sptc::detail::spmm {

/// Partners are sought within groups of this many units, which bounds one thread's work.
constexpr int group_units = 32;

/// Each free unit takes the first later one that fits. From the rows of a group's slots, it gives
/// their places among the group's chunks, and returns the number of those. Spare slots come last.
SPTC_HOST_DEVICE int match_group(const std::uint16_t* rows, int packed, std::uint8_t* places) {
  const auto some = [&](int unit) {
    return rows[unit * packed] | rows[unit * packed + packed - 1];
  };
  const auto full = [&](int unit) {
    return rows[unit * packed] & rows[unit * packed + packed - 1];
  };
  const auto put = [&](int unit, int half) {
    for (int s = 0; s < packed; ++s)
      places[unit * packed + s] = static_cast<std::uint8_t>(half * packed + s);
  };
  std::uint32_t taken = 0;
  int chunks = 0;
  for (int unit = 0; unit < group_units && some(unit) != 0; ++unit) {
    if ((taken >> unit & 1U) != 0) continue;
    put(unit, 2 * chunks);
    for (int other = unit + 1; other < group_units && some(other) != 0; ++other) {
      if ((taken >> other & 1U) != 0 || (full(unit) & some(other)) != 0 ||
          (some(unit) & full(other)) != 0)
        continue;
      taken |= 1U << other;
      put(other, 2 * chunks + 1);
      break;
    }
    ++chunks;
  }
  return chunks;
}

/// The metadata of one row of a chunk, given the rows of its slots. Zeros fill what entries leave.
SPTC_HOST_DEVICE unsigned nibble_of(const std::uint16_t* rows, int packed, int row) {
  const auto has = [&](unsigned slot) { return (rows[slot] >> row & 1U) != 0; };
  if (packed == 1) return has(1) ? 0xE : 0x4;
  unsigned first = 0;
  while (first < 2 && !has(first)) ++first;
  unsigned second = first + 1;
  while (second < 3 && !has(second)) ++second;
  return first | second << 2;
}

}  // namespace sptc::detail::spmm
