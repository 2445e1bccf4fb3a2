// Solves for some columns of a dense matrix together, and holds the results until each is asked
// for.
#pragma once

#include <sptc/krylov/lockstep.hpp>

#include "ksp/equations.hpp"
#include "ksp/venue.hpp"

namespace sptc::plugin {

/// Kept on the solver. All its calls are collective.
class BlockSolver final : public KokkosMemoryHolder {
 public:
  struct Batch {
    Mat B;
    Mat X;  ///< holds the guesses
    PetscInt first;
    int count;
  };

  BlockSolver() = default;
  ~BlockSolver() { release_memory(); }

  /// For a solver with the default test, and no monitor. Says whether there was room.
  PetscErrorCode solve(KSP ksp, const Venue& venue, const krylov::Settings& settings,
                       const Batch& batch, bool* fit);
  /// Makes the solver's count, reason and solution those of a column of that batch. If the solution
  /// `may_wait`, it can be left to `finish`, which copies many at once.
  PetscErrorCode hand_out(KSP ksp, const Venue& venue, const krylov::Settings& settings, int column,
                          bool may_wait);
  PetscErrorCode finish(const Venue& venue, const Batch& batch);

  /// Whether its test has accepted it.
  bool has_converged(int column) const { return tests_.at(column).reason > 0; }
  bool was_narrow() const { return patience_ > 0; }
  /// Under a narrow preconditioner: its true residual over the tolerance.
  double excess(int column) const { return results_.at(column).excess; }

  void release_memory() override;

 private:
  /// What the solver's test keeps from one call to the next.
  struct Test {
    PetscReal first_norm = 0;
    PetscReal tolerance = 0;
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    PetscReal record = PETSC_MAX_REAL;
    int since_record = 0;
  };
  struct Result {
    krylov::Outcome outcome;
    double excess = HUGE_VAL;
  };
  class ColumnTest;
  /// The leader's.
  struct Work;

  PetscErrorCode reserve(const Venue& venue, int count, std::string* failure);
  PetscErrorCode move_whole(Mat M, PetscInt first, const ColumnList& own, bool into_matrix) const;
  PetscErrorCode take_columns(const Venue& venue, const Batch& batch, bool are_guesses) const;
  PetscErrorCode test(KSP ksp, const Batch& batch, int column, PetscInt iterations, PetscReal norm);
  PetscErrorCode iterate(KSP ksp, const Venue& venue, const krylov::Settings& settings,
                         const TeamCall& tests, std::string* failure);

  std::array<Test, detail::most_columns> tests_{};
  std::array<Result, detail::most_columns> results_{};
  /// Whether columns go to the GPU and back in one copy; and which solutions have yet to.
  bool moves_whole_ = false;
  std::array<bool, detail::most_columns> are_owed_{};
  /// The applications in which a residual must be halved; zero unless the preconditioner is narrow.
  int patience_ = 0;
  std::shared_ptr<Work> work_;
};

}  // namespace sptc::plugin
