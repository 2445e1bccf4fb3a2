// Builds the hierarchy of the program's own gamg, from within its own set-up.
#pragma once

#include <functional>
#include <string>

#include "petsc/objects.hpp"

namespace sptc::plugin {

struct GamgOutcome {
  bool by_sptc = false;
  std::string how;  ///< or why not
};

/// Collective. `by_petsc` is the type's set-up. If the hierarchy is only given new values, the
/// outcome stays that of the set-up that built it.
PetscErrorCode set_up_gamg(PC pc, bool is_asked_for,
                           const std::function<PetscErrorCode()>& by_petsc, GamgOutcome* outcome);

/// For what is about to read them all.
PetscErrorCode bring_levels_to_host(PC pc);

}  // namespace sptc::plugin
