// Hopper's sparse instruction m64nNk32 in f16, which reads B from shared memory, and A from there
// or from registers.
//
// Warp w of the four has rows 16 w to 16 w + 15 of A and of the sums. Its metadata, and its sums in
// each group of 8 columns, lie as in Sparse<F16, 32>.
#pragma once

#include <sptc/mma/shapes.hpp>

namespace sptc::detail::mma {

constexpr int warpgroup_warps = 4;
constexpr int warpgroup_size = warpgroup_warps * warp_size;
/// What Hopper can give to a block.
constexpr int hopper_shared_bytes = 227 << 10;

/// A factor is made of *cores*: 16 bytes along k for each of 8 rows of A, or of 8 columns of B.
/// The cores of the same 8 lie together; A has only its kept values.
constexpr int core_bytes = 128;

/// A thread's, for N = 8 `Groups`.
template <int Groups>
using WarpgroupSums = Array<float, 4 * Groups>;

/// Points in three dimensions, from which bulk copies take boxes of one size. The origin and the
/// strides, which are in bytes, are multiples of 16.
struct BoxSource {
  const void* origin;
  int element_bytes;
  Array<int, 3> extent;
  Array<std::int64_t, 2> stride;  ///< on axes 1 and 2
  Array<int, 3> box;
};

/// Counts arrivals and copied bytes in shared memory, round after round.
struct alignas(8) Mailbox {
  std::uint64_t state;
};

}  // namespace sptc::detail::mma
