// One solve by the library's iteration, on the program's own objects or on their stand-ins.
#pragma once

#include <sptc/krylov/iteration.hpp>

#include "ksp/equations.hpp"
#include "ksp/venue.hpp"

namespace sptc::plugin {

/// Kept on the solver.
class OwnSolver final : public KokkosMemoryHolder {
 public:
  OwnSolver() = default;
  ~OwnSolver();

  /// Collective. If there is an obstacle, the solver is as it was.
  PetscErrorCode solve(KSP ksp, const Venue& venue, const krylov::Settings& settings,
                       std::string* obstacle);
  /// Collective. As KSPBuildSolution, during that or after it.
  PetscErrorCode build_solution(KSP ksp, Vec v, Vec* built);

  void release_memory() override { work_ = {}; }

  /// Whether the solve that is running, or was the last, is sptc's.
  bool has_solved = false;
  /// If it was to estimate eigenvalues, the solver that has them.
  KSP spectrum = nullptr;

 private:
  PetscErrorCode prepare_vectors(KSP ksp, std::string* obstacle);
  PetscErrorCode iterate(KSP ksp, krylov::Observer& observer, krylov::Outcome* outcome,
                         std::vector<double>* projection, std::string* obstacle);
  PetscErrorCode call_program(KSP ksp, const std::function<PetscErrorCode()>& call,
                              bool needs_solution) const;

  /// These five belong to the solve that is running.
  const Venue* venue_ = nullptr;
  krylov::Settings settings_;
  krylov::Iteration* iteration_ = nullptr;
  Vec b_ = nullptr;
  Vec x_ = nullptr;

  /// The rest is the leader's, for a matrix with this id and place.
  std::pair<PetscObjectId, bool> made_for_{};
  krylov::WorkSpace work_;
  LendingVectors lending_;
  HeldVec own_b_;
  HeldVec own_x_;
  HeldVec partial_;
  /// That in the program's layout.
  HeldVec shown_;
};

}  // namespace sptc::plugin
