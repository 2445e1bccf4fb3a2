// Loads a lane's part of a step into registers. The count of slots is a constant, so the loads need
// no tests and little arithmetic; registers beyond the slots are zero.
#pragma once

#include <sptc/mma/constants.hpp>
#include <sptc/spmv/strips/format.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// Fills the first words with `Count` elements from the part of a record at `At`; see `element_at`.
template <int Count, int ElementBytes, int At, int Done = 0, int Words>
SPTC_WARP void load_slots(Array<std::uint32_t, Words>& words, const unsigned char* record,
                          int lane) {
  constexpr int left = Count * ElementBytes - Done;
  if constexpr (left > 0) {
    constexpr int run = left >= 16 ? 16 : left >= 8 ? 8 : left >= 4 ? 4 : 2;
    const auto loaded =
        warp::load_once<run>(warp::advance(record, lane, run) + (At + Done * mma::warp_size));
    SPTC_UNROLL
    for (int w = 0; w < (run + 3) / 4; ++w) words[Done / 4 + w] = loaded[w];
    load_slots<Count, ElementBytes, At, Done + run>(words, record, lane);
  }
}

/// Halves of column offsets, two slots to a word.
struct Offsets {
  Array<std::uint32_t, 4> low;
  Array<std::uint32_t, 4> high;
};

template <int Slots>
SPTC_WARP Offsets load_offsets(const unsigned char* record, const strips::Step& step) {
  Offsets offsets{};
  load_slots<Slots, 2, 0>(offsets.low, record, warp::lane());
  if (step.is(strips::Step::wide)) {
    load_slots<Slots, 2, strips::high_offsets_at(Slots)>(offsets.high, record, warp::lane());
  }
  return offsets;
}

template <int Slots, int Size, class Scalar>
SPTC_WARP Array<Scalar, Size> gather(const Scalar* x, const strips::Step& step,
                                     const Offsets& offsets) {
  const Scalar* base = warp::advance(x, step.column_base);
  Array<Scalar, Size> gathered{};
  for_first<Slots>([&](int s) {
    const std::uint32_t offset = warp::join_halves(offsets.low[s / 2], offsets.high[s / 2], s % 2);
    gathered[s] = warp::load(warp::advance(base, offset));
  });
  return gathered;
}

template <int Slots, int Row, class Input, class Registers, int Height>
SPTC_WARP void load_rows(Array<Registers, Height>& values, const unsigned char* record, int lane,
                         int height) {
  constexpr int bytes = sizeof(typename Input::Element);
  Array<std::uint32_t, sizeof(Registers) / 4> words{};
  load_slots<Slots, bytes, strips::values_at(Slots, Row, bytes)>(words, record, lane);
  values[Row] = bit_cast<Registers>(words);
  if constexpr (Row + 1 < Height) {
    if (Row + 1 < height) load_rows<Slots, Row + 1, Input>(values, record, lane, height);
  }
}

template <int Slots, class Sums, int Height>
SPTC_WARP Array<typename Sums::Registers, Height> load_values(const unsigned char* record,
                                                              const strips::Step& step) {
  Array<typename Sums::Registers, Height> values{};
  load_rows<Slots, 0, typename Sums::Input>(values, record, warp::lane(), step.height());
  return values;
}

/// The row whose sum a lane will write, and in the low half the exponent by which it was scaled.
struct Target {
  std::uint32_t row;
  std::uint32_t exponent;
};

template <bool Scaled>
SPTC_WARP Target load_target(const unsigned char* record, const strips::Step& step,
                             const std::int16_t* exponents, std::uint32_t step_number) {
  const int lane = warp::lane();
  Target target{static_cast<std::uint32_t>(lane), static_cast<std::uint32_t>(step.exponent())};
  if (step.is(strips::Step::listed)) {
    target.row = warp::load_once<2>(warp::advance(record, lane, 2) + strips::rows_at)[0];
  }
  if (Scaled && step.is(strips::Step::mixed)) {
    const std::int16_t* of_step = warp::advance(exponents, step_number, strips::unit_bytes);
    target.exponent = warp::load_once<2>(warp::advance(of_step, lane))[0];
  }
  return target;
}

}  // namespace sptc::detail::SPTC_BACKEND
