// How the slots of a step become row sums: on tensor cores of any shape, or on scalar units.
//
// Both classes offer the kernel the same calls. `operand` converts gathered, scaled entries of x;
// `add_short` and `add_strips` add one step's products; `short_sum` and `strip_sum` hand each lane
// the finished sum of its row.
#pragma once

#include <sptc/spmv/strips/planes.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class InputType>
struct SumsBase {
  using Input = InputType;
  using Sum = typename Input::Sum;
  static constexpr int slots = strips::step_slots<Input>;
  static constexpr int registers = slots / Input::packed;
  /// A lane's slots of one row of values.
  using Registers = Array<typename Input::Register, registers>;
};

/// Quad g gathers x into column g of B, and holds its strip's values in rows g and g + 8 of A. Only
/// the products at (g, g) and (g + 8, g) are of use; they fall to lane g / 2 of the same quad.
/// The instructions of a quad thus yield up to four sums, here called its *outputs*.
template <class Dense, class Short>
class TensorSums : public SumsBase<typename Dense::Input> {
  using Base = SumsBase<typename Dense::Input>;
  using Base::registers;
  using Register = typename Base::Input::Register;
  static_assert(Dense::m == Short::m);
  static constexpr int rows = Dense::lane_rows;

 public:
  using Base::slots;
  using typename Base::Input;
  using typename Base::Registers;
  using typename Base::Sum;
  using Operand = Registers;

  static SPTC_WARP Operand operand(const Array<Sum, slots>& x) {
    if constexpr (std::is_same_v<Input, mma::Fp64>) {
      return x;
    } else {
      Operand packed;
      SPTC_UNROLL
      for (int r = 0; r < registers; ++r) {
        Array<float, Input::packed> group;
        SPTC_UNROLL
        for (int e = 0; e < Input::packed; ++e) group[e] = x[r * Input::packed + e];
        packed[r] = warp::pack<Input>(group);
      }
      return packed;
    }
  }

  /// Whose values a lane loads for `add_short`: lanes 1 and 2 of a quad trade for `sparse_values`.
  static SPTC_WARP int short_value_lane(int lane) {
    return Short::sparse && (lane % 4 == 1 || lane % 4 == 2) ? lane ^ 3 : lane;
  }

  /// Output h is row h of the strip.
  template <int Height>
  SPTC_WARP void add_strips(const Array<Registers, Height>& values, const Operand& x,
                            const strips::Step& step) {
    SPTC_UNROLL
    for (int top = 0; top < Height; top += rows) {
      if (top > 0 && top >= static_cast<int>(step.height)) break;
      SPTC_UNROLL
      for (int r = 0; r < registers; r += Dense::b_registers) {
        typename Dense::A a;
        SPTC_UNROLL
        for (int j = 0; j < Dense::a_registers; ++j) {
          const int h = top + j % rows;
          a[j] = h < Height ? values[smaller(h, Height - 1)][r + j / rows] : Register{};
        }
        warp::multiply(Dense{}, c_[top / rows], a, part<Dense>(x, r, true));
      }
    }
  }

  /// Output t is the row of lane t. Each instruction serves as many lanes of a quad as it has rows
  /// for; the others pass zeros.
  SPTC_WARP void add_short(const Registers& values, const Operand& x, const strips::Step& step) {
    const int t = warp::lane() % 4;
    SPTC_UNROLL
    for (int r = 0; r < registers; r += Short::b_registers) {
      if constexpr (Short::sparse) {
        const typename Short::A a = sparse_values(values, r);
        warp::multiply(Short{}, c_[0], a, part<Short>(x, r, t < 2), mma::split_chunks_metadata);
        warp::multiply(Short{}, c_[1], a, part<Short>(x, r, t >= 2), mma::split_chunks_metadata);
      } else if (Short::b_elements > 1 || position_is_filled<slots>(step.slots, r)) {
        typename Short::A a;
        SPTC_UNROLL
        for (int j = 0; j < Short::a_registers; ++j) {
          a[j] = t % rows == j % rows ? values[r + j / rows] : Register{};
        }
        SPTC_UNROLL
        for (int i = 0; i < 4 / rows; ++i) {
          warp::multiply(Short{}, c_[i], a, part<Short>(x, r, t / rows == i));
        }
      }
    }
  }

