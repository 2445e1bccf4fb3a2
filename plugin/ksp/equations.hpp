// PETSc's matrix and preconditioner, as the library's iterations call them.
#pragma once

#include "ksp/settings.hpp"
#include "pc/takeover.hpp"
#include "pc/vectors.hpp"

namespace sptc::plugin {

/// Vectors that lend the library's arrays to PETSc, kept from one solve to the next.
struct LendingVectors {
  HeldVec from;
  HeldVec to;
  HeldVec inverse_diagonal;
};

/// Its calls throw PETSc's errors as ReportedError.
class Equations final : public krylov::System {
 public:
  /// If the preconditioner `is_left`, the matrix's null space is taken out of its results.
  Equations(Mat A, PC pc, bool is_left, bool on_gpu, LendingVectors& vectors)
      : A_(A), pc_(pc), is_left_(is_left), on_gpu_(on_gpu), vectors_(vectors) {}

  /// Collective. Runs the body with everything in place. If the solve `is_watched`, the program's
  /// code runs between its iterations.
  PetscErrorCode open(bool is_watched, const std::function<PetscErrorCode()>& body);

  std::int64_t multiply(const detail::Space& space, const double* x, double* y,
                        double* parts) override;
  void precondition(const detail::Space& space, const double* r, double* z) override;
  void sum_over_ranks(double* sums, int count) override;
  bool only_launches() override;

 private:
  PetscErrorCode lend(const detail::Space& space, const double* from, double* to,
                      const std::function<PetscErrorCode(Vec, Vec)>& body) const;
  PetscErrorCode find_diagonal(bool* is_constant, double* constant) const;

  Mat A_;
  PC pc_;
  bool is_left_;
  bool on_gpu_;
  LendingVectors& vectors_;
  MatNullSpace null_space_ = nullptr;
  std::int64_t waits_ = 0;
  /// The preconditioner's, if several ranks need ask each other only once whether it has changed.
  Takeover* unwatched_ = nullptr;
  bool has_preconditioned_ = false;
};

}  // namespace sptc::plugin
