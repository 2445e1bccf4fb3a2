// The scalars of an iteration, which stay in the space's memory. The last thread of each reduction
// brings them up to date, so the host need not wait between kernels.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include <sptc/core/portable.hpp>

namespace sptc::detail::krylov {

enum class Norm { none, preconditioned, unpreconditioned, natural };

/// Why an iteration has ended.
enum class Ending : std::int32_t {
  not_yet,
  by_test,
  too_many_iterations,
  zero_residual,
  /// The Krylov space holds the solution.
  exhausted,
  not_finite,
  indefinite_preconditioner,
  indefinite_matrix,
  breakdown,
  singular_hessenberg,
};

/// While norms lie strictly between these bounds, the host's test would only say to go on.
struct Window {
  double lower = 0;
  double upper = 0;
};

/// The most iterations that are launched before the host looks at the state.
constexpr int longest_batch = 32;

SPTC_HOST_DEVICE bool is_finite(double value) { return fabs(value) <= DBL_MAX; }

struct State {
  std::int64_t iterations;
  Window window;
  /// While it is set, every pass does nothing.
  std::int32_t is_halted;
  Ending ending;
  /// 1 if that ending comes in the midst of an iteration, which then counts.
  std::int32_t unfinished;
  std::uint32_t arrivals;

  double rho;
  double alpha;
  double beta;
  double omega;
  double curvature;
  /// The multiple of the direction that the solution still lacks.
  double owed;
  Array<double, longest_batch> norms;
  /// Of the first iterations of CG.
  Array<double, longest_batch> alphas;
  Array<double, longest_batch> betas;

  SPTC_HOST_DEVICE void end(Ending why, int counts = 0) {
    if (ending != Ending::not_yet) return;
    ending = why;
    unfinished = counts;
    is_halted = 1;
  }

  /// After an iteration, or before the first.
  SPTC_HOST_DEVICE void record(double norm) {
    norms[static_cast<int>(++iterations % longest_batch)] = norm;
    if (!(norm > window.lower && norm < window.upper)) is_halted = 1;
  }
};

}  // namespace sptc::detail::krylov
