#include "petsc/solver_options.hpp"

#include <array>

#include "petsc/options.hpp"
#include "petscsptc.h"

namespace sptc::plugin {
namespace {

/// In the order of SolversOption.
constexpr std::array choices{"auto", "always", "never"};

SolversOption chosen = SolversOption::automatic;
bool is_rewriting = false;

PetscErrorCode read_solvers_option() {
  PetscInt index = 0;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetEList(nullptr, nullptr, "-sptc_solvers", choices.data(), choices.size(),
                                 &index, nullptr));
  chosen = static_cast<SolversOption>(index);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// `stem` is such as -sub_pc. The option that ends in `method` may name a type: its own value, or
/// else `implied`.
PetscErrorCode rewrite_type(const std::string& stem, const char* method, const char* implied) {
  const std::string type_option = stem + "_type";
  const std::string switch_option = stem + "_sptc";
  std::array<char, 64> type{};
  PetscBool is_on = PETSC_FALSE;
  std::optional<std::string> named;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetString(nullptr, nullptr, type_option.c_str(), type.data(), type.size(),
                                  nullptr));
  if (std::string_view(type.data()) == PCSPTC) {
    PetscCall(PetscOptionsClearValue(nullptr, type_option.c_str()));
    PetscCall(PetscOptionsSetValue(nullptr, switch_option.c_str(), nullptr));
  }
  PetscCall(PetscOptionsGetBool(nullptr, nullptr, switch_option.c_str(), &is_on, nullptr));
  if (is_on == PETSC_TRUE) PetscCall(find_option(nullptr, (stem + method).c_str(), &named));
  if (named && named != PCSPTC)
    PetscCall(PetscOptionsSetValue(nullptr, type_option.c_str(),
                                   implied != nullptr ? implied : named->c_str()));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode rewrite_option(const std::string& name, std::string_view value) {
  const auto stem_before = [&](std::string_view end) {
    return name.substr(0, name.size() - end.size());
  };
  if (name == "-sptc_solvers") return read_solvers_option();
  if (ends_with(name, "pc_type") && value == PCSPTC)
    return rewrite_type(stem_before("_type"), "_sptc_type", nullptr);
  if (ends_with(name, "ts_type") && value == TSSPTC)
    return rewrite_type(stem_before("_type"), "_rk_type", TSRK);
  if (ends_with(name, "pc_sptc_type") && !value.empty())
    return rewrite_type(stem_before("_sptc_type"), "_sptc_type", nullptr);
  if (ends_with(name, "ts_rk_type") && !value.empty())
    return rewrite_type(stem_before("_rk_type"), "_rk_type", TSRK);
  return PETSC_SUCCESS;
}

/// PETSc's versions pass different things after the value, and not all give the name its dash.
template <class... Rest>
PetscErrorCode on_solver_option(const char* name, const char* value, Rest... /*rest*/) {
  if (is_rewriting) return PETSC_SUCCESS;
  return with_value(is_rewriting, true, [&] {
    return rewrite_option(std::string(name[0] == '-' ? "" : "-") + name,
                          value != nullptr ? value : "");
  });
}

}  // namespace

SolversOption solvers_option() { return chosen; }

PetscErrorCode follow_solver_options() {
  OptionList options;

  PetscFunctionBegin;
  PetscCall(read_solvers_option());
  PetscCall(list_options(&options));
  for (const auto& [name, value] : options) PetscCall(rewrite_option(name, value));
  PetscCall(PetscOptionsMonitorSet(on_solver_option, nullptr, nullptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode describe_solvers_option(OptionItems PetscOptionsObject) {
  PetscInt ignored = 0;

  PetscFunctionBegin;
  PetscCall(PetscOptionsEList("-sptc_solvers",
                              "When sptc runs the stages of solvers and time steppers", "sptc",
                              choices.data(), choices.size(), choices[0], &ignored, nullptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
