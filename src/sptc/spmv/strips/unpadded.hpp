// Zeros of padding would carry an Inf or NaN to rows that do not have its column. So a tile in fp64
// that has met one is summed again, entry by entry.
#pragma once

#include <sptc/mma/constants.hpp>
#include <sptc/spmv/strips/format.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// A lane's part of one row of its strip, in one step.
template <class Scalar>
SPTC_WARP double sum_of_entries(const strips::Arguments<Scalar>& in, const strips::Step& step,
                                int row) {
  const unsigned char* record = warp::advance(in.stream, step.record, strips::unit_bytes);
  const int slots = step.slots();
  double sum = 0;
  SPTC_NO_UNROLL
  for (int slot = 0; slot < slots; ++slot) {
    const double value =
        *reinterpret_cast<const double*>(record + strips::values_at(slots, row, 8) +
                                         strips::element_at(slots, slot, warp::lane(), 8));
    if (bit_cast<std::uint64_t>(value) == 0) continue;
    const unsigned char* low = record + strips::element_at(slots, slot, warp::lane(), 2);
    std::uint32_t offset = *reinterpret_cast<const std::uint16_t*>(low);
    if (step.is(strips::Step::wide))
      offset +=
          0x10000U * *reinterpret_cast<const std::uint16_t*>(low + strips::high_offsets_at(slots));
    sum += value * in.x[step.column_base + offset];
  }
  return sum;
}

/// What a lane would end with, for the tile that has this last step.
template <class Scalar>
SPTC_WARP double sum_without_padding(const strips::Arguments<Scalar>& in, std::uint32_t last) {
  double own = 0;
  SPTC_NO_UNROLL
  for (int row = 0; row < in.steps[last].height(); ++row) {
    double sum = 0;
    SPTC_NO_UNROLL
    for (const strips::Step* step = in.steps + last;; --step) {
      sum += sum_of_entries(in, *step, row);
      if (step->is(strips::Step::first)) break;
    }
    if (in.steps[last].kind() == strips::Kind::short_rows) return sum;
    sum += warp::shuffle(sum, warp::lane() ^ 1);
    sum += warp::shuffle(sum, warp::lane() ^ 2);
    if (warp::lane() % 4 == row) own = sum;
  }
  return own;
}

}  // namespace sptc::detail::SPTC_BACKEND
