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

class SmootherProbe {
 public:
  SmootherProbe() = default;
  SmootherProbe(const SmootherProbe&) = delete;
  SmootherProbe& operator=(const SmootherProbe&) = delete;
  ~SmootherProbe();

  /// For a smoother that is set up. If it has no such steps, `obstacle` says why.
  PetscErrorCode find_steps(KSP smoother, std::vector<Step>* steps, std::string* obstacle);

 private:
  PetscErrorCode create();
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

/// Whether it is jacobi or none.
bool is_diagonal(PC pc);

}  // namespace sptc::plugin
