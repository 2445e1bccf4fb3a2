// How the matrices that PETSc makes from an aijsptc matrix, its blocks included, become aijsptc
// too.
#pragma once

#include "operator.hpp"

namespace sptc::plugin {

/// What a matrix passes on, taken before an operation that may remake the matrix itself.
class Heritage {
 public:
  /// Does nothing if the matrix is null or not aijsptc, or if there is a heritage already.
  PetscErrorCode take_from(Mat A);
  PetscErrorCode pass_to(Mat derived) const;

 private:
  Mat source_ = nullptr;
  OperatorPtr operator_;
};

/// PETSc replaces a parallel matrix's blocks now and then, so this is called before each use.
PetscErrorCode attach_blocks(Mat A);

struct Blocks {
  Mat diagonal = nullptr;
  Mat off_diagonal = nullptr;  ///< null in a sequential matrix
};

/// Of any AIJ matrix.
PetscErrorCode find_blocks(Mat A, Blocks* blocks);
/// Of an aijsptc matrix; attaches them too.
PetscErrorCode blocks_of(Mat A, Blocks* blocks);

/// The result of a product has no type until its symbolic phase, which this wraps.
PetscErrorCode adopt_after_symbolic_product(Mat C);

}  // namespace sptc::plugin
