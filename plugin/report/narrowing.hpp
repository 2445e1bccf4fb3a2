// The precision that a preconditioner lends to all products inside it.
#pragma once

#include <sptc/core/options.hpp>

namespace sptc::plugin {

/// Only a NarrowScope changes it.
inline Precision lent_precision = Precision::native;

/// While one lives, all products use its precision; `native` changes nothing.
class NarrowScope {
 public:
  explicit NarrowScope(Precision precision);
  NarrowScope(const NarrowScope&) = delete;
  NarrowScope& operator=(const NarrowScope&) = delete;
  ~NarrowScope();

 private:
  Precision outer_;
};

/// For a matrix that asks for `own`. PetscScalar's precision comes back as `native`.
Precision precision_in_force(Precision own);

/// Whether products at this precision may be less accurate than PetscScalar's own.
bool is_narrow(Precision precision);

}  // namespace sptc::plugin
