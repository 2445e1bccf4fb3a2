// The strips kernel: one warp runs through a few consecutive tiles, step by step.
#pragma once

#include <sptc/core/scaling.hpp>
#include <sptc/spmv/strips/loads.hpp>
#include <sptc/spmv/strips/sums.hpp>
#include <sptc/spmv/strips/unpadded.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// `Sums` is a class of sums.hpp, and `Height` at least that of the matrix's tallest strip.
///
/// Tiles of one step have no pipeline to hide their waits; only more warps can. So for matrices
/// made mostly of those, the `Crowded` kernel gives up the pipeline's registers for a second block.
template <class Sums, class Scalar, int Height, bool Crowded>
class StripsKernel {
  using Step = strips::Step;
  using Kind = strips::Kind;
  using Input = typename Sums::Input;
  using Sum = typename Sums::Sum;
  static constexpr int full = strips::step_slots<Input>;
  static constexpr bool scaled = !std::is_same_v<Input, mma::Fp64>;
  using Result = std::conditional_t<scaled, Scalar, double>;

  using Values = Array<typename Sums::Registers, Height>;
  using Gathered = Array<Scalar, full>;

  /// The sums of the tile in hand, of products with x scaled by 2^-x_exponent.
  struct Tile {
    Sums sums;
    int x_exponent = Exponents<Scalar>::least_excess;
  };

  /// What a lane has to write at the end of a tile: sum * 2^exponent, to this row if any.
  struct Output {
    Sum sum;
    int exponent;
    std::uint32_t row;
  };

 public:
  /// As many as leave each lane the registers for a step's values and x.
  static constexpr int step_bytes = sizeof(Values) + sizeof(Gathered);
  static constexpr int blocks = Crowded ? 2 : 1;
  static constexpr int block_warps = Crowded             ? (step_bytes <= 48 ? 24 : 20)
                                     : step_bytes <= 80  ? 32
                                     : step_bytes <= 128 ? 24
                                                         : 16;

  explicit StripsKernel(const strips::Arguments<Scalar>& arguments) : in_(arguments) {}

  /// Multiplies the tiles that begin within `count` steps from `first`.
  SPTC_WARP void operator()(std::uint32_t first, int count) const {
    // Lane i holds step first + i.
    const Step* mine = warp::advance(in_.steps, first + warp::lane());
    const Step seen = warp::load(mine);
    warp::prefetch(mine + strips::steps_ahead);
    const std::uint32_t starts = warp::ballot(seen.is(Step::first));
    for (int i = warp::lowest_bit(starts); i < count; ++i) {
      Step step = step_at(seen, i);
      Output output;
      if (step.is(Step::last)) {
        // A tile of one step has code of its own, without sums to carry or rescale.
        with_count<full>(step.slots(), [&](auto slots) {
          Tile tile;
          output = last_step<decltype(slots)::value, true>(step, first + i, tile);
        });
      } else {
        Tile tile;
        if constexpr (Crowded) {
          full_steps_one_by_one(seen, i, step, tile);
        } else {
          full_steps(seen, i, step, tile);
        }
        with_count<full>(step.slots(), [&](auto slots) {
          output = last_step<decltype(slots)::value, false>(step, first + i, tile);
        });
      }
      if constexpr (!scaled) {
        if (warp::ballot(output.sum - output.sum != 0) != 0)
          output.sum = sum_without_padding(in_, first + i);
      }
      write(step.kind(), warp::shuffle(seen.row_base, i), output);
    }
  }

 private:
  /// All but the row base.
  static SPTC_WARP Step step_at(const Step& seen, int i) {
    return {warp::shuffle(seen.record, i), warp::shuffle(seen.column_base, i), 0,
            warp::shuffle(seen.bits, i)};
  }

  SPTC_WARP const unsigned char* record(const Step& step) const {
    return warp::advance(in_.stream, step.record, strips::unit_bytes);
  }

  /// Narrow records are too small to keep the memory busy unless more are under way.
  SPTC_WARP void prefetch(const Step& step) const {
    constexpr int line_bytes = 128;
    const int units = step.units_after(sizeof(typename Input::Element));
    if (scaled && warp::lane() * (line_bytes / strips::unit_bytes) < units) {
      warp::prefetch(warp::advance(record(step), warp::lane(), line_bytes));
    }
  }

  /// Runs all of a tile's steps but the last, and leaves `i` and `step` at that one. It is a
  /// pipeline: the next step's record and offsets load while this step's x arrives, and its x is
  /// gathered while this step is multiplied.
  SPTC_WARP void full_steps(const Step& seen, int& i, Step& step, Tile& tile) const {
    const Offsets offsets = load_offsets<full>(record(step), step);
    Values values = load_values<full, Sums, Height>(record(step), step);
    Gathered x = gather<full, full>(in_.x, step, offsets);
    while (true) {
      step = step_at(seen, ++i);
      prefetch(step);
      if (step.is(Step::last)) break;
      const Offsets next_offsets = load_offsets<full>(record(step), step);
      const auto operand = convert<full, false>(x, tile);
      x = gather<full, full>(in_.x, step, next_offsets);
      add(values, operand, step, tile);
      values = load_values<full, Sums, Height>(record(step), step);
    }
    add(values, convert<full, false>(x, tile), step, tile);
  }

