#include "pc/block_jacobi.hpp"

#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>
#include <petsc/private/vecimpl.h>

#include <deque>

#include "aij/aijsptc.hpp"
#include "pc/vectors.hpp"
#include "petsc/solver_options.hpp"
#include "petsc/wrap.hpp"
#include "stencil/matrix.hpp"
#include "vec/algebra.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the argument of a template
constexpr char local_blocks_name[] = "sptc_local_blocks";

struct LocalBlock {
  KSP solver = nullptr;
  PetscInt first_row = 0;
  HeldVec b;
  HeldVec x;
};
using LocalBlocks = std::deque<LocalBlock>;

/// Between a block's vector and its part of the rank's, in either direction.
PetscErrorCode copy_part(Vec whole, PetscInt first, Vec part, bool to_part) {
  const Access to_whole = part->map->n == whole->map->n ? Access::write : Access::update;
  return with_array(true, whole, to_part ? Access::read : to_whole, [&](PetscScalar* all) {
    return with_array(true, part, to_part ? Access::write : Access::read, [&](PetscScalar* some) {
      auto* to = reinterpret_cast<KernelScalar*>(to_part ? some : all + first);
      const auto* from = reinterpret_cast<const KernelScalar*>(to_part ? all + first : some);
      return logged(true, [&] { vector_kernels(part->map->n).combine(to, 0, {{1, from}}); });
    });
  });
}

PetscErrorCode can_solve_on_gpu(const LocalBlocks& blocks, Vec b, Vec x, bool* can) {
  PetscFunctionBegin;
  PetscCall(may_stay_on_gpu(b, can));
  if (*can) PetscCall(may_stay_on_gpu(x, can));
  if (*can) PetscCall(reserve_on_gpu({b, x}, can));
  for (const LocalBlock& block : blocks) {
    if (*can) PetscCall(reserve_on_gpu({block.b, block.x}, can));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <bool Transposed>
PetscErrorCode solve_local_blocks(Function<PC, Vec, Vec> displaced, PC pc, Vec b, Vec x) {
  LocalBlocks* blocks = nullptr;
  bool on_gpu = false;

  PetscFunctionBegin;
  PetscCall(find_kept(object(pc), local_blocks_name, &blocks));
  if (blocks != nullptr) PetscCall(can_solve_on_gpu(*blocks, b, x, &on_gpu));
  if (!on_gpu) PetscFunctionReturn(displaced(pc, b, x));
  for (const LocalBlock& block : *blocks) {
    // A single block is part of the matrix itself, and would follow each of its changes.
    if (blocks->size() == 1)
      PetscCall(KSPSetReusePreconditioner(block.solver, pc->reusepreconditioner));
    PetscCall(copy_part(b, block.first_row, block.b, true));
    if (block.solver->guess_zero == PETSC_FALSE)
      PetscCall(copy_part(x, block.first_row, block.x, true));
    PetscCall((Transposed ? KSPSolveTranspose : KSPSolve)(block.solver, block.b, block.x));
    PetscCall(KSPCheckSolve(block.solver, pc, block.x));
    PetscCall(copy_part(x, block.first_row, block.x, false));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Keeps nothing unless all the blocks qualify.
PetscErrorCode list_local_blocks(PC pc) {
  auto blocks = std::make_unique<LocalBlocks>();
  PetscInt count = 0;
  PetscInt rows = 0;
  KSP* solvers = nullptr;

  PetscFunctionBegin;
  // PETSc gives the solvers only once it has noted the set-up.
  PetscCall(with_value(pc->setupcalled, PETSC_TRUE,
                       [&] { return PCBJacobiGetSubKSP(pc, &count, nullptr, &solvers); }));
  for (PetscInt i = 0; i < count; ++i) {
    Mat P = solvers[i]->pc->pmat;
    if (!has_our_type(P) || is_guest(P) || P->rmap->size > 1 || !belongs_on_gpu(P))
      PetscFunctionReturn(PETSC_SUCCESS);
    LocalBlock& block = blocks->emplace_back();
    block.solver = solvers[i];
    block.first_row = std::exchange(rows, rows + P->rmap->n);
    PetscCall(MatCreateVecs(P, block.x.out(), block.b.out()));
  }
  PetscCall(keep(object(pc), local_blocks_name, blocks.release()));
  PetscFunctionReturn(PETSC_SUCCESS);
}

constexpr auto drop_local_blocks = drop_kept<local_blocks_name, PC>;

/// PETSc fills in its table of functions here.
PetscErrorCode set_up_block_jacobi(Function<PC> displaced, PC pc) {
  _PCOps& ops = *pc->ops;
  const _PCOps before = ops;
  LocalBlocks* blocks = nullptr;

  PetscFunctionBegin;
  PetscCall(displaced(pc));
  for (const PetscErrorCode status :
       {wrap_if_changed<solve_local_blocks<false>, 4>(ops.apply, before.apply),
        wrap_if_changed<solve_local_blocks<true>, 4>(ops.applytranspose, before.applytranspose),
        wrap_if_changed<drop_local_blocks, 8>(ops.reset, before.reset),
        wrap_if_changed<drop_local_blocks, 8>(ops.destroy, before.destroy)})
    PetscCall(status);
  PetscCall(find_kept(object(pc), local_blocks_name, &blocks));
  if (blocks == nullptr && scalars_are_served && solvers_option() != SolversOption::never &&
      has_our_type(pc->pmat))
    PetscCall(list_local_blocks(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode install_block_jacobi(PC pc) {
  return may_use_gpu() ? wrap<set_up_block_jacobi, 2>(pc->ops->setup) : PETSC_SUCCESS;
}

}  // namespace sptc::plugin
