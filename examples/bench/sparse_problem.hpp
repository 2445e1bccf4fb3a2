// A product of sparse matrices on the default execution space, with the means to check its result.
#pragma once

#include <memory>
#include <optional>

#include "problem.hpp"
#include "timing.hpp"

namespace bench {

using SparseMatrix = Problem<double>::CrsMatrix;
using DenseVector = Problem<double>::Vector;

/// A vector, and what it would be if no terms had cancelled.
struct Probe {
  DenseVector values;
  DenseVector sizes;
};

inline Probe probe_times(const SparseMatrix& A, bool transposed, const Probe& x) {
  const std::size_t length = transposed ? A.numCols() : A.numRows();
  Probe y{DenseVector("sptc::bench::probe", length), DenseVector("sptc::bench::probe", length)};
  constexpr int lanes = 8;
  Kokkos::parallel_for(
      "sptc::bench::probe",
      Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>(0,
                                                                 std::int64_t{lanes} * A.numRows()),
      KOKKOS_LAMBDA(std::int64_t i) {
        const std::int64_t row = i / lanes;
        for (std::int64_t e = A.graph.row_map(row) + i % lanes; e < A.graph.row_map(row + 1);
             e += lanes) {
          const std::int64_t from = transposed ? row : A.graph.entries(e);
          const std::int64_t to = transposed ? A.graph.entries(e) : row;
          Kokkos::atomic_add(&y.values(to), A.values(e) * x.values(from));
          Kokkos::atomic_add(&y.sizes(to), fabs(A.values(e)) * x.sizes(from));
        }
      });
  return y;
}

inline std::int64_t disagreements(const Probe& got, const Probe& expected) {
  std::int64_t count = 0;
  Kokkos::parallel_reduce(
      "sptc::bench::check", Kokkos::RangePolicy<Exec>(0, got.values.size()),
      KOKKOS_LAMBDA(int row, std::int64_t& sum) {
        const double bound = 1e-12 * expected.sizes(row) + 1e-300;
        const bool agrees = fabs(got.values(row) - expected.values(row)) <= bound;
        if (!agrees && bound < HUGE_VAL) ++sum;
      },
      count);
  return count;
}

/// A A, or with a prolongator P^T A P.
struct SparseProblem {
  SparseMatrix A;
  std::optional<SparseMatrix> P;
  Probe x;
  Probe expected;

  SparseProblem(const SparseMatrix& matrix, const std::optional<SparseMatrix>& prolongator)
      : A(matrix), P(prolongator) {
    const SparseMatrix& right = P ? *P : A;
    x.values = x.sizes = Problem<double>::vector_of(
        right.numCols(), [](std::int64_t j) { return random_factor(j); });
    expected = probe_times(A, false, probe_times(right, false, x));
    if (P) expected = probe_times(*P, true, expected);
  }

  /// Throws unless C does to a random vector what its factors do. Then it spoils C's values, so
  /// that they cannot pass again. They stay finite, since a rival may scale them by zero.
  void check_and_spoil(const SparseMatrix& C) const {
    if (const std::int64_t rows = disagreements(probe_times(C, false, x), expected); rows > 0)
      throw std::runtime_error("a product is wrong in " + std::to_string(rows) + " rows");
    Kokkos::deep_copy(C.values, 1e100);
  }
};

/// Of a first product, and of one with new values in the same patterns.
struct ProductTimes {
  double first = 0;
  double again = 0;
  /// For a rival, the best reuse among its methods that store nothing for each multiplication.
  double recomputed = 0;
};

/// The least of up to five timings, or of as many as fit into 40 ms.
template <class Timing>
double least_of(const Timing& timing) {
  double least = HUGE_VAL;
  double total = 0;
  for (int run = 0; run < 5 && total < 0.04; ++run) {
    const double seconds = timing();
    least = std::min(least, seconds);
    total += seconds;
  }
  return least;
}

/// Times the making of a `Product` and then its `again()`, and checks each `result()`. The release
/// of what it keeps is not timed. If the second throws, the first time stands.
template <class Product, class... Arguments>
std::unique_ptr<Product> time_product(const SparseProblem& p, ProductTimes& times,
                                      const Arguments&... arguments) {
  std::unique_ptr<Product> product;
  const auto timed = [&](const auto& work) {
    const double seconds = seconds_per_call_in(1, work);
    p.check_and_spoil(product->result());
    return seconds;
  };
  times.first = least_of([&] {
    product.reset();
    return timed([&] { product = std::make_unique<Product>(p, arguments...); });
  });
  times.again = least_of([&] { return timed([&] { product->again(); }); });
  return product;
}

}  // namespace bench
