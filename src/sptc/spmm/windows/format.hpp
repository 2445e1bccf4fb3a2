// What the tensor-core formats have in common.
//
// A *window* is 8 to 128 rows. *Condensing* lists the columns that they use, in rising order;
// each has a *slot*. A *tile* is as many slots as one instruction takes, and spare slots name the
// column -1. Every window has at least one tile.
#pragma once

#include <sptc/mma/shapes.hpp>
#include <sptc/spmm/panel.hpp>

namespace sptc::detail::spmm {

/// The slots of a tile, by the values in a register: 2 for 16-bit types, else 1.
SPTC_HOST_DEVICE constexpr int tile_slots(int packed) { return 8 * packed; }

/// Where a slot's column is listed: the two registers of B that a lane gathers are side by side.
SPTC_HOST_DEVICE constexpr std::int64_t listed(std::int64_t slot, int packed) {
  const int k = static_cast<int>(slot & (tile_slots(packed) - 1));
  const int word = k >> (packed - 1);
  return slot - k + (word % 4 * 2 + word / 4) * packed + (k & (packed - 1));
}

SPTC_HOST_DEVICE constexpr int bits_in(std::uint32_t word) {
  word -= word >> 1 & 0x55555555U;
  word = (word & 0x33333333U) + (word >> 2 & 0x33333333U);
  return static_cast<int>(((word + (word >> 4)) & 0x0F0F0F0FU) * 0x01010101U >> 24);
}

/// The lane, the register and its half that hold an element of a 16-row operand A.
struct FragmentSlot {
  int lane;
  int reg;
  int half;
};

SPTC_HOST_DEVICE constexpr FragmentSlot fragment_slot(int row, int k, int packed) {
  const int word = k >> (packed - 1);
  return {row % 8 * 4 + word % 4, row / 8 + 2 * (word / 4), k & (packed - 1)};
}

/// The first lane of each quad whose row is among the lowest eight bits.
SPTC_HOST_DEVICE constexpr std::uint32_t lanes_of_rows(std::uint32_t rows) {
  rows = ((rows & 0xFFU) | (rows & 0xFFU) << 12) & 0x000F000FU;
  rows = (rows | rows << 6) & 0x03030303U;
  return (rows | rows << 3) & 0x11111111U;
}

// A tile may store only the registers that hold an entry. `lanes` then has, for each of the four,
// the lanes for which it is stored.

SPTC_HOST_DEVICE constexpr int stored_registers(const std::uint32_t* lanes, int registers = 4) {
  int count = 0;
  for (int r = 0; r < registers; ++r) count += bits_in(lanes[r]);
  return count;
}

SPTC_HOST_DEVICE constexpr bool is_stored(const std::uint32_t* lanes, const FragmentSlot& at) {
  return (lanes[at.reg] >> at.lane & 1U) != 0;
}

SPTC_HOST_DEVICE constexpr int stored_before(const std::uint32_t* lanes, const FragmentSlot& at) {
  return stored_registers(lanes, at.reg) + bits_in(lanes[at.reg] & ((1U << at.lane) - 1));
}

/// Windows of one height, ready to multiply.
struct Tiles {
  Schedule schedule;
  const std::int32_t* columns = nullptr;
  const void* values = nullptr;
  /// condensed: for each tile and register of A, the lanes for which it is stored.
  /// matched: for each tile, eight words of metadata. clustered: its header, with its columns.
  /// cached: the records of its chunks, which are in `columns`.
  const std::uint32_t* words = nullptr;
  /// condensed: for each tile, the registers that are stored before it.
  const std::int64_t* value_starts = nullptr;
  /// cached: the most that a chunk's records and values take.
  int chunk_bytes = 0;
};

/// Some rows of a matrix, in windows of one height.
struct Windows {
  int height = 16;
  std::int64_t count = 0;
  /// Places in the format's order; null if the windows follow one another from the first row.
  const std::int32_t* first_rows = nullptr;
  const std::int32_t* order = nullptr;

  SPTC_HOST_DEVICE std::int64_t first_row(std::int64_t window) const {
    return first_rows != nullptr ? first_rows[window] : window * height;
  }
  SPTC_HOST_DEVICE std::int64_t row_at(std::int64_t place) const {
    return order != nullptr ? order[place] : place;
  }
};

/// One pass of condensing. A window with many entries is merged in *parts*, by ranges of columns.
struct Merge {
  static constexpr int part_entries = 4096;

  Pattern pattern;
  Windows windows;
  std::int64_t parts = 0;
  const std::int64_t* part_starts = nullptr;  ///< for each window, and an end
  /// The first pass only gives this: each part's count of slots.
  std::int32_t* counts = nullptr;

  const std::int64_t* slots_before = nullptr;  ///< each part's, without padding
  const std::int64_t* first_groups = nullptr;  ///< each window's, in groups of slots
  int group = 1;
  int packed = 1;
  std::int32_t* columns = nullptr;
  void* masks = nullptr;  ///< if given: each slot's rows, as bits, of which there are at least 16
  /// Each entry's *cell*: `first_cell`, plus its slot times the height, plus its row in the window.
  void* cells = nullptr;
  bool wide_cells = false;
  std::int64_t first_cell = 0;
};

}  // namespace sptc::detail::spmm
