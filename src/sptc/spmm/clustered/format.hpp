// The format of `clustered`: windows of 64 rows, in tiles of 32 slots that are 2:4 in every row.
//
// A tile has a header of fixed size. Of its operand A, only registers that hold an entry are
// stored: warp by warp, register by register and lane by lane, from a multiple of 16 bytes on.
#pragma once

#include <sptc/core/options.hpp>
#include <sptc/mma/warpgroup_shapes.hpp>
#include <sptc/spmm/windows/format.hpp>

namespace sptc::detail::spmm::clustered {

constexpr int height = 64;
constexpr int slots = 32;
constexpr int chunk_slots = 4;
constexpr int warps = mma::warpgroup_warps;
/// The registers of A in one run of 16 bytes.
constexpr int run_registers = 4;

/// Where a tile's registers are among the values, in runs.
struct alignas(8) Extent {
  std::uint32_t first;
  std::uint32_t runs;
};

struct alignas(16) Header {
  Array<std::int32_t, slots> columns;
  /// For each warp: word 2 g + h has rows g and g + 8 of chunks 4 h to 4 h + 3.
  Array<Array<std::uint32_t, 16>, warps> metadata;
  /// For each warp and register, the lanes for which it is stored.
  Array<Array<std::uint32_t, 4>, warps> lanes;
  Extent extent;
  /// The tile's registers that are stored before each warp's.
  Array<std::uint16_t, warps> before;
};

/// Slots of one window, which are matched among themselves and get whole tiles.
struct Part {
  static constexpr int most_slots = 2048;

  std::int64_t first;
  std::int64_t count;
};

/// The work of matching, and what it gives.
struct Matching {
  std::uint32_t count;
  const Part* parts;
  const std::uint64_t* rows;  ///< each slot's
  std::uint16_t* places;      ///< each slot's, among those of its part's tiles
  std::int32_t* tiles;        ///< how many each part has
};

}  // namespace sptc::detail::spmm::clustered

#define SPTC_DECLARE_CLUSTERED_KERNELS(backend)                                    \
  namespace sptc::detail::backend {                                                \
  /* False if the compiler was too old for the product's. */                       \
  bool has_clustered_kernels();                                                    \
  void multiply_clustered(void* stream, Precision precision, const spmm::Tiles& a, \
                          const spmm::Panel& panel);                               \
  void match_slots(void* stream, const spmm::clustered::Matching& matching);       \
  }

SPTC_DECLARE_CLUSTERED_KERNELS(gpu)
SPTC_DECLARE_CLUSTERED_KERNELS(emulated)
#undef SPTC_DECLARE_CLUSTERED_KERNELS
