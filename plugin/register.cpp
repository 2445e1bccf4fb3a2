#include "aijsptc.hpp"
#include "host_vectors.hpp"
#include "mixed_vectors.hpp"
#include "options.hpp"
#include "pcsptc.hpp"
#include "petscsptc.h"
#include "stencil/operations.hpp"
#include "summary.hpp"
#include "ts/tssptc.hpp"

namespace {

bool registered = false;

PetscErrorCode forget_registration() {
  registered = false;
  return PETSC_SUCCESS;
}

}  // namespace

PetscErrorCode SptcRegister() {
  PetscInt major = 0;
  PetscInt minor = 0;

  PetscFunctionBegin;
  if (registered) PetscFunctionReturn(PETSC_SUCCESS);
  // The plugin reaches into PETSc's function tables, whose layout changes with each release.
  PetscCall(PetscGetVersionNumber(&major, &minor, nullptr, nullptr));
  PetscCheck(major == PETSC_VERSION_MAJOR && minor == PETSC_VERSION_MINOR, PETSC_COMM_SELF,
             PETSC_ERR_LIB, "sptc was built for PETSc %d.%d, but this program runs PETSc %d.%d",
             PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR, static_cast<int>(major),
             static_cast<int>(minor));
  PetscCall(sptc::plugin::register_aijsptc());
  PetscCall(sptc::plugin::register_pcsptc());
  PetscCall(sptc::plugin::register_stencilsptc());
  PetscCall(sptc::plugin::register_tssptc());
  if (SPTC_PETSC_ON_GPU) {
    PetscCall(sptc::plugin::register_host_vector_support());
    PetscCall(sptc::plugin::register_mixed_vector_support());
  }
  PetscCall(sptc::plugin::complete_type_options());
  PetscCall(sptc::plugin::start_summary());
  PetscCall(PetscRegisterFinalize(forget_registration));
  registered = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// PETSc derives this name from that of the file given to -dll_append.
PETSC_EXTERN PetscErrorCode PetscDLLibraryRegister_sptc_petsc() { return SptcRegister(); }
