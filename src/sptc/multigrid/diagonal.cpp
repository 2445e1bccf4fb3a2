#include <sptc/multigrid/diagonal.hpp>

#include <cfloat>

#include <sptc/core/parallel.hpp>

namespace sptc::detail::multigrid {
namespace {

/// What may be wrong with a row, in the order of `row_faults`.
enum RowFault { not_finite, no_diagonal, zero_diagonal, tiny_diagonal, sound };

constexpr std::array<const char*, sound> row_faults{
    "has a value that is not finite", "has no diagonal entry", "has a zero on the diagonal",
    "has a diagonal entry that is too small to divide by"};

struct RowSums {
  KOKKOS_FUNCTION RowSums(const Csr& a, std::int64_t row) {
    for (std::int64_t e = a.pattern.offsets[row]; e < a.pattern.offsets[row + 1]; ++e) {
      if (a.pattern.indices[e] == row) {
        has_diagonal = true;
        diagonal += a.values[e];
      } else {
        others += fabs(a.values[e]);
      }
    }
  }

  /// `largest` is that of the scalar type.
  KOKKOS_FUNCTION RowFault fault(double largest) const {
    if (!(fabs(diagonal) <= DBL_MAX && others <= DBL_MAX)) return not_finite;
    if (!has_diagonal) return no_diagonal;
    if (diagonal == 0) return zero_diagonal;
    return fmax(1.0, others) / fabs(diagonal) <= largest ? sound : tiny_diagonal;
  }

  bool has_diagonal = false;
  double diagonal = 0;
  double others = 0;  ///< the sum of their magnitudes
};

/// Of the first row that has one.
template <class Exec>
std::string find_fault(const Exec& exec, const Csr& a) {
  const double largest = a.values.wide() ? DBL_MAX : FLT_MAX;
  std::int64_t first = 0;
  Kokkos::parallel_reduce(
      "sptc::cycle::check_rows", Range<Exec>(exec, 0, a.pattern.rows),
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t & least) {
        const RowFault fault = RowSums(a, row).fault(largest);
        if (fault != sound && row * sound + fault < least) least = row * sound + fault;
      },
      Kokkos::Min<std::int64_t>(first));
  if (first / sound >= a.pattern.rows) return "";
  return row_faults.at(first % sound) + (" in row " + std::to_string(first / sound));
}

/// Returns Gershgorin's bound.
template <class Exec, class Scalar>
double invert_diagonal(const Exec& exec, const Csr& a, Scalar* inverse) {
  double bound = 0;
  Kokkos::parallel_reduce(
      "sptc::cycle::diagonal", Range<Exec>(exec, 0, a.pattern.rows),
      KOKKOS_LAMBDA(std::int64_t row, double& most) {
        const RowSums sums(a, row);
        inverse[row] = static_cast<Scalar>(1 / sums.diagonal);
        most = fmax(most, 1 + sums.others / fabs(sums.diagonal));
      },
      Kokkos::Max<double>(bound));
  return bound;
}

template <class Exec>
Interval extremes_in(const Exec& exec, const ValueArray& array, std::int64_t count, bool absolute) {
  Kokkos::MinMaxScalar<double> extremes{};
  Kokkos::parallel_reduce(
      "sptc::cycle::extremes", Range<Exec>(exec, 0, count),
      KOKKOS_LAMBDA(std::int64_t i, Kokkos::MinMaxScalar<double> & found) {
        const double value = absolute ? fabs(array[i]) : array[i];
        found.min_val = fmin(found.min_val, value);
        found.max_val = fmax(found.max_val, value);
      },
      Kokkos::MinMax<double>(extremes));
  return {extremes.min_val, extremes.max_val};
}

template <class Scalar, class Exec>
Diagonal diagonal_as(const Exec& exec, const Csr& a) {
  Diagonal diagonal;
  diagonal.fault = find_fault(exec, a);
  if (!diagonal.fault.empty()) return diagonal;
  diagonal.inverse.reserve(exec, a.pattern.rows, sizeof(Scalar));
  auto* inverse = static_cast<Scalar*>(diagonal.inverse.data());
  diagonal.gershgorin_bound = invert_diagonal(exec, a, inverse);
  const Interval values = extremes_in(exec, ValueArray(inverse), a.pattern.rows, false);
  diagonal.range = {values, values.least > 0
                                ? values
                                : extremes_in(exec, ValueArray(inverse), a.pattern.rows, true)};
  return diagonal;
}

}  // namespace

Interval extremes_of(const Space& space, const ValueArray& array, std::int64_t count,
                     bool absolute) {
  return std::visit([&](const auto& exec) { return extremes_in(exec, array, count, absolute); },
                    space);
}

Diagonal diagonal_of(const Space& space, const Csr& matrix) {
  return std::visit(
      [&](const auto& exec) {
        return matrix.values.wide() ? diagonal_as<double>(exec, matrix)
                                    : diagonal_as<float>(exec, matrix);
      },
      space);
}

}  // namespace sptc::detail::multigrid
