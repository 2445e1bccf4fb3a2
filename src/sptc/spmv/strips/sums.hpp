// How the slots of a step become row sums: on tensor cores of any shape, or on scalar units.
//
// Both classes offer the kernel the same calls. `operand` converts gathered, scaled entries of x;
// `add_short` and `add_strips` add the products of a step's first `Slots` slots; `short_sum` and
// `strip_sum` hand each lane the finished sum of its row.
#pragma once

#include <sptc/mma/constants.hpp>
#include <sptc/spmv/strips/format.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// Quad g gathers x into column g of B, and holds its values in rows g and g + 8 of A. Only the
/// products at (g, g) and (g + 8, g) are of use; they fall to lane g / 2 of the same quad. The
/// instructions thus yield up to four sums for each quad, here called its *outputs*.
///
/// `Dense` multiplies medium and long strips. `Short` multiplies short rows, or `Shorter` if it is
/// wide enough for the step.
template <class Dense, class Short, class Shorter = Short>
class TensorSums {
 public:
  using Input = typename Dense::Input;
  using Sum = typename Input::Sum;
  using Register = typename Input::Register;
  /// A lane's slots of one row of values, or of x.
  using Registers = Array<Register, strips::step_slots<Input> / Input::packed>;
  using Operand = Registers;

  template <int Slots>
  static SPTC_WARP Operand operand(const Array<Sum, strips::step_slots<Input>>& x) {
    if constexpr (std::is_same_v<Input, mma::Fp64>) {
      return x;
    } else {
      Operand packed{};
      for_first<used<Slots>>([&](int r) {
        Array<float, Input::packed> group;
        for_first<Input::packed>([&](int e) { group[e] = x[r * Input::packed + e]; });
        packed[r] = warp::pack<Input>(group);
      });
      return packed;
    }
  }

  /// Output h is row h of the strip.
  template <int Slots, int Height>
  SPTC_WARP void add_strips(const Array<Registers, Height>& values, const Operand& x, int height) {
    for_first<Height, rows>([&](int top) {
      if (top > 0 && top >= height) return;
      for_first<used<Slots>, Dense::b_registers>([&](int r) {
        typename Dense::A a;
        typename Dense::B b;
        for_first<Dense::a_registers>([&](int j) {
          const int h = top + j % rows;
          a[j] = h < Height ? values[smaller(h, Height - 1)][r + j / rows] : Register{};
        });
        for_first<Dense::b_registers>([&](int j) { b[j] = x[r + j]; });
        warp::multiply(Dense{}, c_[top / rows], a, b);
      });
    });
  }

  /// Output t is the row of lane t. Each instruction serves as many lanes of a quad as it has rows
  /// for; the others pass zeros.
  template <int Slots>
  SPTC_WARP void add_short(const Registers& values, const Operand& x) {
    using Shape = std::conditional_t<used<Slots> <= Shorter::b_registers, Shorter, Short>;
    const int t = warp::lane() % 4;
    for_first<used<Slots>, Shape::b_registers>([&](int r) {
      typename Shape::A a{};
      if constexpr (Shape::sparse) {
        a = sparse_values<Shape>(values, r);
      } else {
        for_first<Shape::a_registers>([&](int j) {
          a[j] = warp::select(t % rows == j % rows, values[r + j / rows], Register{});
        });
      }
      for_first<4 / rows>([&](int i) {
        typename Shape::B b{};
        for_first<Shape::b_registers>([&](int j) {
          if (r + j < used<Slots>) b[j] = warp::select(t / rows == i, x[r + j], Register{});
        });
        if constexpr (Shape::sparse) {
          warp::multiply(Shape{}, c_[i], a, b, mma::split_chunks_metadata);
        } else {
          warp::multiply(Shape{}, c_[i], a, b);
        }
      });
    });
  }

  SPTC_WARP void scale(Sum factor) {
    for_first<8>([&](int i) { c_[i / Dense::c_elements][i % Dense::c_elements] *= factor; });
  }

