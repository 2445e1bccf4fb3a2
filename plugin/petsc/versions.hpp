// The differences between versions and builds of PETSc.
#pragma once

#include <petsc/private/kspimpl.h>
#include <petsc/private/matimpl.h>
#include <petsc/private/pcimpl.h>
#include <petsc/private/tsimpl.h>

#include <type_traits>

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif

/// Whether PETSc lends its CUDA stream, and its messages take memory on the GPU.
#if defined(PETSC_HAVE_CUDA) && PETSC_VERSION_GE(3, 20, 0)
#define SPTC_PETSC_HAS_CUDA 1
#else
#define SPTC_PETSC_HAS_CUDA 0
#endif

namespace sptc::plugin {

#if PETSC_VERSION_GE(3, 23, 0)
using OptionItems = PetscOptionItems;
#else
using OptionItems = PetscOptionItems*;
#endif

#if SPTC_PETSC_HAS_CUDA
/// What MatSeqAIJCUSPARSEGetIJ lends.
using CusparseIndex = std::conditional_t<
    std::is_invocable_v<decltype(MatSeqAIJCUSPARSEGetIJ), Mat, PetscBool, const int**, const int**>,
    int, PetscInt>;
#endif

constexpr bool scalars_are_served =
    std::is_same_v<PetscScalar, double> || std::is_same_v<PetscScalar, float>;

/// Earlier, a DMDA in 3-D gave index -1 the value of index 0, unlike one in 1-D or 2-D.
constexpr bool mirrors_alike_in_3d = PETSC_VERSION_GE(3, 20, 4);

/// Some earlier versions refuse block fills in 3-D unless the stencil's length divides that of each
/// periodic axis.
constexpr bool fills_any_periodic_size = PETSC_VERSION_GE(3, 24, 0);

/// Whether a PetscSF posts its receives into the GPU's memory before it has waited for the stream.
constexpr bool receives_before_waiting = PETSC_VERSION_LT(3, 21, 3);

/// PETSc's -use_gpu_aware_mpi.
inline bool mpi_takes_device_memory() {
#if SPTC_PETSC_HAS_CUDA
  return use_gpu_aware_mpi == PETSC_TRUE;
#else
  return false;
#endif
}

/// -ksp_diagonal_scale, which later releases do not have. A development snapshot counts as later
/// than any release, so the version cannot tell.
template <class Solver>
auto scales_its_system(Solver* solver) -> decltype(solver->dscale == PETSC_TRUE) {
  return solver->dscale == PETSC_TRUE;
}
inline bool scales_its_system(const void* /*solver*/) { return false; }

/// PCSetDiagonalScale, likewise.
template <class Preconditioner>
auto scales_its_operator(Preconditioner* pc) -> decltype(pc->diagonalscale == PETSC_TRUE) {
  return pc->diagonalscale == PETSC_TRUE;
}
inline bool scales_its_operator(const void* /*pc*/) { return false; }

/// Where later releases keep the block that their default test takes for the right-hand side, while
/// KSPMatSolve runs; null in the others.
template <class Solver>
auto block_of_test(Solver* solver) -> decltype(&solver->mat_rhs) {
  return &solver->mat_rhs;
}
inline Mat* block_of_test(const void* /*solver*/) { return nullptr; }

/// The flag that keeps KSPSolve from zeroing its solution first; null in earlier releases.
template <class Solver>
auto flag_of_unread_guess(Solver* solver) -> decltype(&solver->guess_not_read) {
  return &solver->guess_not_read;
}
inline PetscBool* flag_of_unread_guess(const void* /*solver*/) { return nullptr; }

/// -ksp_converged_neg_curve, which earlier releases do not have.
template <class Solver>
auto accepts_negative_curvature(Solver* solver)
    -> decltype(solver->converged_neg_curve == PETSC_TRUE) {
  return solver->converged_neg_curve == PETSC_TRUE;
}
inline bool accepts_negative_curvature(const void* /*solver*/) { return false; }

/// Whether a GMRES has the classical method, without refinement.
inline PetscErrorCode has_plain_gram_schmidt(KSP ksp, bool* has) {
  PetscFunctionBegin;
#if PETSC_VERSION_GE(3, 26, 0)
  KSPOrthogonalizationFn* method = nullptr;
  KSPOrthogonalizationCGSRefinementType refinement{};
  PetscCall(KSPOrthogonalizationGet(ksp, &method));
  PetscCall(KSPOrthogonalizationGetCGSRefinementType(ksp, &refinement));
  *has = method == KSPOrthogonalizationClassicalGramSchmidt &&
         refinement == KSP_ORTHOGONALIZATION_CGS_REFINE_NEVER;
#else
  PetscErrorCode (*method)(KSP, PetscInt) = KSPGMRESClassicalGramSchmidtOrthogonalization;
  KSPGMRESCGSRefinementType refinement{};
  PetscCall(KSPGMRESGetOrthogonalization(ksp, &method));
  PetscCall(KSPGMRESGetCGSRefinementType(ksp, &refinement));
  *has = method == KSPGMRESClassicalGramSchmidtOrthogonalization &&
         refinement == KSP_GMRES_CGS_REFINE_NEVER;
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// That of its matrix, when it was last set up.
inline PetscObjectState state_at_set_up(PC pc) {
#if PETSC_VERSION_GE(3, 26, 0)
  return pc->matstate.state;
#else
  return pc->matstate;
#endif
}

/// Whether TSSetResize has been called.
inline bool may_resize([[maybe_unused]] TS ts) {
#if PETSC_VERSION_GE(3, 20, 0)
  return ts->resizesetup != nullptr;
#else
  return false;
#endif
}

/// The number of the step at which the running TSSolve ends, at the latest.
inline PetscInt last_step(TS ts) {
#if PETSC_VERSION_GE(3, 24, 0)
  if (ts->run_steps < ts->max_steps - ts->start_step) return ts->start_step + ts->run_steps;
#endif
  return ts->max_steps;
}

inline PetscErrorCode get_evaluation_times(TS ts, PetscInt* count, const PetscReal** times) {
#if PETSC_VERSION_GE(3, 23, 0)
  return TSGetEvaluationTimes(ts, count, times);
#else
  return TSGetTimeSpan(ts, count, times);
#endif
}

}  // namespace sptc::plugin
