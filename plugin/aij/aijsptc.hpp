// The matrix type: which matrices become aijsptc ones, and how.
#pragma once

#include "aij/family.hpp"
#include "aij/operator.hpp"

namespace sptc::plugin {

PetscErrorCode register_aijsptc();

/// While it is set, MatSetFromOptions ends by calling it for each matrix that is aijsptc.
inline PetscErrorCode (*after_reading_options)(Mat) = nullptr;

/// Whether the matrix's products go through sptc. It may be a guest.
bool is_aijsptc(Mat A);
bool is_guest(Mat A);

/// What is known of a matrix's life before it became ours.
enum class Past {
  none,       ///< it has just been made
  converted,  ///< a change of type ends the life of any pointer to its arrays
  unknown,
};

/// Makes an AIJ matrix an aijsptc one. Leaves alone one that already is, and any other type.
PetscErrorCode adopt(Mat A, const MatOptions& options, Past past);
/// The same, with the options under the matrix's prefix.
PetscErrorCode adopt_with_own_options(Mat A, Past past);

/// Makes a matrix an aijsptc one that shares `op`, if its type allows.
PetscErrorCode attach(Mat A, const OperatorPtr& op);

/// If the type is one of PETSc's own for the GPU, and the matrix would make standard vectors, it
/// makes these from now on. Those types take no operands of another kind. It may be null.
PetscErrorCode follow_vector_type(Mat A, VecType type);

}  // namespace sptc::plugin
