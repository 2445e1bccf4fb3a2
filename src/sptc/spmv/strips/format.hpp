// The strips format, as the builder writes it and the kernel reads it. docs/strips.md has the
// picture.
//
// A *strip* is one to three neighbouring rows with one list of columns. A *tile* is the strips that
// one warp multiplies together, and a *step* is the part of a tile that it loads at once: up to
// `step_slots` columns, or *slots*, for each lane. Each step is one record in a stream of bytes:
//
//   column offsets, low 16 bits | high 16 bits, if wide | values, row by row | row offsets, if listed
#pragma once

#include <sptc/mma/shapes.hpp>

#ifndef SPTC_S64
#define SPTC_S64 4
#endif
#ifndef SPTC_RESIDENT
#define SPTC_RESIDENT 16
#endif
#ifndef SPTC_PREFETCH
#define SPTC_PREFETCH 1
#endif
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
/// One 16-bit number for each lane. Records begin at multiples of this.
constexpr int unit_bytes = 64;
/// The row offset of a lane that ends with no row's sum.
constexpr std::uint16_t no_row = 0xFFFF;

/// 128 bits of indices and of 16-bit values a lane; fp64 takes fewer, to fit in registers.
template <class Input>
constexpr int step_slots = sizeof(typename Input::Element) == sizeof(double) ? SPTC_S64 : 8;

struct alignas(16) Step {
  std::uint32_t record;      ///< in units
  std::int32_t column_base;  ///< what the column offsets count from
  std::int32_t row_base;     ///< likewise for rows; for a long piece, its place among the partial sums
  std::uint32_t slots : 4;
  std::uint32_t height : 2;
  std::uint32_t kind_bits : 2;
  std::uint32_t first : 1;  ///< of its tile
  std::uint32_t last : 1;
  std::uint32_t wide : 1;    ///< the columns span more than 16 bits
  std::uint32_t listed : 1;  ///< otherwise lane l has row row_base + l; set in last steps only
  std::uint32_t mixed : 1;   ///< each row has its own exponent, in a separate array
  std::uint32_t : 3;
  std::int32_t exponent : 16;  ///< otherwise the tile's values were all scaled by 2^-exponent

  SPTC_HOST_DEVICE Kind kind() const { return static_cast<Kind>(kind_bits); }
  SPTC_HOST_DEVICE bool is_long() const { return kind() >= Kind::long_row; }

  // Places within the record, in bytes.
  SPTC_HOST_DEVICE int high_offsets_at() const { return static_cast<int>(slots) * unit_bytes; }
  SPTC_HOST_DEVICE int values_at(int row, int value_bytes) const {
    return static_cast<int>(slots) * ((wide ? 2 : 1) * unit_bytes + row * warp_size * value_bytes);
  }
  SPTC_HOST_DEVICE int rows_at(int value_bytes) const {
    return values_at(static_cast<int>(height), value_bytes);
  }
  SPTC_HOST_DEVICE int units(int value_bytes) const {
    return rows_at(value_bytes) / unit_bytes + (listed ? 1 : 0);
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

/// What the kernel needs for y = alpha * A * x + beta * addend.
template <class Scalar>
struct Arguments {
  const Step* steps;  ///< followed by 32 empty steps, each the first of a tile
  const unsigned char* stream;
  const std::int16_t* exponents;  ///< for each step and lane
  double* partial_sums;
  std::int64_t step_count;
  int warp_steps;  ///< a warp takes the tiles that begin within its share of this many steps
  int height;      ///< of the tallest strip
  Scalar alpha;
  const Scalar* x;
  Scalar beta;
  const Scalar* addend;  ///< may be y; not read if beta is zero
  Scalar* y;
};

}  // namespace sptc::detail::strips
