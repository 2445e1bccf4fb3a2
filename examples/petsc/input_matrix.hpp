// The matrix that the command line names. It uses sptc only to read Matrix Market files.
#pragma once

#include <petscmat.h>

#define INPUT_MATRIX_HELP                                                                \
  "  -f FILE             A is in a Matrix Market file\n"                                 \
  "  -petsc_binary FILE  A is in a PETSc binary file\n"                                  \
  "  -n SIDE             otherwise, A is the 27-point operator on a cube of this side\n" \
  "  -report VIEWER      shows the matrix at the end, as -mat_view does at the start\n"

/// Sets the type, sizes and entries of a new matrix. If a file is refused, it says why, and sets
/// `failed` on every rank.
PetscErrorCode fill_from_options(Mat A, bool* failed);
