// Tells the products of a solve from lone ones. Values that can change unseen are read anew once
// for a solve, and for each lone product.
#pragma once

#include <cstdint>
#include <functional>

#include "report/summary.hpp"

namespace sptc::plugin {

/// Tries a solve, and gives the summary's line. Unless that is sptc's, PETSc solves.
using OwnIteration = PetscErrorCode (*)(KSP, StageRun*);

/// Applies to the KSPs that get their type from now on, until PetscFinalize.
PetscErrorCode watch_solves(OwnIteration iteration);
/// The same for one that has its type already.
PetscErrorCode watch_solves_of(KSP ksp);

/// Unless it is part of one already.
PetscErrorCode as_one_solve(const std::function<PetscErrorCode()>& body);

/// The number of the outermost solve that is running; zero if there is none. A solve with a
/// matrix-free operator does not count, since that runs the program's code between products.
std::int64_t current_solve();

}  // namespace sptc::plugin
