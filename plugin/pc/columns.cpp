#include "pc/columns.hpp"

#include <petsc/private/kspimpl.h>
#include <petsc/private/vecimpl.h>

#include "aij/sweeps/placement.hpp"
#include "pc/takeover.hpp"
#include "petsc/ranks.hpp"

namespace sptc::plugin {
namespace {

/// Whether its result on this rank is that of one sweep, or one pair, from zero.
PetscErrorCode is_one_sweep(PC pc, bool* is) {
  const std::string_view type = type_name_or(pc, "");
  PetscInt count = 0;
  KSP* solvers = nullptr;
  std::string effects;

  PetscFunctionBegin;
  *is = type == PCILU || type == PCICC;
  if (type == PCSOR) {
    PetscCall(PCSORGetIterations(pc, &count, nullptr));
    *is = count == 1 || pc->pmat->rmap->size == 1;
  }
  if (type == PCBJACOBI) PetscCall(PCBJacobiGetSubKSP(pc, &count, nullptr, &solvers));
  if (solvers == nullptr || count != 1 || solvers[0]->pc->pmat->rmap->size > 1 ||
      std::string_view(type_name_or(solvers[0], "")) != KSPPREONLY)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(find_side_effects(solvers[0], &effects));
  if (effects.empty() && solvers[0]->pc->mat->nullsp == nullptr &&
      solvers[0]->pc->mat->transnullsp == nullptr)
    PetscCall(is_one_sweep(solvers[0]->pc, is));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode ColumnPreconditioner::apply_to_one(PC pc, const double* b, double* x) const {
  PetscFunctionBegin;
  PetscCall(arrays_.copy({b, 1}, b_));
  PetscCall(PCApply(pc, b_, x_));
  PetscCall(arrays_.update(x_, 1, {1, nullptr, 0, nullptr, x}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ColumnPreconditioner::scale(PC pc, const ColumnList& b, const ColumnList& x) const {
  PetscFunctionBegin;
  PetscCall(with_new_vectors_on_gpu(arrays_.on_gpu, [&] { return VecSet(b_, 1); }));
  PetscCall(PCApply(pc, b_, x_));
  PetscCall(arrays_.read(x_, [&](const PetscScalar* inverse) {
    copy_columns(space_of(arrays_.on_gpu), pc->pmat->rmap->n, b, x,
                 reinterpret_cast<const double*>(inverse));
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ColumnPreconditioner::sweep(PC pc, const ColumnList& b, const ColumnList& x,
                                           int* done) {
  const std::int64_t rows = pc->pmat->rmap->n;
  const detail::Space space = space_of(arrays_.on_gpu);
  bool can = false;

  PetscFunctionBegin;
  if (b.count > 1) PetscCall(is_one_sweep(pc, &can));
  try {
    if (can && in_a_row_.size() < 2 * rows * b.count) in_a_row_ = {space, 2 * rows * b.count};
  } catch (const std::exception&) {
    can = false;
  }
  SweptColumns all{arrays_.on_gpu, b.count, in_a_row_.data(),
                   in_a_row_.data() + (can ? rows * b.count : 0)};
  if (can)
    PetscCall(logged(arrays_.on_gpu, [&] {
      copy_columns(space, rows, b, {all.b, rows, b.count});
    }));
  PetscCall(with_value(swept_columns, can ? &all : nullptr,
                       [&] { return apply_to_one(pc, b.at[0], x.at[0]); }));
  PetscCall(on_all_ranks(pc, &all.are_done));
  if (all.are_done)
    PetscCall(logged(arrays_.on_gpu, [&] {
      copy_columns(space, rows, {all.x, rows, b.count}, x);
    }));
  *done = all.are_done ? b.count : 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ColumnPreconditioner::apply(PC pc, bool on_gpu, const ColumnList& b,
                                           const ColumnList& x) {
  bool is_done = false;
  int done = 0;

  PetscFunctionBegin;
  arrays_.on_gpu = on_gpu;
  if (Vec(b_) == nullptr || Vec(b_)->map != pc->pmat->rmap)
    PetscCall(MatCreateVecs(pc->pmat, x_.out(), b_.out()));
  PetscCall(cycle_on_columns(pc, on_gpu, b, x, &is_done));
  if (is_done) PetscFunctionReturn(PETSC_SUCCESS);
  if (is_plain_diagonal(pc)) PetscFunctionReturn(scale(pc, b, x));
  PetscCall(sweep(pc, b, x, &done));
  for (; done < b.count; ++done) PetscCall(apply_to_one(pc, b.at[done], x.at[done]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
