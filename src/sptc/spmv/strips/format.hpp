// The strips format, as the builder writes it and the kernel reads it. docs/methods/strips.md has
// the picture.
//
// A *strip* is one to three neighbouring rows with one list of columns. A *tile* is the strips that
// one warp multiplies together, and a *step* is the part of a tile that it loads at once: up to
// `step_slots` columns, or *slots*, for each lane. Each step is one record in a stream of bytes:
//
//   high halves of the column offsets, if wide | row offsets, if listed or wide | low halves |
//   values, row by row
//
// The value of padding is +0, and that of a stored zero -0.
#pragma once

#include <sptc/mma/shapes.hpp>

namespace sptc::detail::strips {

using mma::warp_size;

enum class Kind : std::uint32_t {
  short_rows,     ///< 32 rows, a lane each
  medium_strips,  ///< 8 strips, a quad of lanes each; lane t ends with the sum of the strip's row t
  long_row,       ///< one row on all lanes; lane 0 ends with its sum
  long_piece,     ///< the same for a part of a row, whose sum goes to the partial sums
};

constexpr int max_height = 3;
/// The steps of one tile and those of one warp's share must together fit in a ballot.
constexpr int max_tile_steps = 16;
constexpr int max_warp_steps = 16;
/// How far ahead a warp prefetches steps, and so how many empty ones must follow the last.
constexpr int steps_ahead = 128;
constexpr int spare_steps = steps_ahead + warp_size;
/// One 16-bit number for each lane. Records begin at multiples of this.
constexpr int unit_bytes = 64;
/// The row offset of a lane that ends with no row's sum.
constexpr std::uint16_t no_row = 0xFFFF;

/// 128 bits of indices and of 16-bit values a lane; fp64 takes fewer, to fit in registers.
template <class Input>
constexpr int step_slots = sizeof(typename Input::Element) == sizeof(double) ? 4 : 8;

// The parts of a record, in bytes from its low column offsets. With the optional parts in front,
// no place depends on a flag, and the kernel's addresses are constants.
constexpr int rows_at = -unit_bytes;
SPTC_HOST_DEVICE constexpr int high_offsets_at(int slots) { return rows_at - slots * unit_bytes; }
SPTC_HOST_DEVICE constexpr int values_at(int slots, int row, int value_bytes) {
  return slots * (unit_bytes + row * warp_size * value_bytes);
}

struct alignas(16) Step {
  enum Flag : std::uint32_t {
    first = 1U << 8,  ///< of its tile
    last = 1U << 9,
    wide = 1U << 10,    ///< the columns span more than 16 bits
    listed = 1U << 11,  ///< otherwise lane l has row row_base + l; set in last steps only
    mixed = 1U << 12,   ///< each row has its own exponent, in a separate array; likewise
  };

  std::uint32_t record;      ///< where its low column offsets begin, in units
  std::int32_t column_base;  ///< what the column offsets count from
  std::int32_t row_base;  ///< likewise for rows; for a long piece, its place among the partial sums
  /// Slots, height, kind, flags and exponent. Bit-fields would cost the kernel many instructions.
  std::uint32_t bits;

  static SPTC_HOST_DEVICE std::uint32_t shape(int slots, int height, Kind kind) {
    return static_cast<std::uint32_t>(slots | height << 4) | static_cast<std::uint32_t>(kind) << 6;
  }
  SPTC_HOST_DEVICE int slots() const { return static_cast<int>(bits & 15U); }
  SPTC_HOST_DEVICE int height() const { return static_cast<int>(bits >> 4 & 3U); }
  SPTC_HOST_DEVICE Kind kind() const { return static_cast<Kind>(bits >> 6 & 3U); }
  SPTC_HOST_DEVICE bool is_long() const { return kind() >= Kind::long_row; }
  SPTC_HOST_DEVICE bool is(Flag flag) const { return (bits & flag) != 0; }
  SPTC_HOST_DEVICE void set(Flag flag, bool on) { bits = on ? bits | flag : bits & ~flag; }
  /// Unless they are mixed, the tile's values were all scaled by 2^-exponent.
  SPTC_HOST_DEVICE int exponent() const { return static_cast<std::int32_t>(bits) >> 16; }
  SPTC_HOST_DEVICE void set_exponent(int e) {
    bits = (bits & 0xFFFFU) | static_cast<std::uint32_t>(e) << 16;
  }

  /// The units before and after the place that `record` names.
  SPTC_HOST_DEVICE int units_before() const { return is(wide) ? slots() + 1 : is(listed) ? 1 : 0; }
  SPTC_HOST_DEVICE int units_after(int value_bytes) const {
    return values_at(slots(), height(), value_bytes) / unit_bytes;
  }
};
static_assert(sizeof(Step) == 16);

/// Where a lane's element for one slot lies, in bytes from the start of its part of a record.
///
/// The slots are split into *planes* by the binary digits of their count, largest first: 7 slots
/// are planes of 4, 2 and 1. Within a plane a lane's elements lie together, in runs of at most 128
/// bits, lane after lane. So a full step is read by 128-bit loads, and no step stores spare slots.
SPTC_HOST_DEVICE int element_at(int slots, int slot, int lane, int element_bytes) {
  int plane = 8;
  int before = 0;
  while ((slots & plane) == 0 || slot >= before + plane) {
    before += slots & plane;
    plane /= 2;
  }
  const int run = smaller(plane, 16 / element_bytes);
  const int in_run = (slot - before) % run;
  return ((slot - in_run) * warp_size + lane * run + in_run) * element_bytes;
}

/// The lane at whose place a short row's values are stored if a sparse instruction will multiply
/// them: lanes 1 and 2 of each quad trade.
SPTC_HOST_DEVICE int sparse_order(int lane) {
  return (lane & ~3) | (lane & 1) << 1 | (lane >> 1 & 1);
}

/// What the kernel needs for y = alpha * A * x + beta * addend.
template <class Scalar>
struct Arguments {
  const Step* steps;  ///< followed by `spare_steps` empty ones, each the first of a tile
  const unsigned char* stream;
  const std::int16_t* exponents;  ///< for each step and lane
  double* partial_sums;
  std::uint32_t step_count;
  int height;                ///< of the tallest strip
  bool mostly_single_steps;  ///< whether most steps are whole tiles
  Scalar alpha;
  const Scalar* x;
  Scalar beta;
  const Scalar* addend;  ///< may be y; not read if beta is zero
  Scalar* y;
  int warp_steps = 8;  ///< the largest share; a warp takes the tiles that begin within its share
};

}  // namespace sptc::detail::strips
