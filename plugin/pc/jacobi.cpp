#include "pc/jacobi.hpp"

#include <sptc/multigrid/estimates.hpp>

#include "aij/aijsptc.hpp"
#include "aij/block_arrays.hpp"
#include "aij/blocks.hpp"
#include "aij/resident.hpp"
#include "pc/vectors.hpp"
#include "petsc/solver_options.hpp"
#include "petsc/wrap.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the argument of a template
constexpr char inverse_name[] = "sptc_inverse_diagonal";

/// The same on all ranks.
PetscErrorCode is_jacobi_ours(PC pc, bool* is) {
  Mat A = pc->pmat;
  PCJacobiType type = PC_JACOBI_DIAGONAL;
  PetscBool is_square = PETSC_FALSE;

  PetscFunctionBegin;
  *is = std::is_same_v<PetscScalar, double> && solvers_option() != SolversOption::never &&
        (is_resident(A) || (is_aijsptc(A) && (!is_guest(A) || A->rmap->size == 1))) &&
        belongs_on_gpu(A);
  if (!*is) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PCJacobiGetType(pc, &type));
  PetscCall(MatHasCongruentLayouts(A, &is_square));
  *is = type == PC_JACOBI_DIAGONAL && is_square == PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Says whether it could be had there.
PetscErrorCode get_diagonal_on_gpu(Mat A, Vec diagonal, bool* is_done) {
  Blocks blocks;
  OperatorPtr op;
  std::string failure;

  PetscFunctionBegin;
  PetscCall(blocks_of(A, &blocks));
  PetscCall(get_operator(A, &op));
  PetscCall(op->observe_closely(blocks.diagonal));
  PetscCall(with_array(true, diagonal, Access::write, [&](PetscScalar* array) {
    return build_from_csr(blocks.diagonal, *op, true, &failure, [&](const detail::Csr& csr) {
      multigrid::copy_diagonal(space_of(true), csr, reinterpret_cast<double*>(array));
    });
  }));
  *is_done = failure.empty();
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode invert_diagonal(PC pc, Vec inverse) {
  Mat A = pc->pmat;
  PetscBool is_absolute = PETSC_FALSE;
  PetscBool mends_zeros = PETSC_FALSE;
  std::string obstacle;
  bool on_gpu = false;
  bool is_done = false;

  PetscFunctionBegin;
  PetscCall(PCJacobiGetUseAbs(pc, &is_absolute));
  PetscCall(PCJacobiGetFixDiagonal(pc, &mends_zeros));
  const double for_zero = mends_zeros == PETSC_TRUE && A->spd != PETSC_BOOL3_TRUE ? 1 : 0;
  PetscCall(try_to_start(true, &obstacle));
  if (obstacle.empty()) PetscCall(reserve_on_gpu({inverse}, &on_gpu));
  if (on_gpu && is_aijsptc(A)) PetscCall(get_diagonal_on_gpu(A, inverse, &is_done));
  if (!is_done) PetscCall(MatGetDiagonal(A, inverse));
  PetscCall(with_array(on_gpu, inverse, Access::update, [&](PetscScalar* array) {
    auto* entries = reinterpret_cast<double*>(array);
    const multigrid::Inversion inversion{for_zero, is_absolute == PETSC_TRUE};
    return logged(on_gpu, [&] {
      if (on_gpu) return multigrid::invert_entries(space_of(true), A->rmap->n, inversion, entries);
      std::transform(entries, entries + A->rmap->n, entries, inversion);
    });
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

constexpr auto drop_inverse = drop_kept<inverse_name, PC>;

/// As in PETSc, the inverse is first made when it is needed, and then at each set-up.
PetscErrorCode set_up_jacobi(Function<PC> displaced, PC pc) {
  HeldVec* inverse = nullptr;
  bool is_ours = false;

  PetscFunctionBegin;
  PetscCall(find_kept(object(pc), inverse_name, &inverse));
  if (inverse != nullptr) PetscCall(is_jacobi_ours(pc, &is_ours));
  if (is_ours) PetscCall(invert_diagonal(pc, *inverse));
  PetscCall(is_ours ? displaced(pc) : drop_inverse(displaced, pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode apply_jacobi(Function<PC, Vec, Vec> displaced, PC pc, Vec x, Vec y) {
  HeldVec* inverse = nullptr;
  bool is_ours = false;

  PetscFunctionBegin;
  PetscCall(is_jacobi_ours(pc, &is_ours));
  if (!is_ours) PetscFunctionReturn(displaced(pc, x, y));
  PetscCall(find_kept(object(pc), inverse_name, &inverse));
  if (inverse == nullptr) {
    PetscCall(keep(object(pc), inverse_name, inverse = new HeldVec));
    PetscCall(MatCreateVecs(pc->pmat, inverse->out(), nullptr));
    PetscCall(invert_diagonal(pc, *inverse));
  }
  PetscCall(VecPointwiseMult(y, x, *inverse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode show_inverse(Function<PC, Vec, Vec> displaced, PC pc, Vec copy, Vec root) {
  HeldVec* inverse = nullptr;

  PetscFunctionBegin;
  PetscCall(find_kept(object(pc), inverse_name, &inverse));
  if (inverse != nullptr && copy != nullptr) PetscCall(VecCopy(*inverse, copy));
  if (inverse == nullptr || root != nullptr)
    PetscCall(displaced(pc, inverse == nullptr ? copy : nullptr, root));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode install_jacobi(PC pc) {
  _PCOps& ops = *pc->ops;

  PetscFunctionBegin;
  if (!may_use_gpu()) PetscFunctionReturn(PETSC_SUCCESS);
  for (const PetscErrorCode status :
       {wrap<set_up_jacobi, 2>(ops.setup), wrap<apply_jacobi, 2>(ops.apply),
        wrap<apply_jacobi, 2>(ops.applytranspose), wrap<drop_inverse, 4>(ops.reset),
        wrap<drop_inverse, 4>(ops.destroy),
        wrap_method<show_inverse, PC, Vec, Vec>(pc, "PCJacobiGetDiagonal_C")})
    PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
