// sptc's entries in PETSc's options database.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sptc/core/requests.hpp>

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// A matrix's; `method` is for products with one vector.
struct MatOptions : Options {
  Method spmm_method = Method::automatic;
  bool check = false;

  /// Whether a multigrid cycle may use a copy of its own in place of the matrix's products.
  bool allow_fusing() const {
    return method == Method::automatic && precision == Precision::native && !check;
  }
};

/// The option's value for this object, or for the whole program if the object is null.
PetscErrorCode find_option(PetscObject owner, const char* name, std::optional<std::string>* value);

/// The names, with their dash, and the first word of each value; null is the default database.
using OptionList = std::vector<std::pair<std::string, std::string>>;
PetscErrorCode list_options(OptionList* options, PetscOptions database = nullptr);

inline bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

/// These leave the result alone if the option is absent; a bad value is an error naming the good.
PetscErrorCode read_flag(PetscObject owner, const char* name, bool* flag);
PetscErrorCode read_precision(PetscObject owner, const char* name, Precision* precision);
PetscErrorCode read_mat_options(Mat A, MatOptions* options,
                                detail::Operation operation = detail::Operation::spmv);
/// Shows the matrix's options under -help.
PetscErrorCode describe_mat_options(OptionItems items, detail::Operation operation,
                                    const MatOptions& options);

using OptionsHandler = PetscErrorCode (*)(PetscObject, OptionItems, void*);
bool has_options_handler(PetscObject owner, OptionsHandler handler);
/// Unless it has this one already.
PetscErrorCode add_options_handler(PetscObject owner, OptionsHandler handler);

/// Shows an option under -help. PETSc's macros expect the first parameter to have this name.
PetscErrorCode describe_option(OptionItems PetscOptionsObject, const char* name, const char* text,
                               const char* value);

}  // namespace sptc::plugin
