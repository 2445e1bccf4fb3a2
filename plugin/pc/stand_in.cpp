#include "pc/stand_in.hpp"

#include <petsc/private/pcmgimpl.h>

#include "aij/solves.hpp"
#include "pc/takeover.hpp"
#include "team/vectors.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* pc_stand_in_name = "sptc_pc_stand_in";

}  // namespace

void PcStandIn::clear() {
  // The smoothers' preconditioners are stand-ins in their own right, and must not be reset.
  const auto* mg = pc != nullptr && is_multigrid(pc) ? static_cast<PC_MG*>(pc->data) : nullptr;
  for (PetscInt l = 1; mg != nullptr && l < mg->nlevels; ++l) {
    for (KSP smoother : {mg->levels[l]->smoothd, mg->levels[l]->smoothu})
      destroy_as_leader(PCDestroy, &smoother->pc);
  }
  destroy_as_leader(PCDestroy, &pc);
  destroy_as_leader(VecDestroy, &b);
  destroy_as_leader(VecDestroy, &x);
  shape.clear();
  matrix_state = -1;
}

PetscErrorCode create_stand_in(const Team& team, Mat A, Mat P, PcStandIn& kept) {
  PetscFunctionBegin;
  kept.clear();
  PetscCall(PCCreate(team.leaders, &kept.pc));
  PetscCall(PCSetOptionsPrefix(kept.pc, stand_in_prefix));
  PetscCall(PCSetOperators(kept.pc, A, P));
  PetscCall(MatCreateVecs(A, &kept.x, &kept.b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode get_stand_in(const Team& team, PC pc, PC* stand_in, std::string* obstacle) {
  PcStandIn* kept = nullptr;

  PetscFunctionBegin;
  PetscCall(get_kept(object(pc), pc_stand_in_name, &kept));
  if (current_solve() == 0 || kept->solve != current_solve())
    PetscCall(
        (is_multigrid(pc) ? follow_cycle_by_stand_in : follow_blocks_by_stand_in)(team, pc, *kept));
  kept->solve = current_solve();
  *obstacle = kept->obstacle;
  *stand_in = obstacle->empty() ? kept->pc : nullptr;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode apply_stand_in(const Team& team, PC pc, Vec b, Vec x) {
  PcStandIn* kept = nullptr;

  PetscFunctionBegin;
  PetscCall(find_kept(object(pc), pc_stand_in_name, &kept));
  PetscCall(gather_vector(team, b, kept->b));
  PetscCall(team.lead([&] { return PCApply(kept->pc, kept->b, kept->x); }));
  PetscCall(scatter_vector(team, kept->x, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

std::string describe_stand_in(PC pc) {
  PcStandIn* kept = nullptr;
  if (find_kept(object(pc), pc_stand_in_name, &kept) != PETSC_SUCCESS || kept == nullptr) return "";
  return kept->obstacle.empty() ? "it is applied to aijsptc copies, on one rank for each GPU"
                                : "it is applied by PETSc, since " + kept->obstacle;
}

}  // namespace sptc::plugin