  SPTC_WARP Sum short_sum() const { return strip_sum<4>(); }

  /// Lane t of each quad gets output t, if t < Count.
  template <int Count>
  SPTC_WARP Sum strip_sum() const {
    const int g = warp::lane() / 4;
    Sum mine = 0;
    for_first<Count>([&](int o) {
      const auto& c = c_[o / rows];
      const Sum held = warp::select(g % 2 == 0, c[2 * (o % rows)], c[2 * (o % rows) + 1]);
      const Sum output = warp::shuffle(held, 4 * g + g / 2);
      mine = o == 0 ? output : warp::select(warp::lane() % 4 == o, output, mine);
    });
    return mine;
  }

 private:
  static_assert(Dense::m == Short::m && Short::m == Shorter::m && Short::sparse == Shorter::sparse);
  static constexpr int rows = Dense::lane_rows;
  template <int Slots>
  static constexpr int used = divide_up(Slots, Input::packed);

  /// Register q of lane t's x is one half of chunk 2q + t / 2: the first half for even t, which row
  /// g keeps, and the second for odd t, which row g + 8 keeps. So no zeros are stored or multiplied
  /// for the other row's columns. Chunk c of both rows belongs in lane c % 4 of the quad: that lane
  /// has loaded one of its two registers, thanks to `sparse_order`, and fetches the other from two
  /// lanes away.
  template <class Shape>
  static SPTC_WARP typename Shape::A sparse_values(const Registers& values, int first) {
    const bool upper = warp::lane() % 4 >= 2;
    typename Shape::A a;
    for_first<Shape::a_registers, 2>([&](int j) {
      const Register even = values[first + j];
      const Register odd = values[first + j + 1];
      const Register fetched = warp::shuffle(warp::select(upper, even, odd), warp::lane() ^ 2);
      a[j] = warp::select(upper, fetched, even);
      a[j + 1] = warp::select(upper, odd, fetched);
    });
    return a;
  }

  Array<typename Dense::C, 4 / rows> c_{};
};

/// The control, which shows what the tensor cores add: the same loads, and plain multiply-adds.
template <class InputType>
class ScalarSums {
 public:
  using Input = InputType;
  using Sum = typename Input::Sum;
  using Registers = Array<typename Input::Register, strips::step_slots<Input> / Input::packed>;
  using Operand = Array<Sum, strips::step_slots<Input>>;

  template <int Slots>
  static SPTC_WARP Operand operand(const Operand& x) {
    return x;
  }

  template <int Slots, int Height>
  SPTC_WARP void add_strips(const Array<Registers, Height>& values, const Operand& x, int height) {
    for_first<Height>([&](int h) {
      if (h == 0 || h < height) add<Slots>(sums_[h], values[h], x);
    });
  }

  template <int Slots>
  SPTC_WARP void add_short(const Registers& values, const Operand& x) {
    add<Slots>(sums_[0], values, x);
  }

  SPTC_WARP void scale(Sum factor) {
    for_first<strips::max_height>([&](int h) { sums_[h] *= factor; });
  }

  SPTC_WARP Sum short_sum() const { return sums_[0]; }

  template <int Height>
  SPTC_WARP Sum strip_sum() const {
    Sum mine = 0;
    for_first<Height>([&](int h) {
      Sum sum = sums_[h] + warp::shuffle(sums_[h], warp::lane() ^ 1);
      sum += warp::shuffle(sum, warp::lane() ^ 2);
      mine = h == 0 ? sum : warp::select(warp::lane() % 4 == h, sum, mine);
    });
    return mine;
  }

 private:
  template <int Slots>
  static SPTC_WARP void add(Sum& sum, const Registers& values, const Operand& x) {
    for_first<Slots>(
        [&](int s) { sum += warp::unpack<Input>(mma::element_of<Input>(values, s)) * x[s]; });
  }

  Array<Sum, strips::max_height> sums_{};
};

}  // namespace sptc::detail::SPTC_BACKEND
