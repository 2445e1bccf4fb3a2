#include "ksp/venue.hpp"

#include <sptc/product/placement.hpp>

#include "aij/aijsptc.hpp"
#include "aij/resident.hpp"
#include "pc/stand_in.hpp"
#include "pc/takeover.hpp"
#include "petsc/solver_options.hpp"
#include "report/summary.hpp"
#include "stencil/matrix.hpp"
#include "team/matrices.hpp"

namespace sptc::plugin {
namespace {

bool is_smoother(KSP ksp) {
  return ksp->normtype == KSP_NORM_NONE && ksp->calc_sings == PETSC_FALSE;
}

/// None of these takes a message or the GPU. Null if there is none.
const char* find_plain_obstacle(KSP ksp, bool has_stand_in, bool is_forced) {
  Mat A = ksp->pc->mat;
  if (!std::is_same_v<PetscScalar, double>) return "sptc iterates on doubles only";
  if (!has_stand_in && !is_resident(A) && (!has_our_type(A) || is_guest(A)))
    return "its matrix is neither aijsptc nor stencilsptc";
  if (solvers_option() == SolversOption::never) return "-sptc_solvers is never";
  if (is_forced) return nullptr;
  if (!is_built_and_told_to_use_gpu()) return "it gains only on a GPU";
  if (!has_stand_in && !belongs_on_gpu(A)) return "its matrix is too small for the GPU";
  return is_smoother(ksp) ? "it tests no norm, as a smoother, and would gain nothing" : nullptr;
}

PetscErrorCode find_own_venue(KSP ksp, bool is_forced, std::optional<Venue>* venue,
                              std::string* obstacle) {
  Mat A = ksp->pc->mat;
  const bool on_gpu = belongs_on_gpu(A);
  bool is_ours = true;
  MatInfo info;

  PetscFunctionBegin;
  if (!is_forced) PetscCall(is_own_preconditioner(ksp->pc, &is_ours));
  if (!is_ours)
    *obstacle = std::string("sptc has no ") + object(ksp->pc)->type_name +
                ", and the vectors stay where that needs them";
  if (is_ours && !is_forced && !uses_gpu_at_any_size()) {
    PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
    if (info.nz_used / A->rmap->size < detail::least_entries_for_upload)
      *obstacle = "its matrix is too small for the GPU";
  }
  if (obstacle->empty()) PetscCall(try_to_start(on_gpu, obstacle));
  *venue = Venue{Team::alone(PetscObjectComm(object(ksp))), A, ksp->pc, on_gpu};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_venue_of_stand_ins(KSP ksp, bool is_forced, std::optional<Venue>* found,
                                       std::string* obstacle) {
  std::optional<Team> team;

  PetscFunctionBegin;
  PetscCall(find_team_for(ksp->pc->mat, is_forced, &team, obstacle));
  if (!obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  Venue& venue = found->emplace(Venue{*team, nullptr, nullptr, false});
  PetscCall(get_stand_in(*team, ksp->pc, &venue.pc, obstacle));
  if (obstacle->empty())
    PetscCall(get_stand_in(*team, ksp->pc->mat, Extent::all, &venue.A, obstacle));
  if (!obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(team->lead([&] {
    venue.on_gpu = belongs_on_gpu(venue.A);
    return PetscErrorCode{PETSC_SUCCESS};
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool has_stand_ins(KSP ksp) {
  Takeover* of_pc = nullptr;
  static_cast<void>(find_takeover(ksp->pc, &of_pc));
  return needs_stand_in(ksp->pc->mat, of_pc != nullptr && of_pc->is_asked_for());
}

}  // namespace

bool may_have_venue(KSP ksp) {
  return ksp->pc != nullptr && ksp->pc->mat != nullptr &&
         find_plain_obstacle(ksp, has_stand_ins(ksp), solvers_option() == SolversOption::always) ==
             nullptr;
}

PetscErrorCode find_venue(KSP ksp, krylov::Settings* settings, std::optional<Venue>* venue,
                          std::string* obstacle) {
  const bool is_forced = solvers_option() == SolversOption::always;

  PetscFunctionBegin;
  // The smoothers of a small problem come here so often that even the reason would cost.
  if (is_smoother(ksp) && !is_forced && !summary_is_wanted()) PetscFunctionReturn(PETSC_SUCCESS);
  if (!is_served_method(ksp) || ksp->pc == nullptr || ksp->pc->mat == nullptr) {
    if (summary_is_wanted())
      *obstacle = std::string("sptc has no ") + object(ksp)->type_name + " of its own";
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  const bool has_stand_in = has_stand_ins(ksp);
  if (const char* plain = find_plain_obstacle(ksp, has_stand_in, is_forced);
      plain != nullptr || PlainScope::is_open()) {
    if (plain != nullptr && summary_is_wanted()) *obstacle = plain;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  // After new values without KSPSetOperators, PETSc leaves this to the first application.
  PetscCall(PCSetUp(ksp->pc));
  PetscCall(PCSetUpOnBlocks(ksp->pc));
  PetscCall(read_krylov_settings(ksp, settings, obstacle));
  if (ksp->reason == KSP_DIVERGED_PC_FAILED || ksp->pc->failedreason != PC_NOERROR)
    *obstacle = "its preconditioner has failed";
  const Team ranks = Team::alone(PetscObjectComm(object(ksp)));
  PetscCall(ranks.agree(obstacle));
  if (obstacle->empty())
    PetscCall(
        (has_stand_in ? find_venue_of_stand_ins : find_own_venue)(ksp, is_forced, venue, obstacle));
  PetscCall(ranks.agree(obstacle));
  if (!obstacle->empty()) venue->reset();
  PetscFunctionReturn(PETSC_SUCCESS);
}

std::string describe_iteration(KSP ksp, const Venue& venue) {
  return std::string(object(ksp)->type_name) + ", on " + (venue.on_gpu ? "the GPU" : "the host") +
         (venue.team.has_members() ? ", by one rank for each"
          : has_stand_ins(ksp)     ? ", with an aijsptc copy"
                                   : "");
}

}  // namespace sptc::plugin
