// The tiles of Hopper's tiled kernel, and its table of weights.
//
// An instruction serves 16 rows of 128 points for each warp. In a volume those are neighbours on
// axis 1; in a plane they are four apart on axis 2. That makes a warpgroup's *tile*. The inputs of
// a tile arrive in *stages*: plane by plane in a volume, and otherwise all at once.
#pragma once

#include <optional>

#include <sptc/stencil/warpgroup/format.hpp>

namespace sptc::detail::stencil::warpgroup {

constexpr int tile_width = band::warp_width;
constexpr int tile_rows = 16;  ///< of each warp
constexpr int row_inputs = tile_width + 2 * band::window_lead;

SPTC_HOST_DEVICE constexpr int tile_height(bool volume) { return volume ? tile_rows : 1; }
SPTC_HOST_DEVICE constexpr int tile_depth(bool volume) {
  return mma::warpgroup_warps * tile_rows / tile_height(volume);
}
/// A row as it is fetched has room for any alignment. Its chunks of 16 bytes are odd in number, so
/// that eight rows start in different banks.
SPTC_HOST_DEVICE constexpr int fetched_row_bytes(int element_bytes) {
  return row_inputs * element_bytes + 16;
}
constexpr int most_rows = tile_depth(false) + 2 * Stencil::max_radius;
/// For the mailboxes and other small things: before the table, and after each warpgroup's rows.
constexpr int note_bytes = 128;

struct Instruction {
  std::uint16_t slice;  ///< the first of its four in the table
  std::uint16_t row;    ///< the first of its 16 in the stage
};
constexpr int most_instructions = 320;

/// What follows from the terms' offsets alone.
struct Layout {
  bool volume;
  bool split;  ///< whether a second table, of low parts, follows the first
  int lead;    ///< the radius on axis 2
  int halo;    ///< and on axis 1
  int rows;    ///< of a stage
  int slices;  ///< in a table, with three of zeros around each pass
  int group_bytes;
  int groups;  ///< the warpgroups that share a block and its tables
  /// Where each stage's instructions start, and in between, where its shifted ones do.
  Array<std::int16_t, 2 * (mma::warpgroup_warps + 2 * Stencil::max_radius) + 1> start;
  Array<Instruction, most_instructions> instruction;

  SPTC_HOST_DEVICE int stages() const { return volume ? mma::warpgroup_warps + 2 * lead : 1; }
  SPTC_HOST_DEVICE int table_bytes() const { return (split ? 2 : 1) * slices * unit_bytes; }
  int shared_bytes() const { return note_bytes + table_bytes() + groups * group_bytes; }
  /// For one tile.
  int products() const { return (split ? 3 : 1) * start[2 * stages()]; }
};

/// The registers allow no more in a block.
constexpr int most_groups(int element_bytes) { return element_bytes == 2 ? 3 : 2; }

/// Nothing if no kernel serves the types, or if the table leaves no room for two warpgroups.
std::optional<Layout> lay_out(const std::vector<Term>& terms, band::MmaKind mma_kind,
                              Storage storage, int dimensions);

/// Each lane's metadata, in which selector 1 is for shifted passes, and then the tables.
std::vector<band::Piece> pack(const std::vector<Term>& terms, const Layout& layout,
                              const band::Packed& packed);

constexpr int metadata_pieces = mma::warp_size / 4;

struct Tables {
  Layout layout;
  int excess;
  const band::Piece* memory;
};

}  // namespace sptc::detail::stencil::warpgroup
