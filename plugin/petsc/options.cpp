#include "petsc/options.hpp"

#include <algorithm>
#include <array>
#include <sstream>

namespace sptc::plugin {

PetscErrorCode read_flag(PetscObject owner, const char* name, bool* flag) {
  auto value = static_cast<PetscBool>(*flag);

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetBool(owner->options, owner->prefix, name, &value, nullptr));
  *flag = value == PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode list_options(OptionList* options, PetscOptions database) {
  char* all = nullptr;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetAll(database, &all));
  std::istringstream words(all);
  PetscCall(PetscFree(all));
  for (std::string name, value; words >> value; name = value) {
    if (name[0] == '-') options->emplace_back(name, value);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_option(PetscObject owner, const char* name, std::optional<std::string>* value) {
  const char* text = nullptr;
  PetscBool set = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscOptionsFindPair(owner != nullptr ? owner->options : nullptr,
                                 owner != nullptr ? owner->prefix : nullptr, name, &text, &set));
  value->reset();
  if (set == PETSC_TRUE) value->emplace(text != nullptr ? text : "");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_precision(PetscObject owner, const char* name, Precision* precision) {
  std::optional<std::string> text;

  PetscFunctionBegin;
  PetscCall(find_option(owner, name, &text));
  PetscCall(guarded([&] {
    if (text) *precision = parse_precision(*text);
    detail::resolve(*precision, sizeof(PetscReal));
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_mat_options(Mat A, MatOptions* options, detail::Operation operation) {
  std::optional<std::string> text;

  PetscFunctionBegin;
  PetscCall(find_option(object(A), "-mat_sptc_method", &text));
  if (text) PetscCall(guarded([&] { options->method = detail::parse_method(*text, operation); }));
  PetscCall(read_precision(object(A), "-mat_sptc_precision", &options->precision));
  PetscCall(read_flag(object(A), "-mat_sptc_check", &options->check));
  if (operation == detail::Operation::stencil) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(find_option(object(A), "-mat_sptc_spmm_method", &text));
  if (text)
    PetscCall(
        guarded([&] { options->spmm_method = parse_method(*text, detail::Operation::spmm); }));
  PetscCall(read_flag(object(A), "-mat_sptc_reorder", &options->reorder));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool has_options_handler(PetscObject owner, OptionsHandler handler) {
  return std::count(owner->optionhandler, owner->optionhandler + owner->noptionhandler, handler) >
         0;
}

PetscErrorCode add_options_handler(PetscObject owner, OptionsHandler handler) {
  if (has_options_handler(owner, handler)) return PETSC_SUCCESS;
  return PetscObjectAddOptionsHandler(owner, handler, nullptr, nullptr);
}

PetscErrorCode describe_option(OptionItems PetscOptionsObject, const char* name, const char* text,
                               const char* value) {
  std::array<char, 64> ignored{};

  PetscFunctionBegin;
  PetscCall(PetscOptionsString(name, text, "sptc", value, ignored.data(), ignored.size(), nullptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode describe_mat_options(OptionItems items, detail::Operation operation,
                                    const MatOptions& options) {
  PetscFunctionBegin;
  PetscCall(describe_option(items, "-mat_sptc_method", method_names(operation).c_str(),
                            name(options.method)));
  PetscCall(describe_option(items, "-mat_sptc_precision",
                            "The least accuracy: native, fp64, fp32, tf32, f16 or bf16",
                            name(options.precision)));
  PetscCall(describe_option(items, "-mat_sptc_check", "Compare each product with PETSc's own",
                            options.check ? "true" : "false"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
