#include "pc/gamg/spectrum.hpp"

#include <sptc/multigrid/estimates.hpp>

#include "pc/gamg/settings.hpp"
#include "pc/vectors.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

constexpr PetscInt estimate_steps = 10;

PetscErrorCode make_noise(Mat A, bool on_gpu, Vec noise) {
  PetscFunctionBegin;
  if (on_gpu) PetscCall(reserve_on_gpu({noise}, &on_gpu));
  PetscCall(with_array(on_gpu, noise, Access::write, [&](PetscScalar* array) {
    return logged(on_gpu, [&] {
      const detail::Space space = space_of(on_gpu);
      multigrid::fill_with_noise(space, A->rmap->rstart, A->rmap->n,
                                 reinterpret_cast<double*>(array));
      if (!is_real_gpu(on_gpu)) detail::wait_for(space);
    });
  }));
  if (PETSC_VERSION_GE(3, 23, 0) && A->nullsp != nullptr)
    PetscCall(MatNullSpaceRemove(A->nullsp, noise));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_estimate(PC pc, Mat A, bool on_gpu, PetscReal* least, PetscReal* largest) {
  HeldVec noise;
  HeldVec solution;
  KSP solver = nullptr;
  PC scaling = nullptr;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A, solution.out(), noise.out()));
  PetscCall(make_noise(A, on_gpu, noise));
  PetscCall(KSPCreate(PetscObjectComm(object(A)), &solver));
#if PETSC_VERSION_GE(3, 20, 0)
  PetscCall(KSPSetNestLevel(solver, pc->kspnestlevel));
#endif
  PetscCall(KSPSetOptionsPrefix(solver, object(pc)->prefix));
  PetscCall(KSPAppendOptionsPrefix(solver, "pc_gamg_esteig_"));
  PetscCall(KSPSetType(solver, A->spd == PETSC_BOOL3_TRUE ? KSPCG : KSPGMRES));
  PetscCall(KSPGetPC(solver, &scaling));
  PetscCall(PCSetType(scaling, PCJACOBI));
  PetscCall(KSPSetOperators(solver, A, A));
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

PetscErrorCode estimate_spectrum(PC pc, Mat A, bool on_gpu, PetscReal* largest) {
  const PC_GAMG& gamg = gamg_of(pc);
  PC_MG& mg = *static_cast<PC_MG*>(pc->data);
  PetscReal least = gamg.emin;

  PetscFunctionBegin;
  *largest = gamg.emax;
  if (gamg.emax <= 0) PetscCall(run_estimate(pc, A, on_gpu, &least, largest));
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
