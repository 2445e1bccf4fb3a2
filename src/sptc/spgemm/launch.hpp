// What the kernels of C = A B are given. They see all three matrices as made of full square blocks,
// whose rows are a *node*; a matrix without any has blocks of one entry.
#pragma once

#include <sptc/sparse/csr.hpp>

namespace sptc::detail::spgemm {

/// In the symbolic phase, the count of a node that has more blocks than the kernel could hold.
constexpr std::int32_t too_many = INT32_MAX;
/// The largest hash set, and the bits of the bitmap that serves beyond it.
constexpr int largest_set = 1024;
constexpr int bitmap_bits = 1 << 18;

/// One launch of the symbolic phase, which either counts the blocks of nodes or lists their
/// columns.
struct Symbolic {
  Pattern a;
  Pattern b;
  int block;
  /// Those to be done: the ones in the list, or else each `stride`th.
  std::int64_t nodes;
  const std::int32_t* list;
  std::int64_t stride;
  /// Of a node's hash set, a power of two; zero for the bitmap.
  int capacity;
  /// So many lanes share a node, and so many of those a row of B. Both are powers of two.
  int lanes;
  int lanes_on_row;
  std::int32_t* counts;
  /// Null while counting.
  const std::int64_t* offsets;
  std::int32_t* indices;
  /// If it is not null, counting leaves each node's sorted columns here, `capacity` apart, and
  /// listing only copies them.
  std::uint32_t* stash;

  SPTC_HOST_DEVICE std::int64_t node(std::int64_t i) const {
    return list != nullptr ? list[i] : i * stride;
  }
};

/// A group of lanes sums a *piece* of a node in shared memory.
struct Numeric {
  Csr a;
  Csr b;
  int block;
  const std::int64_t* offsets;
  const std::int32_t* indices;
  double* values;
  int lanes;
  int capacity;  ///< of a piece, in blocks
  std::int64_t pieces;
  /// Each node's first; null if every node is one piece.
  const std::int64_t* first_pieces;
};

/// The shared memory that a piece takes for each block: its sums and its column.
SPTC_HOST_DEVICE constexpr int bytes_of_block(int block) { return 8 * block * block + 4; }

}  // namespace sptc::detail::spgemm

#define SPTC_DECLARE_SPGEMM(backend)                                 \
  namespace sptc::detail::backend {                                  \
  void run_product_task(void* stream, const spgemm::Symbolic& task); \
  void run_product_task(void* stream, const spgemm::Numeric& task);  \
  }

SPTC_DECLARE_SPGEMM(gpu)
SPTC_DECLARE_SPGEMM(emulated)
#undef SPTC_DECLARE_SPGEMM
