// The settings of GAMG's type `agg`. PETSc keeps them in a structure that no header shows, so they
// are noted here as they are made.
#pragma once

#include <petsc/private/pcgamgimpl.h>

#include <string>

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// With the defaults of this version of PETSc.
struct AggSettings {
  PetscInt smoothing_steps = 1;
  PetscInt aggressive_levels = PETSC_VERSION_GE(3, 19, 0) ? 1 : 0;
  PetscInt aggressive_passes = 2;
  PetscBool squares = PETSC_VERSION_GE(3, 21, 0) ? PETSC_TRUE : PETSC_FALSE;
  PetscBool least_degree_first = PETSC_VERSION_LT(3, 20, 0) ? PETSC_TRUE : PETSC_FALSE;
  PetscBool symmetrizes = PETSC_TRUE;
};

inline PC_GAMG& gamg_of(PC pc) {
  return *static_cast<PC_GAMG*>(static_cast<PC_MG*>(pc->data)->innerctx);
}

/// For a new gamg.
PetscErrorCode follow_agg_settings(PC pc);
/// Null if its type is another.
PetscErrorCode find_agg_settings(PC pc, AggSettings** settings);

/// Names a setting that sptc does not implement; empty if there is none.
PetscErrorCode find_unserved_setting(PC pc, std::string* obstacle);

}  // namespace sptc::plugin
