#include "report/narrowing.hpp"

#include <sptc/core/requests.hpp>

#include "petsc/objects.hpp"

namespace sptc::plugin {

NarrowScope::NarrowScope(Precision precision) : outer_(lent_precision) {
  if (precision != Precision::native) lent_precision = precision;
}

NarrowScope::~NarrowScope() { lent_precision = outer_; }

Precision precision_in_force(Precision own) {
  const Precision precision = lent_precision == Precision::native ? own : lent_precision;
  return precision == detail::resolve(Precision::native, sizeof(PetscReal)) ? Precision::native
                                                                            : precision;
}

bool is_narrow(Precision precision) {
  return precision > detail::resolve(Precision::native, sizeof(PetscReal));
}

}  // namespace sptc::plugin
