// Shows an iteration's residuals to the program's solver: its history, monitors and test.
#pragma once

#include "ksp/settings.hpp"
#include "team/team.hpp"

namespace sptc::plugin {

/// Whether it calls the program's code in each iteration.
bool is_watched(KSP ksp);

/// Made on all ranks; the iteration calls it on the leaders.
class Progress final : public krylov::Observer {
 public:
  /// `around(call, needs_solution)` makes each call that may reach the program's code.
  using Around = std::function<PetscErrorCode(const std::function<PetscErrorCode()>&, bool)>;
  Progress(KSP ksp, const Team& team, const krylov::Settings& settings, Around around);

  void show(std::int64_t iterations, double norm) override;
  bool stops(std::int64_t iterations, double norm) override;
  krylov::Window window() const override;

  /// Collective, with the leaders' outcome. Sets the solver's count and reason.
  PetscErrorCode conclude(const krylov::Outcome& outcome) const;

 private:
  void set_position(double iterations, double norm) const;
  PetscErrorCode show_here(double iterations, double norm) const;
  PetscErrorCode test_here(double iterations, double norm) const;

  KSP ksp_;
  krylov::Settings settings_;
  bool is_chebyshev_;
  Around around_;
  TeamCall show_;
  TeamCall test_;
};

}  // namespace sptc::plugin
