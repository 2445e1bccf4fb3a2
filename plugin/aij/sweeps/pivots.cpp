#include "aij/sweeps/pivots.hpp"

namespace sptc::plugin {
namespace {

using Attempt = std::function<bool(double shift)>;

/// A shift that has been doubled so often is beyond any matrix that an iteration could solve.
constexpr int most_attempts = 200;
constexpr int bisections = 5;

bool double_the_shift(const Attempt& passes, double first) {
  if (passes(0)) return true;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    if (passes(std::ldexp(first, attempt))) return true;
  }
  return false;
}

/// Looks for a share of the shift that would make the diagonal dominant. If it `refines`, it goes
/// on to smaller ones after a success.
bool bisect_the_shift(const Attempt& passes, const std::function<double()>& find_largest,
                      bool refines) {
  if (passes(0)) return true;
  const double largest = find_largest();
  double failed = 0;
  double passed = 1;
  double share = 0.5;
  for (int attempt = 1; attempt < most_attempts; ++attempt) {
    if (passes(share * largest)) {
      if (!refines || attempt >= bisections) return true;
      passed = share;
    } else if (attempt == bisections) {
      share = passed;
      continue;
    } else {
      failed = share;
    }
    share = (failed + passed) / 2;
  }
  return false;
}

}  // namespace

void eliminate_with_shifts(const detail::Place& place, const detail::Csr& a,
                           const MatFactorInfo& info, bool is_cholesky,
                           detail::sweeps::IncompleteFactors& factors) {
  const auto type = static_cast<MatFactorShiftType>(info.shifttype);
  const auto zero = static_cast<double>(info.zeropivot);
  const auto amount = static_cast<double>(info.shiftamount);
  const Attempt passes = [&](double shift) {
    return factors.eliminate(place, a, {shift}, {0, zero, type == MAT_SHIFT_POSITIVE_DEFINITE});
  };
  const auto find_largest = [&] {
    return 1.1 * std::max(zero, detail::sweeps::lack_of_dominance(place.space, a));
  };
  const bool has_factors =
      type == MAT_SHIFT_NONZERO             ? double_the_shift(passes, amount)
      : type == MAT_SHIFT_POSITIVE_DEFINITE ? bisect_the_shift(passes, find_largest, !is_cholesky)
      : type == MAT_SHIFT_INBLOCKS          ? factors.eliminate(place, a, {0, zero, amount}, {})
                                            : factors.eliminate(place, a, {}, {zero});
  if (!has_factors) throw std::runtime_error("a pivot is zero");
}

}  // namespace sptc::plugin
