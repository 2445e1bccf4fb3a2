/* sptc's PETSc plugin. A program needs this header only to link the plugin or to ask it questions;
   otherwise it is enough to run with -dll_append <prefix>/lib/libsptc_petsc.so. */
#ifndef PETSCSPTC_H
#define PETSCSPTC_H

#include <petscpc.h>

#define MATAIJSPTC "aijsptc"
#define PCSPTC "sptc"

/* Makes the types known to PETSc. Call it on all ranks, after PetscInitialize(). */
PETSC_EXTERN PetscErrorCode SptcRegister(void);

/* How many products with this rank's part of the matrix were done by sptc's kernels, and how many
   it left to PETSc's. Both are zero for a matrix of another type; either pointer may be NULL. */
PETSC_EXTERN PetscErrorCode MatSptcGetProductCounts(Mat A, PetscInt64* by_sptc,
                                                    PetscInt64* by_petsc);

/* The preconditioner that a PCSPTC wraps. The caller borrows it. */
PETSC_EXTERN PetscErrorCode PCSptcGetPC(PC pc, PC* inner);

#endif
