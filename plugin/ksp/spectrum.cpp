#include "ksp/spectrum.hpp"

#include "aij/family.hpp"
#include "pc/vectors.hpp"

namespace sptc::plugin {

PetscErrorCode solve_with_projection(KSP ksp, PetscInt k, const std::vector<double>& projection,
                                     KSP* small) {
  return without_options([&] {
    const bool is_cg = std::string_view(object(ksp)->type_name) == KSPCG;
    Mat H = nullptr;
    PetscScalar* entries = nullptr;
    HeldVec b;
    HeldVec x;
    PC pc = nullptr;

    PetscFunctionBegin;
    PetscCall(MatCreateSeqDense(PETSC_COMM_SELF, k + 1, k + 1, nullptr, &H));
    PetscCall(MatDenseGetArray(H, &entries));
    std::copy(projection.begin(), projection.end(), entries);
    PetscCall(MatDenseRestoreArray(H, &entries));
    PetscCall(MatCreateVecs(H, x.out(), b.out()));
    PetscCall(VecSetValue(b, 0, k > 0 ? 1 : 0, INSERT_VALUES));
    PetscCall(VecAssemblyBegin(b));
    PetscCall(VecAssemblyEnd(b));
    PetscCall(KSPCreate(PETSC_COMM_SELF, small));
    PetscCall(KSPSetOperators(*small, H, H));
    PetscCall(MatDestroy(&H));
    PetscCall(KSPSetType(*small, is_cg ? KSPCG : KSPGMRES));
    PetscCall(KSPGMRESSetRestart(*small, k + 1));
    PetscCall(KSPGetPC(*small, &pc));
    PetscCall(PCSetType(pc, PCNONE));
    PetscCall(KSPSetTolerances(*small, 0, 0, PETSC_MAX_REAL, std::max<PetscInt>(k, 1)));
    PetscCall(KSPSetComputeSingularValues(*small, PETSC_TRUE));
    PetscCall(KSPSolve(*small, b, x));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  });
}

}  // namespace sptc::plugin
