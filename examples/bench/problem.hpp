// A product set up on the default execution space, with the means to check its result.
#pragma once

#include <KokkosSparse_CrsMatrix.hpp>
#include <limits>

#include <sptc/matrix_market.hpp>

#include "generators.hpp"
#include "tolerance.hpp"

namespace bench {

using Exec = Kokkos::DefaultExecutionSpace;
using Device = Kokkos::Device<Exec, Exec::memory_space>;

template <class Scalar>
struct Problem {
  using Vector = Kokkos::View<Scalar*, Device>;
  using CrsMatrix = KokkosSparse::CrsMatrix<Scalar, int, Device, void, int>;

  CrsMatrix A;
  Vector x;  ///< of either sign, and from 0.5 to 1.5 in size
  Vector y;

  Problem(const Matrix& matrix, const std::string& name)
      : A(sptc::detail::to_crs_matrix<CrsMatrix>(matrix, name)),
        x(vector_of(matrix.columns,
                    [](std::int64_t j) {
                      return random_factor(2 * j) * (random_factor(2 * j + 1) < 1 ? -1 : 1);
                    })),
        y("sptc::bench::y", matrix.rows) {}

  template <class Formula>
  static Vector vector_of(std::int64_t size, const Formula& formula) {
    std::vector<double> values(size);
    for (std::int64_t j = 0; j < size; ++j) values[j] = formula(j);
    return sptc::detail::copy_to_view<Vector>("sptc::bench::x", values);
  }

  void poison() const { Kokkos::deep_copy(y, std::numeric_limits<Scalar>::quiet_NaN()); }
};

/// The error of one result as a share of the contract's bound; Inf for a wrong NaN. The reference
/// carries its own rounding errors along, which makes it about twice as precise as fp64.
/// `scale`, if larger, stands in for the row's largest entry in the underflow term.
template <class CrsMatrix, class Input>
KOKKOS_FUNCTION double error_share(const CrsMatrix& A, int row, const Input* x, std::int64_t stride,
                                   double y, Tolerance tolerance, double scale) {
  constexpr double tiny = sizeof(typename CrsMatrix::value_type) == 8 ? 0x1p-1022 : 0x1p-126;
  double sum = 0;
  double lost = 0;
  double size = 0;
  double largest = scale;
  const int begin = A.graph.row_map(row);
  const int end = A.graph.row_map(row + 1);
  for (int e = begin; e < end; ++e) {
    const double a = A.values(e);
    const double b = x[A.graph.entries(e) * stride];
    const double product = fma(a, b, 0.0);
    const double next = sum + product;
    const double taken = next - sum;
    lost += fma(a, b, -product) + ((sum - (next - taken)) + (product - taken));
    sum = next;
    size += fabs(product);
    largest = fmax(largest, fabs(a));
  }
  const double bound = (3 * tolerance.input + (end - begin) * tolerance.sum) * size +
                       (end - begin) * (tolerance.underflow * largest * 1.5 + tiny) + tiny;
  const double share = fabs((y - sum) - lost) / bound;
  if (sum - sum != 0 && y - y != 0) return 0;
  return share == share ? share : HUGE_VAL;
}

template <class Scalar>
double worst_error(const Problem<Scalar>& p, Tolerance tolerance, double scale) {
  double worst = 0;
  Kokkos::parallel_reduce(
      "sptc::bench::check", Kokkos::RangePolicy<Exec>(0, p.A.numRows()),
      KOKKOS_LAMBDA(int row, double& most) {
        most = fmax(most, error_share(p.A, row, p.x.data(), 1, p.y(row), tolerance, scale));
      },
      Kokkos::Max<double>(worst));
  return std::max(worst, 0.0);
}

/// Runs a product into a poisoned y and throws unless the result keeps the contract.
template <class AnyProblem, class Product>
double checked(const AnyProblem& p, const std::string& who, Tolerance tolerance,
               const Product& product, double scale = 0) {
  p.poison();
  product();
  const double error = worst_error(p, tolerance, scale);
  if (error > 1) {
    throw std::runtime_error(who + " gave an error of " + std::to_string(error) +
                             " times the accuracy contract's bound");
  }
  return error;
}

}  // namespace bench
