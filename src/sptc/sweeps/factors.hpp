// ILU(0) and ICC(0), and the solves with their factors.
#pragma once

#include <array>
#include <optional>

#include <sptc/sparse/transpose.hpp>
#include <sptc/sweeps/sweep.hpp>

namespace sptc::detail::sweeps {

/// What is done to the pivots while they are found.
struct Shifts {
  double of_all = 0;
  /// One that is no larger than `least` has `of_small` added. None is, if that is negative.
  double least = -1;
  double of_small = 0;
};

/// A pivot fails if it is no larger than `absolute` plus `relative` times the sum of the other
/// magnitudes in its row of the factors. NaN does not fail.
struct PivotTest {
  double absolute = 0;
  double relative = 0;
  /// Whether any negative one fails.
  bool is_signed = false;
};

class IncompleteFactors {
 public:
  /// For a matrix that `can_be_swept`. For Cholesky's factors its pattern must be symmetric, and
  /// only its upper triangle is read. Throws TooManyLevels.
  IncompleteFactors(const Place& place, const Pattern& a, Nodes nodes, bool is_cholesky,
                    const Limits& limits);

  /// For a matrix with that pattern. Returns whether all pivots pass.
  bool eliminate(const Place& place, const Csr& a, const Shifts& shifts, const PivotTest& test);
  /// Makes the solves use what was last eliminated.
  void accept(const Place& place, const Pattern& a);

  /// As for `StoredValues`, after `accept`.
  void allow_floats(const Space& space, bool allowed);

  /// x is not b. The first transposed solve of LU builds its sweeps from the pattern, which is not
  /// read otherwise.
  void solve(const Place& place, const double* b, double* x, int columns = 1) const;
  /// As for a `Sweep`, and only for `solve`.
  void reserve(const Space& space, int columns);
  void prepare_transposed(const Place& place, const Pattern& a);
  bool has_transposed() const { return is_cholesky_ || transposed_is_current_; }
  void solve_transposed(const Place& place, const double* b, double* x) const;

  std::vector<const Sweep*> sweeps() const { return {&own_->front(), &own_->back()}; }

 private:
  using Pair = std::array<Sweep, 2>;

  void solve_by(const Place& place, const Pair& pair, const double* b, double* x,
                int columns) const;

  bool is_cholesky_;
  Limits limits_;
  Nodes nodes_;
  Pooled<std::uint32_t> order_;
  std::optional<Pair> own_;
  std::optional<Pair> transposed_;
  bool transposed_is_current_ = false;
  /// In the places of the matrix's entries.
  Pooled<double> factors_;
  Pooled<double> between_;
};

/// The most by which a row's other magnitudes exceed its diagonal entry. Waits.
double lack_of_dominance(const Space& space, const Csr& a);

}  // namespace sptc::detail::sweeps
