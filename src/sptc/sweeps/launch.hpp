// What the kernels of a sweep are given. In each, a result is its own flag: the array starts full
// of a NaN that no result has, and whoever needs an entry polls it. Thread blocks draw tickets and
// wait only for earlier ones, so none waits for a block that has not started.
#pragma once

#include <sptc/sparse/csr.hpp>
#include <sptc/sweeps/pencils.hpp>

namespace sptc::detail::sweeps {

SPTC_HOST_DEVICE double awaited_value() { return bit_cast<double>(UINT64_MAX); }
SPTC_HOST_DEVICE bool is_awaited(double value) {
  return bit_cast<std::uint64_t>(value) == UINT64_MAX;
}
/// Data may hold any NaN, and pass it on.
SPTC_HOST_DEVICE double as_result(double value) {
  return is_awaited(value) ? bit_cast<double>(UINT64_MAX >> 1) : value;
}

/// The entries for which each row waits: its first ones, or in an upper triangle its last.
struct Triangle {
  Pattern pattern;
  bool is_upper;
  const std::int32_t* counts;

  SPTC_HOST_DEVICE std::int64_t begin(std::int64_t row) const {
    return is_upper ? pattern.offsets[row + 1] - counts[row] : pattern.offsets[row];
  }
  /// A row's turn in a sequential sweep, and the reverse.
  SPTC_HOST_DEVICE std::int64_t turn(std::int64_t row) const {
    return is_upper ? pattern.rows - 1 - row : row;
  }
};

/// A row's level is one more than the highest of those that it waits for.
struct Levelling {
  Triangle triangle;
  std::int32_t* levels;  ///< all -1
  /// No level is counted beyond this, and once one has reached it the rest are given it unseen.
  std::int32_t highest;
  /// Both zero: the ticket, and whether that has happened.
  std::int32_t* state;
};

/// Some rows of one level, for one warp. Each has a power of two of lanes. Their entries are stored
/// step by step, with one for each lane that is in use; a negative index stands for none.
struct alignas(16) Slice {
  std::int64_t first_entry;
  std::int32_t first_row;  ///< in the order of the sweep
  /// In its tile. It waits for the group before; in the order by levels, all are zero.
  std::int32_t group;
  /// First come the entries whose unknowns are polled, by column, and then those that are in the
  /// tile's ring, by their place there.
  std::int32_t far_steps;
  std::int32_t near_steps;
  std::int16_t rows;
  /// At its group's barrier, which expects one for each warp. A warp arrives with its last slice
  /// of the group, and the group's last slice also stands for the warps that have none.
  std::int16_t arrivals;
  std::int32_t lane_bits;

  SPTC_HOST_DEVICE int lanes() const { return rows << lane_bits; }
  /// Where the row at this place in the order has its entry k.
  SPTC_HOST_DEVICE std::int64_t entry(std::int64_t place, int k) const {
    return first_entry + std::int64_t{k >> lane_bits} * lanes() +
           ((place - first_row) << lane_bits) + (k & ((1 << lane_bits) - 1));
  }
};

/// A tile keeps its latest unknowns in shared memory.
constexpr int ring_size = 4096;
constexpr int warps_of_tile = 32;
/// Groups take them in turn. No warp is more groups ahead of another than there are warps.
constexpr int barriers_of_tile = 2 * warps_of_tile;

constexpr int value_codes = 256;

/// Doubles, floats, or bytes that each name a number in the table.
struct Values {
  const void* data;
  int bytes;
  const double* table = nullptr;

  SPTC_HOST_DEVICE double widen(double value) const { return value; }
  SPTC_HOST_DEVICE double widen(float value) const { return value; }
  SPTC_HOST_DEVICE double widen(std::uint8_t code) const { return table[code]; }
  double operator[](std::int64_t e) const {
    if (bytes == 1) return widen(static_cast<const std::uint8_t*>(data)[e]);
    return bytes == 4 ? static_cast<const float*>(data)[e] : static_cast<const double*>(data)[e];
  }
};

/// The right-hand sides of a substitution lie one after another, and so do its results.
struct Unknowns {
  std::int64_t rows;
  int columns;
  const double* b;
  double* x;              ///< all awaited
  std::uint32_t* ticket;  ///< one for each column

  /// The blocks of all columns run together, so each fills the others' waits.
  SPTC_HOST_DEVICE Unknowns for_block(std::uint32_t block) const {
    const std::uint32_t column = block % columns;
    return {rows, 1, b + column * rows, x + column * rows, ticket + column};
  }
};

/// x = factor * b - T x. A thread block takes a tile of slices.
struct Substitution {
  std::int64_t tiles;
  const std::int64_t* first_slices;
  const Slice* slices;
  const std::int32_t* rows;
  const std::int32_t* indices;
  Values values;
  double factor;
  Unknowns unknowns;
};

/// The same on a grid. A thread block takes a pencil.
struct PencilSubstitution {
  Pencils grid;
  Values values;
  double factor;
  Unknowns unknowns;
};

/// ILU(0), with L's entries and U's in the places of A's. A warp takes a row.
struct Elimination {
  Csr a;
  const std::int32_t* rows;  ///< each after those that it waits for
  double shift;
  /// A pivot that is no larger than this has the amount added.
  double least_pivot;
  double pivot_shift;
  double* factors;  ///< all awaited
  std::uint32_t* ticket;

  SPTC_HOST_DEVICE double mended(double pivot) const {
    return pivot <= least_pivot && pivot >= -least_pivot ? pivot + pivot_shift : pivot;
  }
};

}  // namespace sptc::detail::sweeps

#define SPTC_DECLARE_SWEEPS(backend)                                         \
  namespace sptc::detail::backend {                                          \
  void run_sweep_task(void* stream, const sweeps::Levelling& task);          \
  void run_sweep_task(void* stream, const sweeps::Substitution& task);       \
  void run_sweep_task(void* stream, const sweeps::PencilSubstitution& task); \
  void run_sweep_task(void* stream, const sweeps::Elimination& task);        \
  }

SPTC_DECLARE_SWEEPS(gpu)
SPTC_DECLARE_SWEEPS(emulated)
#undef SPTC_DECLARE_SWEEPS
