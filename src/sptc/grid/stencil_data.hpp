// A stencil as data: its terms, its boundaries, and the polynomial of it that is to be applied.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace sptc {

/// What a stencil finds beyond one side of the box that it is applied to.
struct Boundary {
  enum Rule {
    zero,
    fixed,     ///< `value`; beyond several zero or fixed sides at once, the mean of their values
    periodic,  ///< the points at the opposite side, which must be periodic too
    mirror,    ///< the image in the outermost point: index -1 has the value of index 1
    filled,    ///< whatever the caller has put there in the View
  };

  Rule rule = zero;
  double value = 0;
};

/// (S x)(i, to) is the sum over the terms of weight * x(i + offset, from).
struct Stencil {
  static constexpr int max_radius = 8;

  struct Term {
    std::array<int, 3> offset{};  ///< in the order of the View's indices
    double weight = 0;
    int to = 0;    ///< the field that it adds to
    int from = 0;  ///< the field that it reads
  };

  int dimensions = 1;
  std::vector<Term> terms;  ///< in any order; offsets may repeat
  int fields = 1;
  /// For each index, the low and the high side.
  std::array<std::array<Boundary, 2>, 3> sides{};

  /// The sum over the dimensions of a 1-D stencil, given by its weights from -radius to radius.
  static Stencil star(int dimensions, const std::vector<double>& weights, Boundary boundary = {});
  /// All (2 radius + 1)^dimensions weights, with the last offset running fastest.
  static Stencil box(int dimensions, const std::vector<double>& weights, Boundary boundary = {});
};

/// c[0] x + c[1] T(x) + c[2] T(T(x)) + ..., where a step T(x) is a S x + b x + f.
struct Polynomial {
  static constexpr int max_degree = 1'000'000;

  std::vector<double> coefficients{0, 1};

  /// `count` steps, one after the other.
  static Polynomial steps(int count);
};

/// The points i with begin[d] <= i[d] < end[d], for each of the stencil's dimensions.
struct Box {
  std::array<std::int64_t, 3> begin{};
  std::array<std::int64_t, 3> end{};
};

/// One element of a stencil's Views.
struct GridPoint {
  std::array<std::int64_t, 3> index{};
  int field = 0;
};

}  // namespace sptc
