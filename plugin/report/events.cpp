#include "report/events.hpp"

#include <array>

namespace sptc::plugin {
namespace {

/// In the order of `Event`.
constexpr std::array event_names{
    "SptcUpload",       "SptcSetUp",      "SptcMult",          "SptcDenseMult", "SptcStencilMult",
    "SptcCycleSetUp",   "SptcCycle",      "SptcKrylov",        "SptcHandOver",  "SptcStep",
    "SptcSetValuesCOO", "SptcCoarsen",    "SptcSparseProduct", "SptcFactor",    "SptcSweep",
    "SptcGridPattern",  "SptcGridInterp", "SptcColoring"};

std::array<PetscLogEvent, event_names.size()> event_numbers{};

}  // namespace

PetscErrorCode register_events() {
  PetscFunctionBegin;
  PetscCall(MatInitializePackage());
  for (std::size_t i = 0; i < event_names.size(); ++i) {
    PetscCall(PetscLogEventRegister(event_names[i], MAT_CLASSID, &event_numbers[i]));
    PetscCall(PetscLogEventSetCollective(event_numbers[i], PETSC_FALSE));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscLogEvent number_of(Event event) { return event_numbers[static_cast<std::size_t>(event)]; }

}  // namespace sptc::plugin
