#include "pc/gamg/by_leaders.hpp"

#include "aij/aijsptc.hpp"
#include "petsc/ranks.hpp"
#include "report/events.hpp"
#include "team/matrices.hpp"
#include "team/rows.hpp"

namespace sptc::plugin {
namespace {

/// The near null space: each of its vectors, one after another.
struct Modes {
  PetscReal* values = nullptr;
  PetscInt size = 0;

  void exchange_with(PC_GAMG& gamg) {
    std::swap(values, gamg.data);
    std::swap(size, gamg.data_sz);
  }
};

/// The target is allocated here; that of a gathering only on the leader.
PetscErrorCode move_modes(const Team& team, PetscLayout layout, PetscInt count, bool gathers,
                          const Modes& from, Modes* to, std::string* obstacle) {
  const TeamNumbering numbering(team, layout);
  const std::int64_t all = std::int64_t{numbering.count} * count;
  char* memory = nullptr;

  PetscFunctionBegin;
  PetscCall(team.scratch(all * std::int64_t{sizeof(PetscReal)}, &memory));
  if (memory == nullptr) *obstacle = lack_of_shared_memory;
  if (memory == nullptr) PetscFunctionReturn(PETSC_SUCCESS);
  auto* shared = reinterpret_cast<PetscReal*>(memory);
  const auto own_part = [&](PetscInt mode) {
    return shared + std::int64_t{numbering.count} * mode + numbering.own_place;
  };
  for (PetscInt m = 0; m < count && gathers; ++m)
    std::copy_n(from.values + m * layout->n, layout->n, own_part(m));
  if (!gathers && team.leads()) std::copy_n(from.values, all, shared);
  PetscCall(team.meet());
  to->size = !gathers ? layout->n * count : team.leads() ? static_cast<PetscInt>(all) : 0;
  PetscCall(PetscMalloc1(to->size, &to->values));
  if (gathers) std::copy_n(shared, to->size, to->values);
  for (PetscInt m = 0; m < count && !gathers; ++m)
    std::copy_n(own_part(m), layout->n, to->values + m * layout->n);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// What the leader has found.
struct Findings {
  bool has_level = false;
  bool is_last = false;
  PetscInt team_rows = 0;
  PetscReal least = 0;
  PetscReal largest = 0;
};

/// The members share the team's coarse rows, so that they share the filling of the copies too.
PetscErrorCode count_own_rows(const Team& team, const PC_GAMG& gamg, const Findings& found,
                              PetscInt* rows) {
  const PetscInt modes = gamg.data_cell_cols;
  int member = 0;
  int members = 0;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(team.members, &member));
  PetscCallMPI(MPI_Comm_size(team.members, &members));
  const std::int64_t sharing =
      found.is_last ? 1
                    : std::clamp<std::int64_t>(
                          found.team_rows / std::max<PetscInt>(gamg.min_eq_proc, 1), 1, members);
  const auto nodes_before = [&](std::int64_t place) {
    return found.team_rows / modes * std::min(place, sharing) / sharing;
  };
  *rows = static_cast<PetscInt>(nodes_before(member + 1) - nodes_before(member)) * modes;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode copy_to_all_ranks(const Team& team, Mat stand_in, Mat copy, bool is_filled,
                                 std::string* obstacle) {
  HostRows rows;
  bool fit = false;

  PetscFunctionBegin;
  PetscCall(scatter_rows(team, stand_in, copy->rmap, copy->cmap, &rows, &fit));
  if (!fit) *obstacle = lack_of_shared_memory;
  if (!fit) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(is_filled ? write_host_values(copy, rows.values.data()) : fill_matrix(copy, rows));
  PetscCall(accept_stand_in(copy, stand_in));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// New values for a copy, if its stand-in is still the product of those of its factors.
PetscErrorCode sum_by_leaders(Mat C, std::string* obstacle) {
  const std::array matrices{C->product->A, C->product->B, C};
  std::array<Mat, 3> stand_ins{};
  auto& [a, p, c] = stand_ins;
  std::optional<Team> team;

  PetscFunctionBegin;
  PetscCall(Team::of(object(C), &team));
  for (std::size_t i = 0; i < matrices.size() && obstacle->empty(); ++i)
    PetscCall(get_stand_in(*team, matrices[i], Extent::all, &stand_ins[i], obstacle));
  if (obstacle->empty() && team->leads() &&
      (c->product == nullptr || c->product->A != a || c->product->B != p))
    *obstacle = "a pattern has changed";
  PetscCall(team->agree(obstacle));
  if (!obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(team->lead([&] { return MatProductNumeric(stand_ins[2]); }));
  PetscCall(during(Event::hand_over,
                   [&] { return copy_to_all_ranks(*team, stand_ins[2], C, true, obstacle); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode sum_galerkin_copy(Mat C) {
  std::string obstacle;
  Mat fresh = nullptr;

  PetscFunctionBegin;
  PetscCall(sum_by_leaders(C, &obstacle));
  if (obstacle.empty()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatPtAP(C->product->A, C->product->B, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &fresh));
  PetscCall(copy_entries(fresh, C));
  PetscCall(MatDestroy(&fresh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode copy_level(const Team& team, PC pc, Mat A, const Findings& found,
                          const CoarseLevel& made, CoarseLevel* level, std::string* obstacle) {
  const PetscInt modes = gamg_of(pc).data_cell_cols;
  PetscInt rows = 0;

  PetscFunctionBegin;
  PetscCall(count_own_rows(team, gamg_of(pc), found, &rows));
  PetscCall(create_level_matrix(pc->pmat, {A->rmap->n, rows}, {std::abs(A->rmap->bs), modes},
                                &level->prolongator));
  PetscCall(create_level_matrix(pc->pmat, {rows, rows}, {modes, modes}, &level->matrix));
  Mat C = level->matrix;
  PetscCall(copy_to_all_ranks(team, made.prolongator, level->prolongator, false, obstacle));
  if (obstacle->empty()) PetscCall(copy_to_all_ranks(team, made.matrix, C, false, obstacle));
  if (!obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatProductCreateWithMat(A, level->prolongator, nullptr, C));
  PetscCall(MatProductSetType(C, MATPRODUCT_PtAP));
  C->ops->productnumeric = sum_galerkin_copy;
  std::tie(C->symmetric, C->spd) = std::tie(A->symmetric, A->spd);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// On entry and on return, `modes` are the leader's.
PetscErrorCode lead_level(PC pc, Mat fine, Descent& descent, Modes& modes, CoarseLevel* made,
                          Findings* found, std::string* obstacle) {
  PC_GAMG& gamg = gamg_of(pc);
  const PC_MG& mg = *static_cast<PC_MG*>(pc->data);
  std::optional<detail::PoolScope> scope;

  PetscFunctionBegin;
  PetscCall(guarded([&] { scope.emplace(space_of(descent.on_gpu)); }));
  if (descent.finest == nullptr) descent.finest = fine;
  modes.exchange_with(gamg);
  const PetscErrorCode status = make_coarse_level(pc, fine, descent, made, obstacle);
  modes.exchange_with(gamg);
  PetscCall(status);
  if (made->matrix != nullptr) {
    *found = {true, is_coarsest(gamg, made->matrix->rmap->N), made->matrix->rmap->n,
              mg.min_eigen_DinvA[gamg.current_level], mg.max_eigen_DinvA[gamg.current_level]};
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode make_level_by_leaders(PC pc, Mat A, Descent& descent, CoarseLevel* level,
                                     std::string* obstacle) {
  const Team& team = *descent.team;
  PC_GAMG& gamg = gamg_of(pc);
  PC_MG& mg = *static_cast<PC_MG*>(pc->data);
  const PetscInt cell_rows = gamg.data_cell_rows;
  Mat fine = nullptr;
  CoarseLevel made;
  Findings found;
  Modes gathered;
  Modes coarse;
  bool has_modes = gamg.data != nullptr;

  PetscFunctionBegin;
  *level = {};
  PetscCall(on_any_rank(pc, &has_modes));
  if (has_modes && gamg.data_sz != A->rmap->n * gamg.data_cell_cols)
    *obstacle = "its coordinates do not have the size of its matrix";
  PetscCall(team.agree(obstacle));
  if (obstacle->empty()) PetscCall(get_stand_in(team, A, Extent::all, &fine, obstacle));
  if (obstacle->empty() && has_modes)
    PetscCall(
        move_modes(team, A->rmap, gamg.data_cell_cols, true, {gamg.data}, &gathered, obstacle));
  if (obstacle->empty())
    PetscCall(team.lead(
        [&] { return lead_level(pc, fine, descent, gathered, &made, &found, obstacle); }));
  PetscCall(team.agree(obstacle));
  PetscCall(team.share(&found));
  if (obstacle->empty() && found.has_level)
    PetscCall(during(Event::hand_over,
                     [&] { return copy_level(team, pc, A, found, made, level, obstacle); }));
  if (obstacle->empty() && found.has_level)
    PetscCall(move_modes(team, level->matrix->rmap, gamg.data_cell_cols, false, gathered, &coarse,
                         obstacle));
  gamg.data_cell_rows = cell_rows;
  if (obstacle->empty() && found.has_level) {
    coarse.exchange_with(gamg);
    gamg.data_cell_rows = gamg.data_cell_cols;
    mg.min_eigen_DinvA[gamg.current_level] = found.least;
    mg.max_eigen_DinvA[gamg.current_level] = found.largest;
  } else {
    PetscCall(MatDestroy(&level->prolongator));
    PetscCall(MatDestroy(&level->matrix));
  }
  destroy_as_leader(MatDestroy, &made.prolongator);
  destroy_as_leader(MatDestroy, &made.matrix);
  PetscCall(PetscFree(gathered.values));
  PetscCall(PetscFree(coarse.values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
