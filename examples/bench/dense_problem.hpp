// A product with several vectors, set up on the default execution space.
#pragma once

#include <sptc/half.hpp>

#include "problem.hpp"

namespace bench {

/// x has elements of type `Input`, of either sign and from 0.5 to 1.5 in size.
template <class Scalar, class Input>
struct DenseProblem {
  using CrsMatrix = typename Problem<Scalar>::CrsMatrix;

  CrsMatrix A;
  bool by_columns;
  Kokkos::View<Input**, Kokkos::LayoutStride, Device> x;
  Kokkos::View<Scalar**, Kokkos::LayoutStride, Device> y;

  void poison() const {
    Kokkos::deep_copy(Kokkos::View<Scalar*, Device>(y.data(), y.size()),
                      std::numeric_limits<Scalar>::quiet_NaN());
  }
};

using WideRange = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;

template <class Scalar, class Input>
DenseProblem<Scalar, Input> dense_problem(const typename Problem<Scalar>::CrsMatrix& A, int n,
                                          bool by_columns) {
  using Made = DenseProblem<Scalar, Input>;
  const auto layout = [&](int rows) {
    return by_columns ? Kokkos::LayoutStride(rows, 1, n, std::max(rows, 1))
                      : Kokkos::LayoutStride(rows, n, n, 1);
  };
  Made p{A, by_columns, decltype(Made::x)("sptc::bench::x", layout(A.numCols())),
         decltype(Made::y)("sptc::bench::y", layout(A.numRows()))};
  Input* x = p.x.data();
  Kokkos::parallel_for(
      "sptc::bench::x", WideRange(0, p.x.size()), KOKKOS_LAMBDA(std::int64_t i) {
        x[i] = static_cast<Scalar>(random_factor(2 * i) * (random_factor(2 * i + 1) < 1 ? -1 : 1));
      });
  return p;
}

template <class Scalar, class Input>
double worst_error(const DenseProblem<Scalar, Input>& p, Tolerance tolerance, double scale) {
  double worst = 0;
  Kokkos::parallel_reduce(
      "sptc::bench::check", WideRange(0, p.y.size()),
      KOKKOS_LAMBDA(std::int64_t i, double& most) {
        const auto row = static_cast<int>(i / p.y.stride(0) % p.y.extent(0));
        const std::int64_t column = i / p.y.stride(1) % p.y.extent(1);
        most = fmax(most, error_share(p.A, row, p.x.data() + column * p.x.stride(1), p.x.stride(0),
                                      p.y(row, column), tolerance, scale));
      },
      Kokkos::Max<double>(worst));
  return std::max(worst, 0.0);
}

template <class View>
double sum_of(const View& view) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "sptc::bench::checksum", WideRange(0, view.size()),
      KOKKOS_LAMBDA(std::int64_t i, double& part) { part += view.data()[i]; }, sum);
  return sum;
}

}  // namespace bench
