// The strips kernel: one warp runs through a few consecutive tiles, step by step.
#pragma once

#include <sptc/detail/scaling.hpp>
#include <sptc/spmv/strips/sums.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// `Sums` is a class of sums.hpp, and `Height` at least that of the matrix's tallest strip.
template <class Sums, class Scalar, int Height>
class StripsKernel {
  using Step = strips::Step;
  using Kind = strips::Kind;
  using Input = typename Sums::Input;
  using Sum = typename Sums::Sum;
  static constexpr int slots = Sums::slots;
  static constexpr int value_bytes = sizeof(typename Input::Element);
  static constexpr bool scaled = !std::is_same_v<Input, mma::Fp64>;
  using Result = std::conditional_t<scaled, Scalar, double>;
  using Values = Array<typename Sums::Registers, Height>;
  using Gathered = Array<Scalar, slots>;

  struct Offsets {
    Array<std::uint32_t, slots / 2> low;
    Array<std::uint32_t, slots / 2> high;
  };

  /// The row whose sum this lane will write, and the exponent by which its values were scaled.
  struct Target {
    std::uint32_t row;
    std::uint32_t exponent;
  };

 public:
  static constexpr int resident_warps = SPTC_RESIDENT;

  explicit StripsKernel(const strips::Arguments<Scalar>& arguments) : in_(arguments) {}

  SPTC_WARP void operator()(std::int64_t warp_number) const {
    const std::int64_t share = warp_number * in_.warp_steps;
    const Step* steps = in_.steps + share;
    const Step seen = warp::load(steps + warp::lane());
    const std::uint32_t starts = warp::ballot(seen.first);
    const int begin = warp::lowest_bit(starts);
    if (begin >= in_.warp_steps) return;
    const int end = in_.warp_steps + warp::lowest_bit(starts >> in_.warp_steps);
    const auto step_at = [&](int i) { return i < end ? warp::load(steps + i) : Step{}; };

    // Four stages overlap: the warp's records stream into L2, while it loads the column offsets of
    // step i + 2, gathers x for step i + 1, and multiplies step i.
    const std::uint32_t first_record = warp::shuffle(seen.record, begin);
    if (SPTC_PREFETCH) warp::prefetch(record(first_record),
                   (warp::shuffle(seen.record, end) - first_record) * strips::unit_bytes);
    Step now = step_at(begin);
    Step next = step_at(begin + 1);
    const Offsets first_offsets = load_offsets(now);
    Offsets offsets = load_offsets(next);
    Values values = load_values(now);
    Target target = load_target(now, share + begin);
    Gathered x = gather(now, first_offsets);
    Sums sums;
    int x_exponent = 0;
    for (int i = begin; i < end; ++i) {
      const Step after = step_at(i + 2);
      const auto operand = Sums::operand(scale(x, now, sums, x_exponent));
      x = gather(next, offsets);
      offsets = load_offsets(after);
      if (now.kind() == Kind::short_rows) {
        sums.add_short(values[0], operand, now);
      } else {
        sums.add_strips(values, operand, now);
      }
      values = load_values(next);
      if (now.last) {
        write(now, target, row_sum(now, sums), x_exponent);
        sums = Sums();
      }
      target = load_target(next, share + i + 1);
      now = next;
      next = after;
    }
  }

 private:
  SPTC_WARP const unsigned char* record(std::uint32_t units) const {
    return in_.stream + std::size_t{units} * strips::unit_bytes;
  }

  SPTC_WARP Offsets load_offsets(const Step& step) const {
    const unsigned char* from = record(step.record);
    Offsets offsets{load_slots<slots, 2>(from, step.slots, warp::lane()), {}};
    if (step.wide) {
      offsets.high = load_slots<slots, 2>(from + step.high_offsets_at(), step.slots, warp::lane());
    }
    return offsets;
  }

  SPTC_WARP Gathered gather(const Step& step, const Offsets& offsets) const {
    const Scalar* base = in_.x + step.column_base;
    Gathered x{};
    SPTC_UNROLL
    for (int s = 0; s < slots; ++s) {
      const std::uint32_t offset = warp::join_halves(offsets.low[s / 2], offsets.high[s / 2], s % 2);
      if (position_is_filled<slots>(step.slots, s)) x[s] = warp::load(base + offset);
    }
    return x;
  }

