// The sliced format.
//
// A *slice* is a warp's work: consecutive nodes, with 1, 2, 4, ... or 32 lanes each. A node's lanes
// take its blocks in turn, one a step. A step is stored for the lanes that still have a block, side
// by side, so that loads are contiguous and nothing is padded.
#pragma once

#include <sptc/sparse/rows.hpp>

namespace sptc::detail::sliced {

constexpr int lanes = 32;
constexpr int largest_block = 5;
/// The most vectors that one launch takes.
constexpr int most_vectors = 32;

constexpr std::uint32_t hot_bit = 1U << 31;

enum class Columns {
  stored,
  hot,  ///< stored, and some name a place in shared memory
  tabled,
};

struct alignas(16) Slice {
  std::uint64_t first : 40;  ///< among the stored blocks
  std::uint64_t count : 16;
  std::uint64_t lane_bits : 3;  ///< the logarithm of a node's lanes
  std::uint64_t wide : 1;       ///< whether the differences of columns have high halves
  std::uint64_t piece : 1;      ///< whether it is a part of one long node
  std::int32_t node;
  /// A lane's first column is stored as its difference from this, and each other from the one
  /// before.
  std::uint32_t base;

  /// How many of a node's blocks go to this lane.
  SPTC_HOST_DEVICE int share(int lane, int blocks) const {
    const int most = (1 << lane_bits) - 1;
    return (blocks + most - (lane & most)) >> lane_bits;
  }
};

/// Its pieces are consecutive slices, whose sums a second kernel adds up, unless there are
/// `arrivals`.
struct LongNode {
  std::uint32_t first_slice;
  std::uint32_t pieces;
};

struct alignas(8) Piece {
  std::uint32_t before;  ///< of the same node
  std::uint32_t count;
};

struct Arrays {
  int block = 1;
  int scalar_bytes = 8;
  int value_bytes = 8;
  double unit = 1;
  std::int32_t nodes = 0;
  std::uint32_t slice_count = 0;
  std::uint32_t long_count = 0;
  Slice* slices = nullptr;
  /// Where as many equal parts of the work as there are slices begin, and where the last ends.
  std::uint32_t* parts = nullptr;
  Piece* pieces = nullptr;  ///< for each slice
  int piece_blocks = 0;
  LongNode* long_nodes = nullptr;
  /// Only in a small matrix of single entries, where the warp that ends a row last adds up its
  /// pieces. At a row's first piece, how many have ended; zero between products.
  std::uint32_t* arrivals = nullptr;
  void* partial_sums = nullptr;  ///< `block` for each slice; vector after vector
  /// For each lane of each slice: its number of steps or, with a table, its row's span.
  Tags tags{};
  std::uint16_t* lows = nullptr;
  std::uint16_t* highs = nullptr;
  /// Where a stored column has `hot_bit`, its other bits are a place in this list.
  const std::int32_t* hot = nullptr;
  int hot_count = 0;
  bool in_stretches = false;
  bool short_rows = false;
  /// In place of stored columns: each distinct row's columns, less its own number.
  const Span* spans = nullptr;
  const std::int32_t* table = nullptr;
  /// A step has the first entries of all its blocks, then the second ones, and so on, row by row.
  void* values = nullptr;
};

}  // namespace sptc::detail::sliced
