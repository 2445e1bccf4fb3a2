! The problem of tests/outside/solve.c, in Fortran.
program solve
#include <petsc/finclude/petscksp.h>
  use petscksp
  implicit none

  PetscInt, parameter :: n = 12
  PetscScalar, parameter :: one = 1
  Mat :: A
  Vec :: x, b
  KSP :: solver
  PetscInt :: first, last, i, j
  PetscScalar :: total, entry
  PetscErrorCode :: ierr

  PetscCallA(PetscInitialize(ierr))
  PetscCallA(MatCreate(PETSC_COMM_WORLD, A, ierr))
  PetscCallA(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, n, n, ierr))
  PetscCallA(MatSetFromOptions(A, ierr))
  PetscCallA(MatSetUp(A, ierr))
  PetscCallA(MatGetOwnershipRange(A, first, last, ierr))
  do i = first, last - 1
    do j = i - 1, i + 1
      entry = merge(2, -1, i == j)
      if (j >= 0 .and. j < n) then
        PetscCallA(MatSetValue(A, i, j, entry, INSERT_VALUES, ierr))
      end if
    end do
  end do
  PetscCallA(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY, ierr))
  PetscCallA(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY, ierr))
  PetscCallA(MatCreateVecs(A, x, b, ierr))
  PetscCallA(VecSet(x, one, ierr))
  PetscCallA(MatMult(A, x, b, ierr))
  PetscCallA(KSPCreate(PETSC_COMM_WORLD, solver, ierr))
  PetscCallA(KSPSetOperators(solver, A, A, ierr))
  PetscCallA(KSPSetFromOptions(solver, ierr))
  PetscCallA(KSPSolve(solver, b, x, ierr))
  PetscCallA(VecSum(x, total, ierr))
  if (first == 0) print '(a, f5.2)', 'the sum is ', PetscRealPart(total)
  PetscCallA(KSPDestroy(solver, ierr))
  PetscCallA(VecDestroy(x, ierr))
  PetscCallA(VecDestroy(b, ierr))
  PetscCallA(MatDestroy(A, ierr))
  PetscCallA(PetscFinalize(ierr))
end program solve
