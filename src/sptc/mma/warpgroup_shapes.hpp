// Hopper's sparse instruction m64nNk32 in 16 bits, which reads B from shared memory, and A from
// there or from registers.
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

/// B as 32 rows of N adjacent values. They are cut into *bands* of up to 128 bytes, in which the
/// chunks of 16 bytes are permuted so that eight rows cover all banks.
template <int N>
struct SharedRows {
  static_assert(N == 32 || N == 64 || N == 128);
  static constexpr int rows = 32;
  static constexpr int chunks = N / 8;
  static constexpr int row_bytes = N == 32 ? 64 : 128;  ///< in one band
  static constexpr int band_bytes = rows * row_bytes;

  Array<char, 2 * N * rows> bytes;

  static SPTC_HOST_DEVICE constexpr unsigned offset(unsigned row, unsigned chunk) {
    return chunk / 8 * band_bytes + row * row_bytes +
           (chunk % 8 ^ (N == 32 ? row / 2 % 4 : row % 8)) * 16;
  }
};

constexpr int shared_rows_alignment = 1024;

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
