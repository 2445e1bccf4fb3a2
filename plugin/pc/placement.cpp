#include "pc/placement.hpp"

#include "aij/aijsptc.hpp"
#include "aij/block_product.hpp"
#include "aij/blocks.hpp"
#include "pc/smoother_probe.hpp"
#include "petsc/ranks.hpp"
#include "petsc/solver_options.hpp"
#include "stencil/matrix.hpp"

namespace sptc::plugin {
namespace {

/// A DM or the program may have made the levels, in which case they derive from no matrix of ours.
PetscErrorCode adopt_levels(const Hierarchy& hierarchy) {
  OperatorPtr finest;

  PetscFunctionBegin;
  PetscCall(find_operator(hierarchy.levels.back().A, &finest));
  for (const PetscLevel& level : hierarchy.levels) {
    for (Mat A : {level.A, level.up_matrix, level.restriction, level.interpolation}) {
      if (A != nullptr)
        PetscCall(adopt(A, finest ? finest->options() : MatOptions(), Past::unknown));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// On the host the cycle gains only by its products, and so only where they do.
PetscErrorCode why_no_gain(Mat A, bool on_gpu, Demand demand, std::string* obstacle) {
  OperatorPtr op;
  Blocks blocks;

  PetscFunctionBegin;
  if (!on_gpu && !is_large_enough_for_a_stage(A)) {
    *obstacle = "with fewer than " + std::to_string(least_rows_for_a_stage) +
                " rows a rank it would not repay its set-up";
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (!on_gpu && demand == Demand::early) {
    *obstacle = "on the host, its set-up waits for " + std::to_string(cycles_before_set_up) +
                " cycles, which would repay it";
  }
  if (is_stencilsptc(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(get_operator(A, &op));
  if (!op->options().allow_fusing()) *obstacle = "its matrix has a method or precision of its own";
  if (on_gpu || !obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(blocks_of(A, &blocks));
  bool gains = !may_use_gpu() && is_aijsptc(blocks.diagonal);
  if (gains) PetscCall(prepare_for_report(blocks.diagonal, *op));
  gains = gains && op->plan(blocks.diagonal, false).has_format();
  PetscCall(on_all_ranks(A, &gains));
  if (!gains) *obstacle = "on the host it gains only where the matrix's rows repeat";
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode place_cycle(const Hierarchy& hierarchy, Demand demand, bool* on_gpu,
                           std::string* obstacle) {
  const PetscLevel& finest = hierarchy.levels.back();
  Mat A = finest.A;
  const bool forced = demand == Demand::forced;

  PetscFunctionBegin;
  // Their products may be narrow even if the cycle is PETSc's.
  if (forced) PetscCall(adopt_levels(hierarchy));
  *obstacle = finest.obstacle;
  if (!scalars_are_served || !has_our_type(A))
    *obstacle = std::string("sptc has no kernels for this matrix, of type ") + object(A)->type_name;
  if (obstacle->empty()) PetscCall(find_obstacle(finest.down, obstacle));
  *on_gpu = belongs_on_gpu(A);
  if (obstacle->empty() && !forced && !*on_gpu && !is_diagonal(finest.down->pc))
    *obstacle = "on the host it gains only with -mg_levels_pc_type jacobi";
  if (obstacle->empty() && !forced) PetscCall(why_no_gain(A, *on_gpu, demand, obstacle));
  if (!obstacle->empty()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(try_to_start(*on_gpu, obstacle));
  bool any_failed = !obstacle->empty();
  PetscCall(on_any_rank(hierarchy.owner, &any_failed));
  if (any_failed && obstacle->empty()) *obstacle = "another rank has no GPU that sptc can use";
  if (!any_failed) PetscCall(adopt_levels(hierarchy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
