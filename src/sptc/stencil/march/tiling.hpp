// How the blocks of a marching kernel share out a box.
//
// A block takes a tile of axes 0 and 1 and marches along axis 2, plane by plane. On a line, the
// "planes" are successive stretches of axis 0. Rows travel to shared memory in chunks of 16 bytes.
#pragma once

#include <sptc/stencil/sweep.hpp>

namespace sptc::detail::stencil {

constexpr int chunk_bytes = 16;
constexpr int sector_bytes = 32;

/// Divides the few thousand chunks of a stage by a smaller number, in two instructions.
class Divisor {
 public:
  SPTC_HOST_DEVICE constexpr explicit Divisor(int value)
      : value_(value), inverse_((1U << shift) / value + 1) {}

  SPTC_HOST_DEVICE constexpr int value() const { return value_; }
  SPTC_HOST_DEVICE constexpr int into(int number) const {
    return static_cast<int>(number * inverse_ >> shift);
  }

 private:
  static constexpr int shift = 20;

  int value_;
  std::uint32_t inverse_;
};

/// The results that a block makes from each plane, and the inputs around them. Sizes count points.
struct Tile {
  SPTC_HOST_DEVICE constexpr Tile(int element_bytes, int results_x, int results_y, int radius_x,
                                  int radius_y, int planes_in_stage)
      : width(results_x),
        height(results_y),
        halo_x(divide_up(radius_x * element_bytes, chunk_bytes) * chunk_bytes / element_bytes),
        halo_y(radius_y),
        pitch(width + 2 * halo_x),
        planes(planes_in_stage),
        chunks(pitch * element_bytes / chunk_bytes),
        rows(height + 2 * halo_y),
        inner_chunks(width * element_bytes / chunk_bytes),
        halo_chunks(chunks.value() - inner_chunks.value()) {}

  SPTC_HOST_DEVICE constexpr int plane_size() const { return pitch * rows.value(); }
  SPTC_HOST_DEVICE constexpr int stage_bytes() const {
    return planes * rows.value() * chunks.value() * chunk_bytes;
  }

  int width;
  int height;
  int halo_x;  ///< whole chunks
  int halo_y;
  int pitch;
  int planes;      ///< that are fetched together, as one stage; 1 if a plane has several rows
  Divisor chunks;  ///< in a row
  Divisor rows;
  Divisor inner_chunks;  ///< a power of two
  Divisor halo_chunks;   ///< on both sides together
};

struct Range {
  int begin;
  int end;

  SPTC_HOST_DEVICE bool contains(int first, int count = 1) const {
    return first >= begin && first + count <= end;
  }
};

struct Tiling {
  int shift;  ///< the tiles start this far before the box, where x is aligned
  int tiles_x;
  int tiles_y;
  int planes;
  int planes_per_block;
  int lead;    ///< how many planes before and after its own a block reads
  int x_step;  ///< from one plane to the next
  int z_step;

  std::int64_t row_stride;  ///< in x, from one row of a stage to the next

  /// Chunks within `plain` on all axes are plain copies. On axis 0, those outside `near` are zero
  /// and the points between are looked up one by one; on each side there are at most 2^fringe_bits.
  Array<Range, 3> plain;
  Range in_place;  ///< `plain` on axis 0, before it is cut to whole chunks
  Range near;
  int fringe_bits;
  bool constant_fringes;  ///< whether they are the same in every plane
  bool zero_beyond;       ///< whether all rows outside `plain` are zero
  bool aligned_inputs;
  /// Of the stages in shared memory, in bytes. Unless a copy's two ends have the same place in
  /// their sectors, each sector is read from L2 twice.
  int stage_offset;
  bool aligned_results;  ///< whether y and the addends allow accesses as wide as a thread's run
  bool has_factors;

  std::uint32_t blocks() const {
    return static_cast<std::uint32_t>(tiles_x) * tiles_y * divide_up(planes, planes_per_block);
  }
};

/// What a kernel asks of its tiling.
struct KernelTraits {
  int lead;
  int run;     ///< the adjacent results that a thread stores at once
  int planes;  ///< of a march on a large grid
  int resident_blocks;
  bool takes_any_skew = false;  ///< so that its tiles need no shift
};

/// Whether all rows of x start alike within their chunks, and those of the other grids within their
/// runs.
bool rows_are_aligned(const Sweep& sweep, int run);

Tiling make_tiling(const Sweep& sweep, const Tile& tile, const KernelTraits& traits);

/// The first result of one block, and its number of planes.
struct BlockRange {
  SPTC_HOST_DEVICE BlockRange(const Tiling& tiling, const Tile& tile, std::uint32_t block) {
    const std::uint32_t column = block / tiling.tiles_x;
    const int first = static_cast<int>(column / tiling.tiles_y) * tiling.planes_per_block;
    x = static_cast<int>(block % tiling.tiles_x) * tile.width - tiling.shift +
        first * tiling.x_step;
    y = static_cast<int>(column % tiling.tiles_y) * tile.height;
    z = first * tiling.z_step;
    planes = smaller(tiling.planes_per_block, tiling.planes - first);
  }

  int x;
  int y;
  int z;
  int planes;
};

}  // namespace sptc::detail::stencil
