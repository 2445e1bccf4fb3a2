// What the program has asked of its Krylov method.
#pragma once

#include <sptc/krylov/system.hpp>

#include "petsc/objects.hpp"

namespace sptc::plugin {

namespace krylov = detail::krylov;

inline constexpr std::array served_methods{KSPCG,   KSPGMRES,      KSPFGMRES,
                                           KSPBCGS, KSPRICHARDSON, KSPCHEBYSHEV};

bool is_served_method(KSP ksp);

/// For a new solver of one of those types. PETSc has no calls that give some of their settings, so
/// these are noted as they are made.
PetscErrorCode follow_krylov_settings(KSP ksp);

/// During a solve. If sptc does not do what they ask for, `obstacle` says so; the same on all
/// ranks.
PetscErrorCode read_krylov_settings(KSP ksp, krylov::Settings* settings, std::string* obstacle);

}  // namespace sptc::plugin
