// Keeps track of all operators, for -sptc_summary and for the end of Kokkos; and words their
// reports.
#pragma once

#include "petsc_versions.hpp"

namespace sptc::plugin {

class Operator;

void enrol(Operator* op);
void retire(Operator* op);
/// Frees the Views of matrices that the program never destroyed.
void release_all_formats();

/// Reads -sptc_summary, and arranges for it to be printed by PetscFinalize.
PetscErrorCode start_summary();

PetscErrorCode view_reports(const Operator& op, PetscViewer viewer);

}  // namespace sptc::plugin
