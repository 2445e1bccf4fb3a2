// The ways in which PETSc asks for a resident matrix on the host.
#pragma once

#include "petsc/objects.hpp"

namespace sptc::plugin {

constexpr const char* resident_type = "residentsptc";

/// Replaces the matrix's function table by one in which each operation brings its matrices to the
/// host and starts again. So do products, conversions and factorisations.
PetscErrorCode await_requests_for_host(Mat A);

}  // namespace sptc::plugin
