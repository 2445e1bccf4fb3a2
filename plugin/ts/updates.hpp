// Runs PETSc's own step with its vector updates deferred, so that all those between two calls of
// the program's functions are one pass over memory.
#pragma once

#include "petsc/wrap.hpp"

namespace sptc::plugin {

/// The solution is a standard vector. If it `is_on_trial` on the GPU, a right-hand side that ends
/// on the host brings it back.
PetscErrorCode step_with_fused_updates(Function<TS> stock_step, TS ts, bool is_on_trial);

}  // namespace sptc::plugin
