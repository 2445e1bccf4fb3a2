#include "pc/point_blocks.hpp"

#include <petsc/private/pcimpl.h>

#include <numeric>

#include <sptc/sweeps/block_diagonal.hpp>

#include "aij/aijsptc.hpp"
#include "aij/sweeps/placement.hpp"
#include "petsc/solver_options.hpp"
#include "petsc/wrap.hpp"
#include "report/summary.hpp"
#include "stencil/matrix.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the argument of a template
constexpr char point_blocks_name[] = "sptc_point_blocks";

struct InverseBlocks final : KokkosMemoryHolder {
  void release_memory() override { matrix.reset(); }

  std::optional<sweeps::BlockDiagonal> matrix;
};

/// Keeps nothing if the GPU has no room.
PetscErrorCode upload_inverse_blocks(PC pc) {
  Mat A = pc->pmat;
  std::vector<std::int32_t> sizes;
  std::vector<PetscScalar> variable;
  const PetscScalar* entries = nullptr;
  std::string obstacle;

  PetscFunctionBegin;
  PetscCall(try_to_start(true, &obstacle));
  if (!obstacle.empty()) PetscFunctionReturn(PETSC_SUCCESS);
  if (std::string_view(object(pc)->type_name) == PCPBJACOBI) {
    PetscInt size = 1;
    PetscCall(MatGetBlockSize(A, &size));
    PetscCall(MatInvertBlockDiagonal(A, &entries));
    sizes.assign(A->rmap->n / size, static_cast<std::int32_t>(size));
  } else {
    // The preconditioner does not show its own inverses.
    sizes.assign(A->bsizes, A->bsizes + A->nblocks);
    variable.resize(std::inner_product(sizes.begin(), sizes.end(), sizes.begin(), std::size_t{0}));
    PetscCall(MatInvertVariableBlockDiagonal(A, A->nblocks, A->bsizes, variable.data()));
    entries = variable.data();
  }
  auto kept = std::make_unique<InverseBlocks>();
  try {
    kept->matrix.emplace(space_of(true), sizes, reinterpret_cast<const double*>(entries));
  } catch (const std::exception&) {
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(keep(object(pc), point_blocks_name, kept.release()));
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <bool Transposed>
PetscErrorCode apply_point_blocks(Function<PC, Vec, Vec> displaced, PC pc, Vec x, Vec y) {
  InverseBlocks* kept = nullptr;
  bool is_done = false;

  PetscFunctionBegin;
  PetscCall(find_kept(object(pc), point_blocks_name, &kept));
  if (kept == nullptr || !kept->matrix) PetscFunctionReturn(displaced(pc, x, y));
  const auto multiply = [&] {
    return sweep_vectors({"", true, false, kept->matrix->entries()}, x, y, false, &is_done,
                         {[&](const double* from, double* to, int /*one*/) {
                           kept->matrix->multiply(space_of(true), Transposed, from, to);
                         }});
  };
  PetscCall(summarised(Stage::sweeps, multiply, [&] {
    return StageRun{Stage::sweeps, true, "inverse blocks, on the GPU", is_done ? 1 : 0};
  }));
  if (!is_done) PetscCall(displaced(pc, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode wrap_applications(_PCOps& ops, const _PCOps& before) {
  PetscFunctionBegin;
  PetscCall((wrap_if_changed<apply_point_blocks<false>, 16>(ops.apply, before.apply)));
  PetscCall(
      (wrap_if_changed<apply_point_blocks<true>, 16>(ops.applytranspose, before.applytranspose)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode set_up_point_blocks(Function<PC> displaced, PC pc) {
  Mat A = pc->pmat;
  const _PCOps before = *pc->ops;

  PetscFunctionBegin;
  PetscCall(keep<InverseBlocks>(object(pc), point_blocks_name, nullptr));
  PetscCall(displaced(pc));
  PetscCall(wrap_applications(*pc->ops, before));
  if (!std::is_same_v<PetscScalar, double> || solvers_option() == SolversOption::never ||
      !has_our_type(A) || is_guest(A) || !belongs_on_gpu(A))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(upload_inverse_blocks(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

constexpr auto drop_point_blocks = drop_kept<point_blocks_name, PC>;

}  // namespace

PetscErrorCode install_point_blocks(PC pc) {
  PetscFunctionBegin;
  if (!may_use_gpu()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(wrap_applications(*pc->ops, {}));
  PetscCall((wrap<set_up_point_blocks, 2>(pc->ops->setup)));
  PetscCall((wrap_or_add<drop_point_blocks, 4>(pc->ops->reset)));
  PetscCall((wrap<drop_point_blocks, 4>(pc->ops->destroy)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
