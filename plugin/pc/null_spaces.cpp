#include "pc/null_spaces.hpp"

#include <cmath>

#include <sptc/core/requests.hpp>

#include "pc/exceptions.hpp"
#include "report/narrowing.hpp"

namespace sptc::plugin {
namespace {

/// Tries the part of a random vector that lies in the space.
PetscErrorCode is_mapped_to_zero(Mat A, bool transposed, MatNullSpace space, Vec inverse_diagonal,
                                 double weight, bool* is) {
  const NarrowScope unrounded(detail::resolve(Precision::native, sizeof(PetscReal)));
  HeldVec part;
  HeldVec image;
  PetscReal size = 0;
  PetscReal rest = 0;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A, part.out(), image.out()));
  // Random numbers come from the host, slowly.
  const bool is_constant = space->n == 0 && space->remove == nullptr;
  PetscCall(is_constant ? VecSet(part, 0.5) : VecSetRandom(part, nullptr));
  PetscCall(VecCopy(part, image));
  PetscCall(MatNullSpaceRemove(space, image));
  PetscCall(VecAXPY(part, -1, image));
  PetscCall(transposed ? MatMultTranspose(A, part, image) : MatMult(A, part, image));
  PetscCall(VecPointwiseMult(image, image, inverse_diagonal));
  PetscCall(VecNorm(part, NORM_INFINITY, &size));
  PetscCall(VecNorm(image, NORM_INFINITY, &rest));
  // The subtraction leaves errors of the size of the random entries, which are up to 1.
  *is = std::fabs(weight) * rest <= PETSC_MACHINE_EPSILON * (1024 * size + 16);
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode find_null_spaces(Mat A, NullSpacePair* spaces) {
  PetscFunctionBegin;
  PetscCall(MatGetNullSpace(A, spaces->data()));
  PetscCall(MatGetTransposeNullSpace(A, &(*spaces)[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NullSpaces::examine(KSP smoother, Vec inverse_diagonal, double first_weight,
                                   std::string* obstacle) {
  Mat A = nullptr;
  Mat P = nullptr;
  NullSpacePair of_p;
  bool are_null = true;

  PetscFunctionBegin;
  PetscCall(KSPGetOperators(smoother, &A, &P));
  PetscCall(find_null_spaces(A, &spaces_));
  PetscCall(find_null_spaces(P, &of_p));
  // PETSc's versions differ in which matrix they ask for the second.
  if (spaces_[1] != of_p[1]) *obstacle = "its two matrices differ in their left null space";
  if (smoother->pc_side != PC_LEFT) spaces_[0] = nullptr;
  for (std::size_t side = 0; side < spaces_.size() && are_null; ++side) {
    if (spaces_[side] != nullptr)
      PetscCall(is_mapped_to_zero(A, side == 1, spaces_[side], inverse_diagonal, first_weight,
                                  &are_null));
  }
  if (!are_null) *obstacle = "its matrix does not map its null space to zero";
  Vec* work = work_.out();
  if (are_present()) PetscCall(MatCreateVecs(A, work, nullptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

multigrid::Projection NullSpaces::projection(MatNullSpace space, const CycleArrays& arrays) const {
  if (space == nullptr) return nullptr;
  return [this, space, &arrays](const multigrid::ScaledVector& x, const Operands& operands) {
    throw_if_failed(arrays.copy(x, work_));
    throw_if_failed(MatNullSpaceRemove(space, work_));
    throw_if_failed(arrays.update(work_, 1, operands));
  };
}

void NullSpaces::give_to(multigrid::Smoother& smoother, const CycleArrays& arrays) const {
  smoother.use_projections(projection(spaces_[0], arrays), projection(spaces_[1], arrays));
}

}  // namespace sptc::plugin
