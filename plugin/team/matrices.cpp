#include "team/matrices.hpp"

#include <sptc/product/placement.hpp>

#include "aij/aijsptc.hpp"
#include "aij/blocks.hpp"
#include "aij/resident.hpp"
#include "aij/solves.hpp"
#include "aij/type_options.hpp"
#include "petsc/gpus.hpp"
#include "petsc/ranks.hpp"
#include "report/events.hpp"
#include "team/rows.hpp"
#include "team/vectors.hpp"

namespace sptc::plugin {
namespace {

constexpr std::array stand_in_names{"sptc_stand_in", "sptc_stand_in_of_blocks"};

/// The first numbers show a new pattern, and the others new values.
using Marks = std::array<std::vector<std::int64_t>, 2>;

/// Kept on the matrix.
struct MatrixStandIn {
  explicit MatrixStandIn(Mat of) : owner(of) {}
  MatrixStandIn(const MatrixStandIn&) = delete;
  MatrixStandIn& operator=(const MatrixStandIn&) = delete;
  ~MatrixStandIn() { destroy_as_leader(MatDestroy, &matrix); }

  /// A duplicate starts out with the composed objects of its original.
  Mat owner;
  Mat matrix = nullptr;
  /// Null if the leaders have made it.
  std::optional<GatheredRows> rows;
  Marks marks;
  std::array<PetscObjectId, 2> null_spaces{};
  std::int64_t solve = 0;
};

bool is_blocked(Mat A) {
  const std::string_view type = type_name_or(A, "");
  return type == MATSEQBAIJ || type == MATMPIBAIJ || type == MATSEQSBAIJ || type == MATMPISBAIJ;
}

bool is_host_aij(Mat A) { return family_of(A) != nullptr && !is_guest(A); }

PetscErrorCode find_marks(Mat A, Marks* marks) {
  Blocks blocks;
  OperatorPtr op;

  PetscFunctionBegin;
  *marks = {{{object(A)->id, A->nonzerostate}, {is_blocked(A) ? object(A)->state : 0}}};
  if (is_host_aij(A)) PetscCall(adopt(A, {}, Past::unknown));
  if (is_aijsptc(A)) PetscCall(blocks_of(A, &blocks));
  for (Mat block : {blocks.diagonal, blocks.off_diagonal}) {
    if (block == nullptr) continue;
    PetscCall(get_operator(block, &op));
    PetscCall(op->observe_closely(block));
    (*marks)[0].insert((*marks)[0].end(), {object(block)->id, op->pattern_version()});
    (*marks)[1].push_back(op->values_version());
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode note_new_values(Mat stand_in) {
  Blocks blocks;

  PetscFunctionBegin;
  PetscCall(find_blocks(stand_in, &blocks));
  for (Mat block : {blocks.diagonal, blocks.off_diagonal}) {
    if (block != nullptr) PetscCall(PetscObjectStateIncrease(object(block)));
  }
  PetscCall(MatAssemblyBegin(stand_in, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(stand_in, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode copy_rows(const Team& team, Mat aij, Extent which, bool is_anew, MatrixStandIn& kept,
                         std::string* obstacle) {
  bool fit = true;

  PetscFunctionBegin;
  if (!is_anew) {
    PetscCall(kept.rows->gather_values(team, aij, which != Extent::all));
    PetscFunctionReturn(team.lead([&] { return note_new_values(kept.matrix); }));
  }
  destroy_as_leader(MatDestroy, &kept.matrix);
  kept.null_spaces = {};
  kept.rows.emplace();
  PetscCall(kept.rows->gather(team, aij, which != Extent::all, &fit));
  if (!fit)
    *obstacle =
        "its rows do not fit in the memory that the ranks share, or PetscInt cannot count them";
  if (fit) PetscCall(team.lead([&] { return kept.rows->make_matrix(team, aij, &kept.matrix); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode follow_values(const Team& team, Mat A, Extent which, MatrixStandIn& kept,
                             std::string* obstacle) {
  Marks now;
  Mat aij = nullptr;

  PetscFunctionBegin;
  PetscCall(find_marks(A, &now));
  int change = now[0] != kept.marks[0] ? 2 : now[1] != kept.marks[1] ? 1 : 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_INT, MPI_MAX, team.all));
  if (change == 0) PetscFunctionReturn(PETSC_SUCCESS);
  kept.marks = {};
  if (is_blocked(A))
    PetscCall(without_options([&] { return MatConvert(A, MATAIJ, MAT_INITIAL_MATRIX, &aij); }));
  const PetscErrorCode status = during(Event::hand_over, [&] {
    return copy_rows(team, aij != nullptr ? aij : A, which, change == 2 || !kept.rows, kept,
                     obstacle);
  });
  PetscCall(MatDestroy(&aij));
  PetscCall(status);
  if (obstacle->empty()) PetscCall(find_marks(A, &kept.marks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode follow_null_space(const Team& team, MatNullSpace space, Mat stand_in,
                                 PetscErrorCode (*set)(Mat, MatNullSpace)) {
  std::vector<Vec> vectors(space != nullptr ? space->n : 0);
  MatNullSpace made = nullptr;

  PetscFunctionBegin;
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    PetscCall(team.lead([&] { return MatCreateVecs(stand_in, &vectors[i], nullptr); }));
    PetscCall(gather_vector(team, space->vecs[i], vectors[i]));
  }
  PetscCall(team.lead([&] {
    PetscFunctionBegin;
    if (space != nullptr)
      PetscCall(MatNullSpaceCreate(team.leaders, space->has_cnst, space->n, vectors.data(), &made));
    PetscCall(set(stand_in, made));
    PetscCall(MatNullSpaceDestroy(&made));
    for (Vec& v : vectors) PetscCall(VecDestroy(&v));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode follow_properties(const Team& team, Mat A, MatrixStandIn& kept,
                                 std::string* obstacle) {
  std::array<MatNullSpace, 2> spaces{};

  PetscFunctionBegin;
  if (team.leads())
    std::tie(kept.matrix->symmetric, kept.matrix->spd) = std::tie(A->symmetric, A->spd);
  PetscCall(MatGetNullSpace(A, spaces.data()));
  PetscCall(MatGetTransposeNullSpace(A, &spaces[1]));
  for (std::size_t side = 0; side < spaces.size(); ++side) {
    MatNullSpace space = spaces[side];
    if (space != nullptr && space->remove != nullptr)
      *obstacle = "its null space is a function of the program's";
    const PetscObjectId id = space != nullptr ? object(space)->id : 0;
    if (obstacle->empty() && std::exchange(kept.null_spaces[side], id) != id)
      PetscCall(follow_null_space(team, space, kept.matrix,
                                  side == 0 ? MatSetNullSpace : MatSetTransposeNullSpace));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode get_kept_stand_in(Mat A, Extent which, MatrixStandIn** kept) {
  const char* name = stand_in_names.at(static_cast<std::size_t>(which));

  PetscFunctionBegin;
  PetscCall(find_kept(object(A), name, kept));
  if (*kept == nullptr || (*kept)->owner != A)
    PetscCall(keep(object(A), name, *kept = new MatrixStandIn(A)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// A DMDA with several fields interpolates by one matrix for each.
PetscErrorCode follow_fields(const Team& team, Mat A, MatrixStandIn& kept, std::string* obstacle) {
  Mat of_field = nullptr;
  Mat inner = nullptr;

  PetscFunctionBegin;
  PetscCall(MatMAIJGetAIJ(A, &of_field));
  PetscCall(get_stand_in(team, of_field, Extent::all, &inner, obstacle));
  if (!obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(team.lead([&] {
    const Marks now{{{object(inner)->id}}};
    if (std::exchange(kept.marks, now) == now) return PetscErrorCode{PETSC_SUCCESS};
    const PetscErrorCode status = MatDestroy(&kept.matrix);
    return status != PETSC_SUCCESS ? status : MatCreateMAIJ(inner, A->rmap->bs, &kept.matrix);
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

bool needs_stand_in(Mat A, bool is_asked_for) {
  if (A == nullptr || !std::is_same_v<PetscScalar, double>) return false;
  if (is_blocked(A)) return is_asked_for || asks_for_all(false);
  return hands_rows_over() && !may_use_gpu() && is_aijsptc(A) && !is_guest(A);
}

PetscErrorCode find_team_for(Mat A, bool is_forced, std::optional<Team>* team,
                             std::string* obstacle) {
  const bool takes_any_size = is_forced || device_option() == DeviceOption::gpu ||
                              device_option() == DeviceOption::emulated;
  MatInfo info;

  PetscFunctionBegin;
  if (!is_forced && !is_built_and_told_to_use_gpu()) *obstacle = "it gains only on a GPU";
  if (!takes_any_size && A->rmap->N / A->rmap->size < detail::least_length_for_upload)
    *obstacle = "its matrix is too small for the GPU";
  if (obstacle->empty()) PetscCall(Team::of(object(A), team));
  if (obstacle->empty() && !*team) *obstacle = "ranks share a GPU, and it is not on all ranks";
  if (!obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  if (!takes_any_size && info.nz_used / A->rmap->size < detail::least_entries_for_upload)
    *obstacle = "its matrix is too small for the GPU";
  if (obstacle->empty())
    PetscCall((*team)->lead([&] { return try_to_start(may_use_gpu(), obstacle); }));
  PetscCall((*team)->agree(obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode get_stand_in(const Team& team, Mat A, Extent which, Mat* stand_in,
                            std::string* obstacle) {
  MatrixStandIn* kept = nullptr;
  PetscBool has_fields = PETSC_FALSE;

  PetscFunctionBegin;
  *stand_in = nullptr;
  PetscCall(PetscObjectTypeCompareAny(object(A), &has_fields, MATSEQMAIJ, MATMPIMAIJ, ""));
  if (!is_host_aij(A) && !is_blocked(A) && has_fields == PETSC_FALSE)
    *obstacle = std::string("sptc cannot hand over the rows of the type ") + object(A)->type_name;
  if (!obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  if (A->rmap->size == 1) which = Extent::all;
  PetscCall(get_kept_stand_in(A, which, &kept));
  if (current_solve() == 0 || kept->solve != current_solve()) {
    PetscCall(has_fields == PETSC_TRUE ? follow_fields(team, A, *kept, obstacle)
                                       : follow_values(team, A, which, *kept, obstacle));
    if (obstacle->empty() && has_fields == PETSC_FALSE)
      PetscCall(follow_properties(team, A, *kept, obstacle));
  }
  if (!obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  kept->solve = current_solve();
  *stand_in = kept->matrix;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode accept_stand_in(Mat A, Mat stand_in) {
  MatrixStandIn* kept = nullptr;

  PetscFunctionBegin;
  PetscCall(get_kept_stand_in(A, Extent::all, &kept));
  PetscCall(PetscObjectReference(object(stand_in)));
  destroy_as_leader(MatDestroy, &kept->matrix);
  kept->matrix = stand_in;
  kept->rows.reset();
  PetscCall(find_marks(A, &kept->marks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
