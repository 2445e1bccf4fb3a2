#include <dlfcn.h>

#include <array>

#include "aij/aijsptc.hpp"
#include "dmda/dmda.hpp"
#include "ksp/takeover.hpp"
#include "pc/pcsptc.hpp"
#include "petsc/gpus.hpp"
#include "petsc/identity.hpp"
#include "petsc/solver_options.hpp"
#include "petscsptc.h"
#include "report/events.hpp"
#include "report/summary.hpp"
#include "stencil/operations.hpp"
#include "ts/tssptc.hpp"
#include "vec/kept_pointers.hpp"

namespace {

bool registered = false;

PetscErrorCode forget_registration() {
  registered = false;
  return PETSC_SUCCESS;
}

PetscErrorCode read_program_options() {
  // In the order of DeviceOption.
  constexpr std::array devices{"auto", "gpu", "host", "emulated"};
  PetscInt device = 0;
  PetscInt group = 0;
  PetscBool names_group = PETSC_FALSE;
  PetscBool all = PETSC_FALSE;
  PetscBool summary = PETSC_FALSE;

  PetscFunctionBegin;
  PetscOptionsBegin(PETSC_COMM_WORLD, nullptr, "sptc options", "Mat");
  PetscCall(PetscOptionsBool("-sptc_all", "Serve every AIJ matrix, aijkokkos and aijcusparse too",
                             "sptc", all, &all, nullptr));
  PetscCall(PetscOptionsBool("-sptc_summary", "At the end, say who ran each stage of each solver",
                             "sptc", summary, &summary, nullptr));
  PetscCall(PetscOptionsEList("-sptc_device", "Where matrices and vectors are cached", "sptc",
                              devices.data(), devices.size(), devices[0], &device, nullptr));
  PetscCall(
      PetscOptionsBoundedInt("-sptc_ranks_per_leader",
                             "How many ranks hand their rows to one; 0 for those that share a GPU",
                             "sptc", group, &group, &names_group, 0));
  PetscCall(sptc::plugin::describe_solvers_option(PetscOptionsObject));
  PetscOptionsEnd();
  PetscCall(sptc::plugin::set_device_option(static_cast<sptc::plugin::DeviceOption>(device)));
  // A device that is named takes everything, and so on every rank.
  if (device != 0 && names_group == PETSC_FALSE) group = 1;
  sptc::plugin::forget_shared_gpus();
  if (sptc::plugin::may_use_gpu() && sptc::plugin::all_ranks_register)
    PetscCall(sptc::plugin::share_out_gpus(sptc::plugin::is_real_gpu(true), group));
  if (summary == PETSC_TRUE) PetscCall(sptc::plugin::start_summary());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode register_in(const void* code_of_petsc) {
  if (registered) return PETSC_SUCCESS;
  if (sptc::plugin::require_the_same_petsc(code_of_petsc) != PETSC_SUCCESS) return PETSC_ERR_LIB;

  PetscFunctionBegin;
  PetscCall(read_program_options());
  PetscCall(sptc::plugin::follow_solver_options());
  PetscCall(sptc::plugin::register_events());
  if (sptc::plugin::may_use_gpu()) PetscCall(sptc::plugin::watch_for_kept_pointers());
  PetscCall(sptc::plugin::register_aijsptc());
  PetscCall(sptc::plugin::register_dmda());
  PetscCall(sptc::plugin::register_pcsptc());
  PetscCall(sptc::plugin::register_iterations());
  PetscCall(sptc::plugin::register_stencilsptc());
  PetscCall(sptc::plugin::register_tssptc());
  PetscCall(PetscRegisterFinalize(forget_registration));
  registered = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode SptcRegister() { return register_in(dlsym(RTLD_DEFAULT, "PetscInitialize")); }

/// PETSc derives this name from that of the file given to -dll_append.
PETSC_EXTERN PetscErrorCode PetscDLLibraryRegister_sptc_petsc() {
  return register_in(__builtin_return_address(0));
}