  SPTC_WARP Values load_values(const Step& step) const {
    const int lane =
        step.kind() == Kind::short_rows ? Sums::short_value_lane(warp::lane()) : warp::lane();
    Values values{};
    SPTC_UNROLL
    for (int h = 0; h < Height; ++h) {
      if (h > 0 && h >= static_cast<int>(step.height)) break;
      const unsigned char* from = record(step.record) + step.values_at(h, value_bytes);
      values[h] = bit_cast<typename Sums::Registers>(
          load_slots<slots, value_bytes>(from, step.slots, lane));
    }
    return values;
  }

  SPTC_WARP Target load_target(const Step& step, std::int64_t number) const {
    const int lane = warp::lane();
    Target target{static_cast<std::uint32_t>(lane), static_cast<std::uint32_t>(step.exponent)};
    if (step.listed) {
      const int at = step.rows_at(value_bytes) + 2 * lane;
      target.row = warp::load_once<2>(record(step.record) + at)[0];
    }
    if (scaled && step.mixed) {
      target.exponent = warp::load_once<2>(in_.exponents + number * mma::warp_size + lane)[0];
    }
    return target;
  }

  /// Scales x by the largest exponent that the tile has met so far; when that rises, the sums
  /// follow. So x needs no pass of its own to find its range.
  static SPTC_WARP Array<Sum, slots> scale(const Gathered& x, const Step& step, Sums& sums,
                                           int& exponent) {
    Result factor = 1;
    if constexpr (scaled) {
      std::uint32_t key = 0;
      SPTC_UNROLL
      for (int s = 0; s < slots; ++s) key = larger(key, Exponents<Scalar>::key(x[s]));
      const int seen = Exponents<Scalar>::excess(warp::warp_max(key));
      if (step.first) {
        exponent = seen;
      } else if (seen > exponent) {
        sums.scale(Exponents<float>::power(larger(exponent - seen, -Exponents<float>::bias)));
        exponent = seen;
      }
      factor = Exponents<Scalar>::power(-exponent);
    }
    Array<Sum, slots> result;
    SPTC_UNROLL
    for (int s = 0; s < slots; ++s) result[s] = static_cast<Sum>(scaled ? x[s] * factor : x[s]);
    return result;
  }

  static SPTC_WARP Sum row_sum(const Step& step, const Sums& sums) {
    if (step.kind() == Kind::short_rows) return sums.short_sum();
    Sum sum = sums.template strip_sum<Height>();
    if (step.is_long()) {
      SPTC_UNROLL
      for (int apart = 4; apart < mma::warp_size; apart *= 2) {
        sum += warp::shuffle(sum, warp::lane() ^ apart);
      }
    }
    return sum;
  }

  SPTC_WARP void write(const Step& step, Target target, Sum sum, int x_exponent) const {
    if (step.is_long() ? warp::lane() != 0 : target.row == strips::no_row) return;
    const int exponent = static_cast<std::int16_t>(target.exponent) + x_exponent;
    if (step.kind() == Kind::long_piece) {
      in_.partial_sums[step.row_base] = scaled ? Exponents<double>::scale(sum, exponent) : sum;
      return;
    }
    const std::uint32_t row = step.row_base + target.row;
    Result result = sum;
    if constexpr (scaled) result = Exponents<Result>::scale(result, exponent);
    result *= in_.alpha;
    if (in_.beta != 0) result += static_cast<Result>(in_.beta) * in_.addend[row];
    in_.y[row] = static_cast<Scalar>(result);
  }

  strips::Arguments<Scalar> in_;
};

template <class Sums, int Height, class Scalar>
void launch_strips(void* stream, const strips::Arguments<Scalar>& arguments) {
  warp::launch(stream, divide_up<std::int64_t>(arguments.step_count, arguments.warp_steps),
               StripsKernel<Sums, Scalar, Height>(arguments));
}

}  // namespace sptc::detail::SPTC_BACKEND
