/* What the manual's C samples take for granted. */
#include <petscsptc.h>

PetscErrorCode MakeALaplacian(DM da, Mat* made) {
  Mat A;

  PetscFunctionBeginUser;
#include "grids-1.inc"
  *made = A;
  PetscFunctionReturn(0);
}
