// sptc's lines in -log_view.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

enum class Event {
  upload,
  set_up,
  mult,
  dense_mult,
  stencil_mult,
  cycle_set_up,
  cycle,
  krylov,
  hand_over,
  step,
  coo_sums,
  coarsen,
  sparse_product,
  factor,
  sweep,
  pattern,
  interpolation,
  coloring
};

PetscErrorCode register_events();
PetscLogEvent number_of(Event event);

/// Not collective: a rank may have left the same product to PETSc.
template <class Body>
PetscErrorCode during([[maybe_unused]] Event event, const Body& body) {
  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(number_of(event), nullptr, nullptr, nullptr, nullptr));
  const PetscErrorCode status = body();
  PetscCall(PetscLogEventEnd(number_of(event), nullptr, nullptr, nullptr, nullptr));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
