// Whether an iteration is sptc's, and where it runs.
#pragma once

#include "ksp/settings.hpp"
#include "team/team.hpp"

namespace sptc::plugin {

/// The matrix and the preconditioner are null except on the leaders.
struct Venue {
  Team team;
  Mat A;
  PC pc;
  bool on_gpu;
};

/// By what costs no message; the same on all ranks.
bool may_have_venue(KSP ksp);

/// Collective. It gives none if the iteration is to be PETSc's. The `obstacle` says why, at least
/// if there is a summary.
PetscErrorCode find_venue(KSP ksp, krylov::Settings* settings, std::optional<Venue>* venue,
                          std::string* obstacle);

/// For the summary.
std::string describe_iteration(KSP ksp, const Venue& venue);

}  // namespace sptc::plugin
