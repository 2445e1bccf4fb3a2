#include "pc/gamg/spectrum.hpp"

#include <sptc/multigrid/estimates.hpp>

#include "pc/gamg/settings.hpp"
#include "pc/vectors.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

constexpr PetscInt estimate_steps = 10;

PetscErrorCode scale_by_context(PC shell, Vec x, Vec y) {
  Vec inverse_diagonal = nullptr;

  PetscFunctionBegin;
  PetscCall(PCShellGetContext(shell, &inverse_diagonal));
  PetscCall(VecPointwiseMult(y, x, inverse_diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode fill_vector(bool on_gpu, Vec v, Access access,
                           const std::function<void(const detail::Space&, double*)>& fill) {
  return with_array(on_gpu, v, access, [&](PetscScalar* array) {
    return logged(on_gpu, [&] {
      fill(space_of(on_gpu), reinterpret_cast<double*>(array));
      if (!is_real_gpu(on_gpu)) detail::wait_for(space_of(on_gpu));
    });
  });
}

/// Jacobi's own set-up would bring the diagonal to the host.
PetscErrorCode prepare_vectors(Mat A, const detail::RankRows& rows, bool on_gpu, bool is_definite,
                               Vec noise, Vec inverse_diagonal) {
  bool fits = true;

  PetscFunctionBegin;
  if (on_gpu) PetscCall(reserve_on_gpu({noise, inverse_diagonal}, &fits));
  PetscCall(fill_vector(on_gpu && fits, noise, Access::write,
                        [&](const detail::Space& space, double* array) {
                          multigrid::fill_with_noise(space, A->rmap->rstart, A->rmap->n, array);
                        }));
  if (PETSC_VERSION_GE(3, 23, 0) && A->nullsp != nullptr)
    PetscCall(MatNullSpaceRemove(A->nullsp, noise));
  if (!fits) PetscCall(MatGetDiagonal(A, inverse_diagonal));
  const auto invert = [&](const detail::Space& space, double* array) {
    if (fits) multigrid::copy_diagonal(space, rows.local, rows.columns.on_host().below, array);
    multigrid::invert_entries(space, A->rmap->n, is_definite ? 0 : 1, array);
  };
  PetscCall(
      fill_vector(on_gpu && fits, inverse_diagonal, fits ? Access::write : Access::update, invert));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_estimate(PC pc, Mat A, const detail::RankRows& rows, bool on_gpu,
                            PetscReal* least, PetscReal* largest) {
  HeldVec noise;
  HeldVec solution;
  HeldVec inverse_diagonal;
  KSP solver = nullptr;
  PC scaling = nullptr;
  const bool is_definite = A->spd == PETSC_BOOL3_TRUE;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A, solution.out(), noise.out()));
  PetscCall(VecDuplicate(noise, inverse_diagonal.out()));
  PetscCall(prepare_vectors(A, rows, on_gpu, is_definite, noise, inverse_diagonal));
  PetscCall(KSPCreate(PetscObjectComm(object(A)), &solver));
#if PETSC_VERSION_GE(3, 20, 0)
  PetscCall(KSPSetNestLevel(solver, pc->kspnestlevel));
#endif
  PetscCall(KSPSetOptionsPrefix(solver, object(pc)->prefix));
  PetscCall(KSPAppendOptionsPrefix(solver, "pc_gamg_esteig_"));
  PetscCall(KSPSetType(solver, is_definite ? KSPCG : KSPGMRES));
  PetscCall(KSPGetPC(solver, &scaling));
  // The type comes before the matrix, which it would otherwise bring to the host.
  PetscCall(PCSetType(scaling, PCSHELL));
  PetscCall(KSPSetOperators(solver, A, A));
  PetscCall(PCShellSetContext(scaling, Vec(inverse_diagonal)));
  PetscCall(PCShellSetApply(scaling, scale_by_context));
  PetscCall(PCShellSetApplyTranspose(scaling, scale_by_context));
  PetscCall(KSPSetNormType(solver, KSP_NORM_NONE));
  PetscCall(KSPSetErrorIfNotConverged(solver, pc->erroriffailure));
  PetscCall(KSPSetTolerances(solver, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT, estimate_steps));
  PetscCall(KSPSetFromOptions(solver));
  PetscCall(KSPSetComputeSingularValues(solver, PETSC_TRUE));
  PetscCall(KSPSolve(solver, noise, solution));
  PetscCall(KSPCheckSolve(solver, pc, solution));
  PetscCall(KSPComputeExtremeSingularValues(solver, largest, least));
  PetscCall(KSPDestroy(&solver));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode estimate_spectrum(PC pc, Mat A, const detail::RankRows& rows, bool on_gpu,
                                 PetscReal* largest) {
  const PC_GAMG& gamg = gamg_of(pc);
  PC_MG& mg = *static_cast<PC_MG*>(pc->data);
  PetscReal least = gamg.emin;

  PetscFunctionBegin;
  *largest = gamg.emax;
  if (gamg.emax <= 0) PetscCall(run_estimate(pc, A, rows, on_gpu, &least, largest));
  PetscCheck(*largest != 0, PetscObjectComm(object(pc)), PETSC_ERR_PLIB,
             "sptc: gamg cannot smooth its prolongator, since the estimate of the largest singular "
             "value of the scaled matrix is zero");
  if (gamg.use_sa_esteig == PETSC_TRUE) {
    mg.min_eigen_DinvA[gamg.current_level] = least;
    mg.max_eigen_DinvA[gamg.current_level] = *largest;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