  SPTC_WARP void full_steps_one_by_one(const Step& seen, int& i, Step& step, Tile& tile) const {
    do {
      const Offsets offsets = load_offsets<full>(record(step), step);
      const Values values = load_values<full, Sums, Height>(record(step), step);
      const Step next = step_at(seen, ++i);
      prefetch(next);
      add(values, convert<full, false>(gather<full, full>(in_.x, step, offsets), tile), step, tile);
      step = next;
    } while (!step.is(Step::last));
  }

  template <int Slots, bool Only>
  SPTC_WARP Output last_step(const Step& step, std::uint32_t number, Tile& tile) const {
    const Offsets offsets = load_offsets<Slots>(record(step), step);
    const Values values = load_values<Slots, Sums, Height>(record(step), step);
    const Target target = load_target<scaled>(record(step), step, in_.exponents, number);
    const auto x = convert<Slots, Only>(gather<Slots, full>(in_.x, step, offsets), tile);
    Sum sum;
    if (step.kind() == Kind::short_rows) {
      tile.sums.template add_short<Slots>(values[0], x);
      sum = tile.sums.short_sum();
    } else {
      tile.sums.template add_strips<Slots>(values, x, step.height());
      sum = tile.sums.template strip_sum<Height>();
    }
    return {sum, static_cast<std::int16_t>(target.exponent) + tile.x_exponent, target.row};
  }

  /// Scales x by the largest exponent that the tile has met so far; when that rises, the sums
  /// follow. So x needs no pass of its own to find its range.
  template <int Slots, bool Only>
  static SPTC_WARP typename Sums::Operand convert(const Gathered& x, Tile& tile) {
    Result factor = 1;
    if constexpr (scaled) {
      std::uint32_t key = 0;
      for_first<Slots>([&](int s) { key = larger(key, Exponents<Scalar>::key(x[s])); });
      const int seen = Exponents<Scalar>::excess(warp::warp_max(key));
      if constexpr (Only) {
        tile.x_exponent = seen;
      } else if (seen > tile.x_exponent) {
        const int drop = larger(tile.x_exponent - seen, -Exponents<float>::bias);
        tile.sums.scale(Exponents<float>::power(drop));
        tile.x_exponent = seen;
      }
      factor = Exponents<Scalar>::power(-tile.x_exponent);
    }
    Array<Sum, full> result{};
    for_first<Slots>([&](int s) { result[s] = static_cast<Sum>(scaled ? x[s] * factor : x[s]); });
    return Sums::template operand<Slots>(result);
  }

  /// A full step of the tile to which `step` belongs.
  static SPTC_WARP void add(const Values& values, const typename Sums::Operand& x, const Step& step,
                            Tile& tile) {
    if (step.kind() == Kind::short_rows) {
      tile.sums.template add_short<full>(values[0], x);
    } else {
      tile.sums.template add_strips<full>(values, x, step.height());
    }
  }

  SPTC_WARP void write(Kind kind, std::int32_t row_base, Output output) const {
    if (kind >= Kind::long_row) {
      SPTC_UNROLL
      for (int apart = 4; apart < mma::warp_size; apart *= 2) {
        output.sum += warp::shuffle(output.sum, warp::lane() ^ apart);
      }
      if (kind == Kind::long_piece && warp::lane() == 0) {
        in_.partial_sums[row_base] =
            scaled ? Exponents<double>::scale(output.sum, output.exponent) : output.sum;
      }
      output.row = kind == Kind::long_row && warp::lane() == 0 ? 0 : strips::no_row;
    }
    if (output.row == strips::no_row) return;
    const std::uint32_t row = row_base + output.row;
    Result result = output.sum;
    if constexpr (scaled) result = Exponents<Result>::scale(result, output.exponent);
    result *= in_.alpha;
    if (in_.beta != 0) result += static_cast<Result>(in_.beta) * in_.addend[row];
    in_.y[row] = static_cast<Scalar>(result);
  }

  strips::Arguments<Scalar> in_;
};

template <class Sums, int Height, bool Crowded = false, class Scalar>
void launch_strips(void* stream, const strips::Arguments<Scalar>& arguments) {
  warp::launch(stream, arguments.step_count, arguments.warp_steps,
               StripsKernel<Sums, Scalar, Height, Crowded>(arguments));
}

}  // namespace sptc::detail::SPTC_BACKEND
