#include "aij/type_options.hpp"

#include "petsc/options.hpp"
#include "petscsptc.h"
#include "vec/cache.hpp"

namespace sptc::plugin {
namespace {

struct Asked {
  bool by_mat_type = false;
  bool by_sptc_all = false;
  bool by_any_type_option = false;
  /// -mat_type has been taken out of the options, since it would replace a DM's stencilsptc.
  bool beside_stencils = false;
};

Asked asked;
bool is_reading = false;

PetscErrorCode read_type_options() {
  OptionList options;
  bool names_ours = false;
  bool names_stencils = false;
  PetscBool sptc_all = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(list_options(&options));
  asked.by_mat_type = false;
  for (const auto& [name, value] : options) {
    const bool is_ours = value == MATAIJSPTC || value == second_name;
    if (!ends_with(name, "mat_type") || (!is_ours && value != MATSTENCILSPTC)) continue;
    names_ours = true;
    names_stencils = names_stencils || (!is_ours && ends_with(name, "dm_mat_type"));
    asked.by_mat_type = asked.by_mat_type || (is_ours && name == "-mat_type");
    // A DM gives its type only to new matrices.
    if (value == MATAIJSPTC && !ends_with(name, "dm_mat_type"))
      PetscCall(PetscOptionsSetValue(nullptr, name.c_str(), second_name));
  }
  asked.beside_stencils = names_stencils && (asked.beside_stencils || asked.by_mat_type);
  std::optional<std::string> used;
  if (asked.by_mat_type) PetscCall(find_option(nullptr, "-mat_type", &used));
  if (asked.by_mat_type && names_stencils) PetscCall(PetscOptionsClearValue(nullptr, "-mat_type"));
  PetscCall(PetscOptionsGetBool(nullptr, nullptr, "-sptc_all", &sptc_all, nullptr));
  asked.by_any_type_option = names_ours;
  asked.by_sptc_all = sptc_all == PETSC_TRUE;
  PetscCall(cache_new_vectors(names_ours || asked.by_sptc_all));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// PETSc's versions pass different things after the name.
template <class... Rest>
PetscErrorCode on_new_option(const char* name, Rest... /*rest*/) {
  if (is_reading || !(ends_with(name, "mat_type") || ends_with(name, "sptc_all")))
    return PETSC_SUCCESS;
  return with_value(is_reading, true, read_type_options);
}

}  // namespace

PetscErrorCode follow_type_options() {
  PetscFunctionBegin;
  asked = {};
  PetscCall(MatRegisterRootName(second_name, MATSEQAIJ, MATMPIAIJ));
  PetscCall(read_type_options());
  PetscCall(PetscOptionsMonitorSet(on_new_option, nullptr, nullptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool asks_for_all(bool guests) {
  return asked.by_sptc_all || (!guests && (asked.by_mat_type || asked.beside_stencils));
}

bool any_option_names_our_types() { return asked.by_any_type_option; }

PetscErrorCode asks_for_aijsptc(Mat A, bool* asks) {
  std::optional<std::string> type;

  PetscFunctionBegin;
  PetscCall(find_option(object(A), "-mat_type", &type));
  *asks = type == second_name;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
