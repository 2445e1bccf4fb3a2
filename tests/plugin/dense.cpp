#include "plugin/dense.hpp"

namespace test {

OwnedMat dense_for(Mat A, const Columns& columns) {
  PetscInt first = 0;
  PetscInt end = 0;
  PetscScalar* array = nullptr;
  OwnedMat B;
  OK(MatGetOwnershipRange(A, &first, &end));
  OK(MatCreateDense(PETSC_COMM_WORLD, end - first, PETSC_DECIDE, PETSC_DECIDE,
                    static_cast<PetscInt>(columns.size()), nullptr, B.out()));
  OK(MatDenseGetArrayWrite(B, &array));
  PetscScalar* next = array;
  for (const Vector& column : columns)
    next = std::copy(column.begin() + first, column.begin() + end, next);
  OK(MatDenseRestoreArrayWrite(B, &array));
  assemble(B);
  return B;
}

Columns columns_of(Mat B) {
  PetscInt count = 0;
  Vec column = nullptr;
  Columns all;
  OK(MatGetSize(B, nullptr, &count));
  for (PetscInt c = 0; c < count; ++c) {
    OK(MatDenseGetColumnVecRead(B, c, &column));
    all.push_back(gathered(column));
    OK(MatDenseRestoreColumnVecRead(B, c, &column));
  }
  return all;
}

}  // namespace test
