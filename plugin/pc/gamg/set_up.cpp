// GAMG makes a level in five steps, each through a table. sptc does them all in the first, and
// hands the results over in the others; or else it leaves that level and the rest to PETSc.
#include "pc/gamg/set_up.hpp"

#include <petscdm.h>

#include <sptc/multigrid/shuffle.hpp>

#include "aij/aijsptc.hpp"
#include "aij/resident.hpp"
#include "aij/sparse/products.hpp"
#include "pc/gamg/by_leaders.hpp"
#include "petsc/ranks.hpp"
#include "petsc/solver_options.hpp"
#include "petsc/wrap.hpp"
#include "stencil/operations.hpp"
#include "team/matrices.hpp"
#include "team/numbering.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* building_name = "sptc_gamg_building";

/// Kept on the PC while a set-up by sptc lasts.
struct Building {
  ~Building() {
    static_cast<void>(MatDestroy(&level.prolongator));
    static_cast<void>(MatDestroy(&level.matrix));
  }

  Descent descent;
  CoarseLevel level;
  PetscInt levels_made = 0;
  /// Once there is one, PETSc goes on alone.
  std::string obstacle;
  /// PETSc's way to make the constant modes, if that has been put off.
  Function<PC, Mat> make_constants = nullptr;
};

/// Null unless sptc has made the present level, or is to try.
PetscErrorCode find_building(PC pc, Building** building) {
  PetscFunctionBegin;
  PetscCall(find_kept(object(pc), building_name, building));
  if (*building != nullptr && !(*building)->obstacle.empty()) *building = nullptr;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode make_modes(Function<PC, Mat> displaced, PC pc, Mat A) {
  Building* building = nullptr;
  DM dm = pc->dm;
  PetscInt fields = 0;
  PetscObject field = nullptr;

  PetscFunctionBegin;
  PetscCall(find_building(pc, &building));
  if (dm == nullptr) PetscCall(MatGetDM(A, &dm));
  if (dm != nullptr) PetscCall(DMGetNumFields(dm, &fields));
  if (fields > 0) PetscCall(DMGetField(dm, 0, nullptr, &field));
  // Modes may be composed with the first field.
  if (building == nullptr || A->nearnullsp != nullptr ||
      (field != nullptr && field->olist != nullptr))
    PetscFunctionReturn(displaced(pc, A));
  building->make_constants = displaced;
  gamg_of(pc).data_sz = 0;
  gamg_of(pc).data_cell_rows = gamg_of(pc).data_cell_cols = std::abs(A->rmap->bs);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// PETSc goes through its graph and its coarsening with this, so that it reads their options and
/// has the objects that -ksp_view shows.
PetscErrorCode make_stand_in(MPI_Comm comm, Mat* pairs) {
  const PlainScope plain;
  const std::array<PetscScalar, 4> values{2, -1, -1, 2};

  PetscFunctionBegin;
  PetscCall(
      MatCreateAIJ(comm, 2, 2, PETSC_DETERMINE, PETSC_DETERMINE, 2, nullptr, 0, nullptr, pairs));
  const std::array<PetscInt, 2> rows{(*pairs)->rmap->rstart, (*pairs)->rmap->rstart + 1};
  PetscCall(MatSetValues(*pairs, 2, rows.data(), 2, rows.data(), values.data(), INSERT_VALUES));
  PetscCall(MatAssemblyBegin(*pairs, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*pairs, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode make_graph(Function<PC, Mat, Mat*> displaced, PC pc, Mat A, Mat* graph) {
  Building* building = nullptr;
  Mat stand_in = nullptr;

  PetscFunctionBegin;
  PetscCall(find_building(pc, &building));
  if (building == nullptr) PetscFunctionReturn(displaced(pc, A, graph));
  PetscCall((building->descent.team ? make_level_by_leaders : make_coarse_level)(
      pc, A, building->descent, &building->level, &building->obstacle));
  const Function<PC, Mat> make_constants = std::exchange(building->make_constants, nullptr);
  if (!building->obstacle.empty()) {
    if (make_constants != nullptr) PetscCall(make_constants(pc, A));
    PetscCall(bring_to_host(A));
    PetscFunctionReturn(displaced(pc, A, graph));
  }
  ++building->levels_made;
  const PlainScope plain;
  PetscCall(make_stand_in(PetscObjectComm(object(pc)), &stand_in));
  PetscCall(displaced(pc, stand_in, graph));
  PetscCall(MatDestroy(&stand_in));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode coarsen_graph(Function<PC, Mat*, PetscCoarsenData**> displaced, PC pc, Mat* graph,
                             PetscCoarsenData** aggregates) {
  Building* building = nullptr;
  std::optional<PlainScope> plain;

  PetscFunctionBegin;
  PetscCall(find_building(pc, &building));
  if (building != nullptr) plain.emplace();
  PetscCall(displaced(pc, graph, aggregates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// The prolongator is the last argument.
template <class... Arguments>
PetscErrorCode give_prolongator(Function<PC, Arguments...> displaced, PC pc,
                                Arguments... arguments) {
  Building* building = nullptr;

  PetscFunctionBegin;
  PetscCall(find_building(pc, &building));
  if (building == nullptr) PetscFunctionReturn(displaced(pc, arguments...));
  *std::get<sizeof...(Arguments) - 1>(std::tie(arguments...)) =
      std::exchange(building->level.prolongator, nullptr);
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <class... Arguments>
PetscErrorCode wrap_prolongator(Function<PC, Arguments...>& entry) {
  return wrap<give_prolongator<Arguments...>, 2>(entry);
}

PetscErrorCode smooth_prolongator(Function<PC, Mat, Mat*> displaced, PC pc, Mat A, Mat* P) {
  Building* building = nullptr;
  const PetscErrorCode status = find_building(pc, &building);
  return status != PETSC_SUCCESS || building != nullptr ? status : displaced(pc, A, P);
}

PetscErrorCode give_coarse_matrix(decltype(_PCGAMGOps::createlevel) displaced, PC pc, Mat A,
                                  PetscInt block, Mat* P, Mat* coarse, PetscMPIInt* active_ranks,
                                  IS* permutation, PetscBool is_last) {
  Building* building = nullptr;

  PetscFunctionBegin;
  PetscCall(find_building(pc, &building));
  if (building == nullptr)
    PetscFunctionReturn(displaced(pc, A, block, P, coarse, active_ranks, permutation, is_last));
  *coarse = std::exchange(building->level.matrix, nullptr);
  if (!building->descent.team) *active_ranks = building->descent.active_ranks;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode install_steps(PC pc) {
  _PCGAMGOps& ops = *gamg_of(pc).ops;

  PetscFunctionBegin;
  for (const PetscErrorCode status :
       {wrap<make_modes, 2>(ops.createdefaultdata), wrap<make_graph, 2>(ops.creategraph),
        wrap<coarsen_graph, 2>(ops.coarsen), wrap_prolongator(ops.prolongator),
        wrap<smooth_prolongator, 2>(ops.optprolongator),
        wrap<give_coarse_matrix, 2>(ops.createlevel)})
    PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Collective. Empty if sptc is to try.
PetscErrorCode why_petsc_sets_up(PC pc, bool is_asked_for, bool on_gpu, std::optional<Team>* team,
                                 std::string* obstacle) {
  Mat A = pc->pmat;

  PetscFunctionBegin;
  if (!sparse_products_are_served) {
    *obstacle = "sptc coarsens matrices of doubles only";
  } else if (is_guest(A) && is_aijsptc(A) && !can_be_factor(A)) {
    *obstacle = "its matrix is a guest on several ranks";
  } else if (!is_stencilsptc(A) && (!is_aijsptc(A) || !can_be_factor(A))) {
    *obstacle = "its matrix is neither aijsptc nor stencilsptc";
  } else if (solvers_option() == SolversOption::never && !is_asked_for) {
    *obstacle = "-sptc_solvers is never";
  } else if (needs_stand_in(A, false)) {
    PetscCall(find_unserved_setting(pc, obstacle));
    if (obstacle->empty())
      PetscCall(find_team_for(A, solvers_option() == SolversOption::always, team, obstacle));
  } else if (!on_gpu && solvers_option() != SolversOption::always) {
    *obstacle = may_use_gpu() ? "its matrix is too small for the GPU" : "it gains only on a GPU";
  } else {
    PetscCall(find_unserved_setting(pc, obstacle));
    if (obstacle->empty()) PetscCall(try_to_start(on_gpu, obstacle));
    bool any_failed = !obstacle->empty();
    PetscCall(on_any_rank(pc, &any_failed));
    if (any_failed && obstacle->empty()) *obstacle = "another rank has no GPU that sptc can use";
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

std::future<std::vector<std::int32_t>> start_shuffle(Mat A, PetscInt rows) {
  return std::async(std::launch::async, detail::multigrid::shuffled,
                    static_cast<std::int32_t>(rows / std::abs(A->rmap->bs)));
}

PetscErrorCode begin_descent(Mat A, bool on_gpu, FactorRows& arriving, Descent* descent) {
  OperatorPtr op;

  PetscFunctionBegin;
  PetscCall(become_aij(A, "algebraic multigrid"));
  PetscCall(get_operator(A, &op));
  *descent = {on_gpu,
              on_gpu && !family_of(A)->is_parallel && !is_guest(A) && op->options().allow_fusing(),
              A->rmap->size, start_shuffle(A, A->rmap->n), A};
  PetscCall(arriving.fetch(A, on_gpu));
  // The pool's start is slow, and hides behind the upload.
  MpiRanks(A).attempt([&] { const detail::Pooled<double> first(space_of(on_gpu), A->rmap->n); });
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode begin_descent(Mat A, const Team& team, Descent* descent) {
  PetscFunctionBegin;
  descent->team = team;
  descent->on_gpu = true;
  if (!team.leads()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Comm_size(team.leaders, &descent->active_ranks));
  descent->stays_on_gpu = descent->active_ranks == 1;
  descent->first_order = start_shuffle(A, TeamNumbering(team, A->rmap).count);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode build_hierarchy(PC pc, bool on_gpu, const std::optional<Team>& team,
                               const std::function<PetscErrorCode()>& by_petsc,
                               GamgOutcome* outcome) {
  auto* building = new Building;
  FactorRows arriving;

  PetscFunctionBegin;
  PetscCall(keep(object(pc), building_name, building));
  PetscCall(team ? begin_descent(pc->pmat, *team, &building->descent)
                 : begin_descent(pc->pmat, on_gpu, arriving, &building->descent));
  PetscCall(install_steps(pc));
  const PetscErrorCode status = by_petsc();
  const std::string where =
      std::string("gamg's levels, on ") + (building->descent.on_gpu ? "the GPU" : "the host");
  *outcome = {building->levels_made > 0, building->obstacle};
  if (outcome->by_sptc) {
    outcome->how = outcome->how.empty()
                       ? where
                       : where + "; PETSc made all but the first " +
                             std::to_string(building->levels_made) + ", since " + outcome->how;
  }
  PetscCall(keep<Building>(object(pc), building_name, nullptr));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode set_up_gamg(PC pc, bool is_asked_for,
                           const std::function<PetscErrorCode()>& by_petsc, GamgOutcome* outcome) {
  const bool on_gpu = belongs_on_gpu(pc->pmat);
  const bool is_anew = !pc->setupcalled || gamg_of(pc).reuse_prol == PETSC_FALSE ||
                       pc->flag == DIFFERENT_NONZERO_PATTERN;
  std::optional<detail::PoolScope> scope;
  std::optional<Team> team;
  std::string obstacle;

  PetscFunctionBegin;
  if (is_anew) PetscCall(why_petsc_sets_up(pc, is_asked_for, on_gpu, &team, &obstacle));
  if (is_anew) *outcome = {obstacle.empty(), obstacle};
  if (outcome->by_sptc) PetscCall(try_to_start(on_gpu, &obstacle));
  if (outcome->by_sptc && obstacle.empty())
    PetscCall(guarded([&] { scope.emplace(space_of(on_gpu)); }));
  PetscCall(is_anew && outcome->by_sptc ? build_hierarchy(pc, on_gpu, team, by_petsc, outcome)
                                        : by_petsc());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode bring_levels_to_host(PC pc) {
  const PC_MG& mg = *static_cast<PC_MG*>(pc->data);

  PetscFunctionBegin;
  for (PetscInt l = 0; mg.levels != nullptr && l < mg.levels[0]->levels; ++l) {
    PC smoother = mg.levels[l]->smoothd->pc;
    if (smoother != nullptr) PetscCall(bring_to_host(smoother->pmat));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
