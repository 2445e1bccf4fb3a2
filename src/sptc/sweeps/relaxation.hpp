// SOR on one matrix, in the order of its rows. With nodes it is block Gauss-Seidel.
#pragma once

#include <optional>

#include <sptc/sweeps/sweep.hpp>

namespace sptc::detail::sweeps {

/// One iteration is a forward sweep, a backward one, or the first and then the second.
struct Directions {
  bool forward = true;
  bool backward = true;
};

class Relaxation {
 public:
  /// For a matrix that `can_be_swept`. Throws TooManyLevels.
  Relaxation(const Place& place, const Pattern& a, Nodes nodes, Directions directions,
             const Limits& limits);

  /// Each result is weighted by omega, and the shift is added to the diagonal by which it is
  /// divided. Returns the smallest magnitude of a pivot, which is zero if one is not finite.
  double take_values(const Space& space, const Csr& a, double omega, double shift);
  /// As for `StoredValues`.
  void allow_floats(const Space& space, bool allowed);

  /// On the matrix whose values it took; that is not read in a single iteration from zero. It
  /// allocates nothing, and does not wait. Of its directions it takes `only` some.
  void relax(const Place& place, const Csr& a, const double* b, double* x, bool from_zero,
             std::int64_t iterations, Directions only = {}, int columns = 1) const;
  /// As for a `Sweep`.
  void reserve(const Space& space, int columns);

  /// Those that it has, in their order.
  std::vector<const Sweep*> sweeps(Directions only = {}) const;

 private:
  std::int64_t rows_;
  Nodes nodes_;
  std::optional<Sweep> forward_;
  std::optional<Sweep> backward_;
  double omega_ = 1;
  Pooled<double> other_;
};

}  // namespace sptc::detail::sweeps
