// Finds out what a smoother of PETSc's computes, by running it on an equation with one unknown.
// PETSc has no call that gives Chebyshev's bounds, and this also follows its choice of polynomial.
#pragma once

#include <petscksp.h>

#include <array>
#include <string>

#include <sptc/multigrid/recurrence.hpp>

#include "petsc/objects.hpp"

namespace sptc::plugin {

using detail::multigrid::Step;

/// Chebyshev's steps of the first kind, which without a spread are Richardson's.
struct StationaryPolynomial {
  /// Two over the sum of the spectrum's ends.
  double weight = 1;
  /// The square of the ratio of its width to that sum.
  double spread = 0;
};

class SmootherProbe {
 public:
  SmootherProbe() = default;
  SmootherProbe(const SmootherProbe&) = delete;
  SmootherProbe& operator=(const SmootherProbe&) = delete;
  ~SmootherProbe();

  /// For a smoother that is set up. If it has no such steps, `obstacle` says why.
  PetscErrorCode find_steps(KSP smoother, std::vector<Step>* steps, std::string* obstacle);

  /// Likewise, for any number of steps, and whatever tests or watches them.
  PetscErrorCode find_polynomial(KSP solver, StationaryPolynomial* polynomial,
                                 std::string* obstacle);

 private:
  PetscErrorCode create();
  PetscErrorCode fit(KSP smoother, int count, std::vector<Step>* steps, std::string* obstacle);
  PetscErrorCode run(KSP smoother, int steps, double lambda, double* result);

  PetscScalar lambda_ = 0;
  Mat matrix_ = nullptr;
  PC identity_ = nullptr;
  /// b, x and the smoother's work vectors.
  std::array<Vec, 8> vectors_{};
};

/// What its type and settings show at once of why the library cannot do what a smoother does.
PetscErrorCode find_obstacle(KSP smoother, std::string* obstacle);

/// Why the solver does more than its iteration, or shows more; empty if it does not.
PetscErrorCode find_side_effects(KSP solver, std::string* obstacle);

/// Collective. Whether it is one of those that are known to be a fixed linear map.
PetscErrorCode is_linear(PC pc, bool* is);

/// Whether it is jacobi or none.
bool is_diagonal(PC pc);

}  // namespace sptc::plugin
