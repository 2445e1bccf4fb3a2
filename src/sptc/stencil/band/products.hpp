// The ways in which a warp multiplies one slice with one row of x.
//
// Each names the `pieces` of a lane's weights, the `Window` that it reads from a row, and the step
// between a lane's two pairs of results. `add` gives `for_factors` a function, to be called for
// each slice and window whose product is to be added.
#pragma once

#include <sptc/stencil/band/format.hpp>
#include <sptc/stencil/march/store.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <int Pieces>
using Weights = Array<stencil::band::Piece, Pieces>;

/// Windows of 32 narrow inputs, one for each quad, times the band on the left.
template <class Input, bool Sparse, bool Split = false>
struct NarrowProduct {
  using Shape = std::conditional_t<Sparse, mma::Sparse<Input, 16 * Input::packed>,
                                   mma::Dense<Input, 16, 8 * Input::packed>>;
  using Sums = typename Shape::C;
  static constexpr int instructions = 32 / Shape::k;
  static constexpr int pieces = instructions * (Split ? 2 : 1);
  static constexpr int lead = stencil::band::window_lead;
  static constexpr int pair_step = 16;

  using Fragments = Array<typename Shape::B, instructions>;
  using Window = Array<Fragments, Split ? 2 : 1>;

  static SPTC_WARP int first_input(int lane) {
    return 16 * (lane / 4) + stencil::band::first_input(lane) - lead;
  }
  static SPTC_WARP int first_result(int lane) { return 32 * (lane % 4) + 2 * (lane / 4); }
  static SPTC_WARP float result(const Sums& sums, int pair, int i) { return sums[2 * i + pair]; }

  template <class Scale>
  static SPTC_WARP Window read(const Half* first, const Scale& /*scale*/) {
    return warp::read<Window>(first);
  }

  template <class T, class Scale>
  static SPTC_WARP Window read(const T* first, const Scale& scale) {
    Array<float, 8> values = scale.read(first);
    Window window;
    window[0] = narrow(values);
    if constexpr (Split) {
      const auto high = bit_cast<Array<Half, 8>>(window[0]);
      SPTC_UNROLL
      for (int e = 0; e < 8; ++e) values[e] -= high[e];
      window[1] = narrow(values);
    }
    return window;
  }

  template <class ForFactors>
  static SPTC_WARP void add(Sums& sums, std::uint32_t metadata, const ForFactors& for_factors) {
    const auto add_parts = [&](Sums& to, int weight_part, int input_part) {
      for_factors([&](const Weights<pieces>& weights, const Window& window) {
        multiply(to, weights, weight_part * instructions, window[input_part], metadata);
      });
    };
    if constexpr (Split) {
      // The tensor cores cut their sums off, which would bias a long one. So these few products
      // start from zero, small parts first, and are added to the rest with rounding.
      Sums few{};
      add_parts(few, 1, 0);
      add_parts(few, 0, 1);
      add_parts(few, 0, 0);
      SPTC_UNROLL
      for (int e = 0; e < Shape::c_elements; ++e) sums[e] += few[e];
    } else {
      add_parts(sums, 0, 0);
    }
  }

 private:
  static SPTC_WARP Fragments narrow(const Array<float, 8>& values) {
    const auto groups = bit_cast<Array<Array<float, Input::packed>, 8 / Input::packed>>(values);
    Array<std::uint32_t, 8 / Input::packed> words;
    SPTC_UNROLL
    for (int w = 0; w < 8 / Input::packed; ++w) words[w] = warp::pack<Input>(groups[w]);
    return bit_cast<Fragments>(words);
  }

  template <int I = 0>
  static SPTC_WARP void multiply(Sums& sums, const Weights<pieces>& weights, int first_piece,
                                 const Fragments& fragments, std::uint32_t metadata) {
    if constexpr (Sparse) {
      warp::multiply<I>(Shape{}, sums, weights[first_piece + I].words, fragments[I], metadata);
    } else {
      warp::multiply(Shape{}, sums, weights[first_piece + I].words, fragments[I]);
    }
    if constexpr (I + 1 < instructions) {
      multiply<I + 1>(sums, weights, first_piece, fragments, metadata);
    }
  }
};

/// Sixteen windows of `Parts` times 8 inputs, times the band on the right. With only 8 results to a
/// window, less of the band is zero than it would be on the left.
template <int Parts>
struct Fp64Product {
  using Shape = mma::Dense<mma::Fp64, 16, 8>;
  using Sums = Shape::C;
  using Window = Array<Shape::A, Parts>;
  static constexpr int pieces = Parts;
  static constexpr int lead = 4 * (Parts - 1);
  static constexpr int pair_step = stencil::band::warp_width / 2;

  static SPTC_WARP int first_input(int lane) { return 2 * lane - lead; }
  static SPTC_WARP int first_result(int lane) { return 2 * lane; }
  static SPTC_WARP double result(const Sums& sums, int pair, int i) { return sums[2 * pair + i]; }

  template <class Scale>
  static SPTC_WARP Window read(const double* first, const Scale& /*scale*/) {
    Window window;
    SPTC_UNROLL
    for (int part = 0; part < Parts; ++part) {
      const auto upper = read_run<2>(first + 8 * part);
      const auto lower = read_run<2>(first + 8 * part + pair_step);
      window[part] = {upper[0], lower[0], upper[1], lower[1]};
    }
    return window;
  }

  template <class ForFactors>
  static SPTC_WARP void add(Sums& sums, std::uint32_t /*metadata*/, const ForFactors& for_factors) {
    for_factors([&](const Weights<pieces>& weights, const Window& window) {
      multiply(sums, weights, window);
    });
  }

 private:
  static SPTC_WARP void multiply(Sums& sums, const Weights<pieces>& weights, const Window& window) {
    SPTC_UNROLL
    for (int part = 0; part < Parts; ++part) {
      const auto band = bit_cast<Shape::B>(weights[part]);
      if constexpr (warp::has_wide_fp64) {
        warp::multiply(Shape{}, sums, window[part], band);
      } else {
        SPTC_UNROLL
        for (int e = 0; e < 4; ++e) {
          const int at = 2 * (e % 2);
          Array<double, 2> pair{sums[at], sums[at + 1]};
          warp::multiply(mma::Dense<mma::Fp64, 8, 4>{}, pair, {window[part][e]}, {band[e / 2]});
          sums[at] = pair[0];
          sums[at + 1] = pair[1];
        }
      }
    }
  }
};

}  // namespace sptc::detail::SPTC_BACKEND
