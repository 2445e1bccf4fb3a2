// Explicit Runge-Kutta steps for u' = A u with a stencilsptc matrix: each is a polynomial of h A.
#pragma once

#include <petscts.h>

#include "stencil/operations.hpp"

namespace sptc::plugin {

/// The coefficients r of a step of the scheme that `ts` has: u becomes the sum of r[i] (h A)^i u.
PetscErrorCode stability_polynomial(TS ts, std::vector<double>* r);

class Stepper {
 public:
  Stepper() = default;
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper() { static_cast<void>(reset()); }

  /// Collective. Must be called before the others, and whenever an argument may have changed. With
  /// `steps_asked` = 0, it decides how many steps share an exchange.
  PetscErrorCode prepare(Mat A, std::vector<double> r, double h, int steps_asked);
  /// 0 if even a single step takes an exchange for each stage.
  int steps_per_exchange() const { return steps_; }

  /// One step. Until the next, `previous` is u as it was.
  PetscErrorCode step(Vec u);
  Vec previous() const { return work_[0]; }
  /// The count is a multiple of `steps_per_exchange`.
  PetscErrorCode leap(PetscInt count, Vec u);

  PetscErrorCode reset();

 private:
  PetscErrorCode work_vector(int number, Vec like);
  PetscErrorCode advance(int steps, Vec from, Vec to);

  Mat matrix_ = nullptr;
  std::vector<double> r_;
  double h_ = 0;
  int steps_ = 0;
  /// The matrix's identity and state when `uniform_` was found.
  std::pair<PetscObjectId, std::int64_t> surveyed_{-1, -1};
  bool uniform_ = false;
  std::array<Vec, 2> work_{};
};

}  // namespace sptc::plugin
