// MatSOR. That of a parallel matrix is PETSc's, which calls this one for its diagonal block.
#pragma once

#include <sptc/sweeps/relaxation.hpp>

#include "aij/sweeps/placement.hpp"

namespace sptc::plugin {

struct SorCall {
  PetscReal omega;
  MatSORType flags;
  PetscReal shift;

  sweeps::Directions directions() const {
    return {(flags & (SOR_FORWARD_SWEEP | SOR_LOCAL_FORWARD_SWEEP)) != 0,
            (flags & (SOR_BACKWARD_SWEEP | SOR_LOCAL_BACKWARD_SWEEP)) != 0};
  }
  bool is_from_zero() const { return (flags & SOR_ZERO_INITIAL_GUESS) != 0; }
  /// Only then does aij take its inodes for blocks.
  bool is_gauss_seidel() const { return omega == 1 && shift == 0; }
  /// With omega 1, a negative shift only tells aij to put up with zeros on the diagonal.
  PetscReal shift_of_diagonal() const { return omega == 1 && shift < 0 ? 0 : shift; }
};

/// One iteration on the diagonal block of a matrix with a `RowSource`, whatever the call says of
/// its guess. Says whether sptc could do it.
PetscErrorCode relax_from_zero(Mat A, Vec b, SorCall call, Vec x, bool* is_done);

/// For a sequential aijsptc matrix.
PetscErrorCode install_sor(Mat block);

}  // namespace sptc::plugin
