#include "ksp/takeover.hpp"

#include <sptc/product/placement.hpp>

#include "aij/aijsptc.hpp"
#include "aij/resident.hpp"
#include "aij/solves.hpp"
#include "ksp/solve.hpp"
#include "pc/stand_in.hpp"
#include "pc/takeover.hpp"
#include "petsc/solver_options.hpp"
#include "petsc/wrap.hpp"
#include "report/events.hpp"
#include "stencil/matrix.hpp"

namespace sptc::plugin {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the argument of a template
constexpr char solver_name[] = "sptc_own_solver";

/// Null unless the solve that is running, or was the last, is sptc's.
OwnSolver* solver_that_has_solved(KSP ksp) {
  OwnSolver* own = nullptr;
  static_cast<void>(find_kept(object(ksp), solver_name, &own));
  return own != nullptr && own->has_solved ? own : nullptr;
}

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

template <auto Entry, class... Arguments>
PetscErrorCode ask_spectrum(Function<KSP, Arguments...> displaced, KSP ksp,
                            Arguments... arguments) {
  const OwnSolver* own = solver_that_has_solved(ksp);
  if (own == nullptr || own->spectrum == nullptr) return displaced(ksp, arguments...);
  return (own->spectrum->ops[0].*Entry)(own->spectrum, arguments...);
}

template <auto Entry, class... Arguments>
PetscErrorCode wrap_spectrum(Function<KSP, Arguments...>& entry) {
  return wrap<ask_spectrum<Entry, Arguments...>, 4>(entry);
}

PetscErrorCode try_iteration(KSP ksp, StageRun* run) {
  const bool is_forced = solvers_option() == SolversOption::always;
  std::string& obstacle = run->how;
  OwnSolver* own = solver_that_has_solved(ksp);
  Takeover* of_pc = nullptr;
  krylov::Settings settings;
  std::optional<Venue> venue;

  PetscFunctionBegin;
  if (own != nullptr) own->has_solved = false;
  // The smoothers of a small problem come here so often that even the reason would cost.
  if (is_smoother(ksp) && !is_forced && !summary_is_wanted()) PetscFunctionReturn(PETSC_SUCCESS);
  if (!is_served_method(ksp) || ksp->pc == nullptr || ksp->pc->mat == nullptr) {
    if (summary_is_wanted())
      obstacle = std::string("sptc has no ") + object(ksp)->type_name + " of its own";
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(find_takeover(ksp->pc, &of_pc));
  const bool has_stand_in = needs_stand_in(ksp->pc->mat, of_pc != nullptr && of_pc->is_asked_for());
  if (const char* plain = find_plain_obstacle(ksp, has_stand_in, is_forced);
      plain != nullptr || PlainScope::is_open()) {
    if (plain != nullptr && summary_is_wanted()) obstacle = plain;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  // After new values without KSPSetOperators, PETSc leaves this to the first application.
  PetscCall(PCSetUp(ksp->pc));
  PetscCall(PCSetUpOnBlocks(ksp->pc));
  PetscCall(read_krylov_settings(ksp, &settings, &obstacle));
  if (ksp->reason == KSP_DIVERGED_PC_FAILED || ksp->pc->failedreason != PC_NOERROR)
    obstacle = "its preconditioner has failed";
  const Team ranks = Team::alone(PetscObjectComm(object(ksp)));
  PetscCall(ranks.agree(&obstacle));
  if (obstacle.empty())
    PetscCall((has_stand_in ? find_venue_of_stand_ins : find_own_venue)(ksp, is_forced, &venue,
                                                                        &obstacle));
  PetscCall(ranks.agree(&obstacle));
  if (!obstacle.empty()) PetscFunctionReturn(PETSC_SUCCESS);

  // CG gets these two when it is set up.
  _KSPOps& ops = *ksp->ops;
  PetscCall(wrap_spectrum<&_KSPOps::computeeigenvalues>(ops.computeeigenvalues));
  PetscCall(
      wrap_spectrum<&_KSPOps::computeextremesingularvalues>(ops.computeextremesingularvalues));
  PetscCall(find_kept(object(ksp), solver_name, &own));
  if (own == nullptr) PetscCall(keep(object(ksp), solver_name, own = new OwnSolver));
  PetscCall(during(Event::krylov, [&] { return own->solve(ksp, *venue, settings, &obstacle); }));
  run->by_sptc = obstacle.empty();
  if (run->by_sptc) {
    run->how = std::string(object(ksp)->type_name) + ", on " +
               (venue->on_gpu ? "the GPU" : "the host") +
               (venue->team.has_members() ? ", by one rank for each"
                : has_stand_in            ? ", with an aijsptc copy"
                                          : "");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode build_solution(Function<KSP, Vec, Vec*> displaced, KSP ksp, Vec v, Vec* built) {
  OwnSolver* own = solver_that_has_solved(ksp);
  return own != nullptr ? own->build_solution(ksp, v, built) : displaced(ksp, v, built);
}

/// Some types would copy a work vector of theirs.
PetscErrorCode build_residual(Function<KSP, Vec, Vec, Vec*> displaced, KSP ksp, Vec work, Vec v,
                              Vec* built) {
  return (solver_that_has_solved(ksp) != nullptr ? KSPBuildResidualDefault : displaced)(ksp, work,
                                                                                        v, built);
}

/// CG's x . A x / 2 - x . b
PetscErrorCode find_objective(Function<KSP, PetscReal*> displaced, KSP ksp, PetscReal* objective) {
  HeldVec y;
  PetscScalar product = 0;

  PetscFunctionBegin;
  if (solver_that_has_solved(ksp) == nullptr) PetscFunctionReturn(displaced(ksp, objective));
  PetscCall(VecDuplicate(ksp->vec_rhs, y.out()));
  PetscCall(MatMult(ksp->pc->mat, ksp->vec_sol, y));
  PetscCall(VecAXPBY(y, -1, 0.5, ksp->vec_rhs));
  PetscCall(VecDot(ksp->vec_sol, y, &product));
  *objective = PetscRealPart(product);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_method(Function<KSP> displaced, KSP ksp) {
  constexpr auto drop_solver = drop_kept<solver_name, KSP>;
  _KSPOps& ops = *ksp->ops;

  PetscFunctionBegin;
  PetscCall(displaced(ksp));
  for (const PetscErrorCode status :
       {follow_krylov_settings(ksp), wrap<build_solution, 8>(ops.buildsolution),
        wrap<build_residual, 8>(ops.buildresidual),
        wrap_method<find_objective, KSP, PetscReal*>(ksp, "KSPCGGetObjFcn_C"),
        wrap_or_add<drop_solver, 16>(ops.reset), wrap<drop_solver, 16>(ops.destroy)})
    PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode register_iterations() {
  PetscFunctionBegin;
  PetscCall(watch_solves(try_iteration));
  for (const char* type : served_methods)
    PetscCall((wrap_constructor<create_method, KSP>(KSPList, type)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
