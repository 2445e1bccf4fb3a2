// How the matrices that PETSc makes from an aijsptc matrix, its blocks included, become aijsptc
// too.
#pragma once

#include <optional>

#include "operator.hpp"

namespace sptc::plugin {

/// A matrix's options, taken before an operation that may remake it.
class Heritage {
 public:
  /// Does nothing if the matrix is null or not aijsptc, or if there is a heritage already.
  PetscErrorCode take_from(Mat A);
  PetscErrorCode pass_to(Mat derived) const;

 private:
  std::optional<Options> options_;
};

/// PETSc replaces a parallel matrix's blocks now and then, so this is called before each use.
PetscErrorCode attach_blocks(Mat A);

/// The result of a product has no type until its symbolic phase, which this wraps.
PetscErrorCode adopt_after_symbolic_product(Mat C);

}  // namespace sptc::plugin
