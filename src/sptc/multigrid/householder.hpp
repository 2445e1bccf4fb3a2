// Householder's QR of one small, tall matrix, with LAPACK's signs, for one thread.
#pragma once

#include <cmath>

#include <sptc/core/portable.hpp>

namespace sptc::detail::multigrid {

/// More vectors than the near null space of any usual problem has.
constexpr int most_modes = 32;

/// The rows stay where they are: the result is that of a matrix in which `pivots` come first. With
/// fewer rows than columns, it is that of one padded with zeros.
struct Householder {
  double* entries;  ///< by columns
  std::int64_t rows;
  int columns;
  Array<std::int32_t, most_modes> pivots{};
  Array<double, most_modes> factors{};

  SPTC_HOST_DEVICE int steps() const {
    return static_cast<int>(smaller<std::int64_t>(rows, columns));
  }
  SPTC_HOST_DEVICE double* column(int j) const { return entries + j * rows; }

  /// Applies reflection j, whose vector is in column j, to the later columns.
  SPTC_HOST_DEVICE void reflect(int j) const {
    const double* v = column(j);
    for (int k = j + 1; k < columns; ++k) {
      double* x = column(k);
      double product = 0;
      for (std::int64_t i = 0; i < rows; ++i) product += v[i] * x[i];
      product *= factors[j];
      for (std::int64_t i = 0; i < rows; ++i) x[i] -= product * v[i];
    }
  }

  /// Turns column j, which is zero in the earlier pivots, into its reflection's vector. Returns R's
  /// diagonal entry.
  SPTC_HOST_DEVICE double make_reflection(int j) {
    double* v = column(j);
    const double pivot = v[pivots[j]];
    double largest = 0;
    v[pivots[j]] = 0;
    for (std::int64_t i = 0; i < rows; ++i) largest = fabs(v[i]) <= largest ? largest : fabs(v[i]);
    double diagonal = pivot;
    if (largest != 0) {
      largest = larger(largest, fabs(pivot));
      double squares = (pivot / largest) * (pivot / largest);
      for (std::int64_t i = 0; i < rows; ++i) squares += (v[i] / largest) * (v[i] / largest);
      diagonal = -copysign(largest * sqrt(squares), pivot);
      factors[j] = (diagonal - pivot) / diagonal;
      for (std::int64_t i = 0; i < rows; ++i) v[i] /= pivot - diagonal;
    }
    v[pivots[j]] = 1;
    return diagonal;
  }

  /// Leaves Q in the entries. R is by columns, which are `stride` apart.
  SPTC_HOST_DEVICE void factor(double* r, std::int64_t stride) {
    for (int j = 0; j < columns; ++j) {
      for (int i = 0; i < columns; ++i) {
        const bool is_above = i < j && i < steps();
        r[j * stride + i] = is_above ? column(j)[pivots[i]] : 0;
        if (is_above) column(j)[pivots[i]] = 0;
      }
      if (j >= steps()) continue;
      r[j * stride + j] = make_reflection(j);
      reflect(j);
    }
    for (int j = steps() - 1; j >= 0; --j) {
      reflect(j);
      for (std::int64_t i = 0; i < rows; ++i) column(j)[i] *= -factors[j];
      column(j)[pivots[j]] += 1;
    }
  }
};

}  // namespace sptc::detail::multigrid