  SPTC_WARP void scale(Sum factor) {
    SPTC_UNROLL
    for (int i = 0; i < 8; ++i) c_[i / Dense::c_elements][i % Dense::c_elements] *= factor;
  }

  SPTC_WARP Sum short_sum() const { return own_output<4>(); }

  template <int Height>
  SPTC_WARP Sum strip_sum() const {
    return own_output<Height>();
  }

 private:
  template <class Shape>
  static SPTC_WARP typename Shape::B part(const Operand& x, int first, bool keep) {
    typename Shape::B b;
    SPTC_UNROLL
    for (int j = 0; j < Shape::b_registers; ++j) b[j] = keep ? x[first + j] : Register{};
    return b;
  }

  /// Register q of lane t's x is one half of chunk 2q + t / 2: the first half for even t, which row
  /// g keeps, and the second for odd t, which row g + 8 keeps. So no zeros are stored or multiplied
  /// for the other row's columns. Chunk c of both rows belongs in lane c % 4 of the quad: that lane
  /// has loaded one of its two registers and fetches the other from two lanes away.
  static SPTC_WARP typename Short::A sparse_values(const Registers& values, int first) {
    const bool upper = warp::lane() % 4 >= 2;
    typename Short::A a;
    SPTC_UNROLL
    for (int j = 0; j < Short::a_registers; j += 2) {
      const Register even = values[first + j];
      const Register odd = values[first + j + 1];
      const Register fetched = warp::shuffle(upper ? even : odd, warp::lane() ^ 2);
      a[j] = upper ? fetched : even;
      a[j + 1] = upper ? odd : fetched;
    }
    return a;
  }

  /// Lane t of each quad gets output t, if t < Count.
  template <int Count>
  SPTC_WARP Sum own_output() const {
    const int g = warp::lane() / 4;
    Sum mine = 0;
    SPTC_UNROLL
    for (int o = 0; o < Count; ++o) {
      const Sum left = c_[o / rows][2 * (o % rows)];
      const Sum right = c_[o / rows][2 * (o % rows) + 1];
      const Sum output = warp::shuffle(g % 2 == 0 ? left : right, 4 * g + g / 2);
      if (o == 0 || warp::lane() % 4 == o) mine = output;
    }
    return mine;
  }

  Array<typename Dense::C, 4 / rows> c_{};
};

/// The control, which shows what the tensor cores add: the same loads, and plain multiply-adds.
template <class InputType>
class ScalarSums : public SumsBase<InputType> {
  using Base = SumsBase<InputType>;

 public:
  using Base::slots;
  using typename Base::Input;
  using typename Base::Registers;
  using typename Base::Sum;
  using Operand = Array<Sum, slots>;

  static SPTC_WARP Operand operand(const Array<Sum, slots>& x) { return x; }
  static SPTC_WARP int short_value_lane(int lane) { return lane; }

  template <int Height>
  SPTC_WARP void add_strips(const Array<Registers, Height>& values, const Operand& x,
                            const strips::Step& step) {
    SPTC_UNROLL
    for (int h = 0; h < Height; ++h) {
      if (h == 0 || h < static_cast<int>(step.height)) add(sums_[h], values[h], x);
    }
  }

  SPTC_WARP void add_short(const Registers& values, const Operand& x, const strips::Step&) {
    add(sums_[0], values, x);
  }

  SPTC_WARP void scale(Sum factor) {
    SPTC_UNROLL
    for (int h = 0; h < strips::max_height; ++h) sums_[h] *= factor;
  }

  SPTC_WARP Sum short_sum() const { return sums_[0]; }

  template <int Height>
  SPTC_WARP Sum strip_sum() const {
    Sum mine = 0;
    SPTC_UNROLL
    for (int h = 0; h < Height; ++h) {
      Sum sum = sums_[h] + warp::shuffle(sums_[h], warp::lane() ^ 1);
      sum += warp::shuffle(sum, warp::lane() ^ 2);
      if (h == 0 || warp::lane() % 4 == h) mine = sum;
    }
    return mine;
  }

 private:
  static SPTC_WARP void add(Sum& sum, const Registers& values, const Operand& x) {
    SPTC_UNROLL
    for (int s = 0; s < slots; ++s) {
      sum += warp::unpack<Input>(mma::element_of<Input>(values, s)) * x[s];
    }
  }

  Array<Sum, strips::max_height> sums_{};
};

}  // namespace sptc::detail::SPTC_BACKEND
