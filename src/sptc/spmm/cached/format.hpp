// The format of `cached`. A *cluster* is eight windows of 16 rows. The columns that it uses are cut
// into *chunks*, each of which fits in shared memory together with its tiles and their values.
//
// The tiles are those of `condensed`, but name slots of the chunk in place of columns.
#pragma once

#include <sptc/core/options.hpp>
#include <sptc/spmm/windows/format.hpp>

namespace sptc::detail::spmm::cached {

constexpr int windows = 8;
constexpr int height = 16 * windows;
constexpr int slots = 256;

/// Where a chunk's records or values are, in runs of 16 bytes.
struct Extent {
  std::uint32_t first;
  std::uint32_t runs;
};

struct alignas(16) Extents {
  Extent records;
  Extent values;
};

struct Chunk {
  Array<std::int32_t, slots> columns;  ///< -1 after the last
  Extents extents;
};

struct alignas(16) Tile {
  /// For each register, the lanes for which it is stored,
  Array<std::uint32_t, 4> lanes;
  /// and where the first of those is among the chunk's values.
  Array<std::uint16_t, 4> starts;
  /// Those of the chunk. Spare ones repeat the first.
  Array<std::uint8_t, 8> slots;
};

/// A window's tiles among those of a chunk.
struct alignas(4) Share {
  std::uint16_t first;
  std::uint16_t count;
};

/// A chunk's records are this, and then its tiles.
using Contents = Array<Share, windows>;
static_assert(sizeof(Contents) == sizeof(Tile));

/// Where an element of a tile is among the chunk's values, if it is stored.
SPTC_HOST_DEVICE int place_of(const Tile& tile, const FragmentSlot& at) {
  return tile.starts[at.reg] + bits_in(tile.lanes[at.reg] & ((1U << at.lane) - 1));
}

}  // namespace sptc::detail::spmm::cached

#define SPTC_DECLARE_CACHED_KERNEL(backend)                                                \
  namespace sptc::detail::backend {                                                        \
  void multiply_cached(void* stream, Precision, const spmm::Tiles& a, const spmm::Panel&); \
  }

SPTC_DECLARE_CACHED_KERNEL(gpu)
SPTC_DECLARE_CACHED_KERNEL(emulated)
#undef SPTC_DECLARE_CACHED_KERNEL
