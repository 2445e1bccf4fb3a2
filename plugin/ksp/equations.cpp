#include "ksp/equations.hpp"

#include <petsc/private/kspimpl.h>
#include <petsc/private/vecimpl.h>

#include <sptc/multigrid/diagonal.hpp>

#include "aij/aijsptc.hpp"
#include "aij/block_product.hpp"
#include "aij/resident.hpp"
#include "pc/exceptions.hpp"
#include "petsc/ranks.hpp"
#include "report/summary.hpp"
#include "stencil/matrix.hpp"
#include "vec/algebra.hpp"

namespace sptc::plugin {
namespace {

/// Whether nothing but sptc's kernels and PETSc's bookkeeping can run inside it.
bool is_self_contained(PC pc) {
  const std::string_view type = type_name_or(pc, "");
  Takeover* own = nullptr;
  PetscInt count = 0;
  KSP* solvers = nullptr;
  std::string effects;
  throw_if_failed(find_takeover(pc, &own));
  if (own != nullptr && (is_narrow(own->narrowing.asked) || own->polynomial.degree > 1))
    return false;
  if (is_multigrid(pc)) return own != nullptr && own->cycle.has_all_levels(is_self_contained);
  if (type != PCBJACOBI)
    return is_diagonal(pc) || type == PCSOR || type == PCILU || type == PCICC ||
           type == PCPBJACOBI || type == PCVPBJACOBI;
  throw_if_failed(PCBJacobiGetSubKSP(pc, &count, nullptr, &solvers));
  return std::all_of(solvers, solvers + count, [&](KSP solver) {
    throw_if_failed(find_side_effects(solver, &effects));
    return effects.empty() && std::string_view(object(solver)->type_name) == KSPPREONLY &&
           is_self_contained(solver->pc);
  });
}

/// Collective. Whether a multiple of a vector gives that multiple of its result, and nothing that
/// tests or watches the levels can tell the two apart.
PetscErrorCode ignores_scale(PC pc, bool* does) {
  Hierarchy hierarchy;

  PetscFunctionBegin;
  if (!is_multigrid(pc)) PetscFunctionReturn(is_linear(pc, does));
  PetscCall(hierarchy.read(pc));
  *does = true;
  for (const PetscLevel& level : hierarchy.levels) {
    for (KSP solver : {level.down, level.up != level.down ? level.up : nullptr}) {
      bool linear = false;
      std::string effects;
      if (solver == nullptr) continue;
      PetscCall(is_linear(solver->pc, &linear));
      PetscCall(find_side_effects(solver, &effects));
      *does = *does && linear && effects.empty() && solver->normtype == KSP_NORM_NONE;
    }
  }
  PetscCall(on_all_ranks(pc, does));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode Equations::find_diagonal(bool* is_constant, double* constant) const {
  multigrid::Interval range;
  PetscScalar sum = 0;
  const auto apply = [&] {
    HeldVec ones;

    PetscFunctionBegin;
    PetscCall(MatCreateVecs(A_, vectors_.inverse_diagonal.out(), ones.out()));
    PetscCall(with_new_vectors_on_gpu(on_gpu_, [&] { return VecSet(ones, 1); }));
    PetscCall(PCApply(pc_, ones, vectors_.inverse_diagonal));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  };

  PetscFunctionBegin;
  PetscCall(summarised(Stage::preconditioner, apply, [] {
    return StageRun{Stage::preconditioner, true, "its diagonal, within the iteration's passes"};
  }));
  PetscCall(VecSum(vectors_.inverse_diagonal, &sum));
  PetscCall(CycleArrays{on_gpu_}.read(vectors_.inverse_diagonal, [&](const PetscScalar* array) {
    range = multigrid::extremes_of(space_of(on_gpu_),
                                   detail::ValueArray(reinterpret_cast<const KernelScalar*>(array)),
                                   rows, false);
  }));
  *is_constant = range.least == range.greatest && !PetscIsInfOrNanScalar(sum);
  *constant = range.least;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Equations::open(bool is_watched, const std::function<PetscErrorCode()>& body) {
  PetscBool is_logged = PETSC_FALSE;
  bool is_constant = true;
  double constant = 1;

  PetscFunctionBegin;
  PetscCall(PetscLogIsActive(&is_logged));
  if (is_left_) PetscCall(MatGetNullSpace(A_, &null_space_));
  PetscCall(ignores_scale(pc_, &is_homogeneous));
  rows = A_->rmap->n;
  is_distributed = A_->rmap->size > 1;
  PetscCall(on_any_rank(pc_, &is_watched));
  if (is_distributed && !is_watched) PetscCall(find_takeover(pc_, &unwatched_));
  // Replayed launches would be missing from the counts.
  may_replay =
      is_logged == PETSC_FALSE && !summary_is_wanted() && (has_our_type(A_) || is_resident(A_));
  if (!is_plain_diagonal(pc_) || null_space_ != nullptr) PetscFunctionReturn(body());
  PetscCall(find_diagonal(&is_constant, &constant));
  diagonal = {nullptr, constant};
  if (is_constant) PetscFunctionReturn(body());
  PetscCall(with_array(on_gpu_, vectors_.inverse_diagonal, Access::read, [&](PetscScalar* entries) {
    diagonal->entries = reinterpret_cast<const double*>(entries);
    return body();
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Equations::lend(const detail::Space& space, const double* from, double* to,
                               const std::function<PetscErrorCode(Vec, Vec)>& body) const {
  const std::array<Vec, 2> vectors{vectors_.from, vectors_.to};
  std::array arrays{reinterpret_cast<PetscScalar*>(const_cast<double*>(from)),
                    reinterpret_cast<PetscScalar*>(to)};
  std::array<VecCache*, 2> caches{};
  const auto call = [&] { return body(vectors[0], vectors[1]); };

  PetscFunctionBegin;
  if (!on_gpu_) PetscCall(guarded([&] { detail::wait_for(space); }));
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    PetscCall(on_gpu_ ? find_cache(vectors[i], &caches[i]) : VecPlaceArray(vectors[i], arrays[i]));
    if (on_gpu_) caches[i]->borrow(arrays[i]);
    PetscCall(PetscObjectStateIncrease(object(vectors[i])));
  }
  const PetscErrorCode status = on_gpu_ ? with_gpu_space(space, call) : call();
  if (on_gpu_ && status == PETSC_SUCCESS) PetscCall(caches[1]->to_gpu(Access::read, &arrays[1]));
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    if (on_gpu_) caches[i]->borrow(nullptr);
    if (!on_gpu_) PetscCall(VecResetArray(vectors[i]));
  }
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

std::int64_t Equations::multiply(const detail::Space& space, const double* x, double* y,
                                 double* parts) {
  DotRequest request{A_, parts};
  throw_if_failed(lend(space, x, y, [&](Vec from, Vec to) {
    return with_value(dot_request, parts != nullptr ? &request : nullptr,
                      [&] { return MatMult(A_, from, to); });
  }));
  return request.count;
}

void Equations::precondition(const detail::Space& space, const double* r, double* z) {
  throw_if_failed(lend(space, r, z, [&](Vec from, Vec to) {
    const auto apply = [&] { return PCApply(pc_, from, to); };
    const PetscErrorCode status =
        unwatched_ == nullptr
            ? apply()
            : with_value(unwatched_->is_unchanged, std::exchange(has_preconditioned_, true), apply);
    return status != PETSC_SUCCESS || null_space_ == nullptr ? status
                                                             : MatNullSpaceRemove(null_space_, to);
  }));
}

void Equations::sum_over_ranks(double* sums, int count) {
  if (MPI_Allreduce(MPI_IN_PLACE, sums, count, MPI_DOUBLE, MPI_SUM, PetscObjectComm(object(A_))) !=
      0)
    throw std::runtime_error("sptc: a reduction between ranks failed");
}

bool Equations::only_launches() {
  const bool has_waited = std::exchange(waits_, waits_for_gpu()) != waits_for_gpu();
  return on_gpu_ && !has_waited && !is_distributed && null_space_ == nullptr &&
         is_self_contained(pc_);
}

}  // namespace sptc::plugin
