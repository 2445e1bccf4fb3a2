// Builds the cycle, and notices when it must do so again.
#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>

#include <sptc/core/first_line.hpp>

#include "pc/coarse_inverse.hpp"
#include "pc/exceptions.hpp"
#include "pc/fused_cycle.hpp"
#include "petsc/ranks.hpp"
#include "petsc/spaces.hpp"
#include "report/events.hpp"
#include "report/narrowing.hpp"
#include "report/summary.hpp"

namespace sptc::plugin {

PetscErrorCode FusedCycle::fingerprint(Precision precision, Demand demand,
                                       Fingerprint* print) const {
  NullSpacePair spaces;

  PetscFunctionBegin;
  *print = {static_cast<int>(precision), static_cast<int>(demand), object(hierarchy_.owner)->id};
  for (const PetscLevel& level : hierarchy_.levels) {
    print->push_back(static_cast<std::int64_t>(level.obstacle.size()));
    for (KSP solver : {level.down, level.up}) {
      if (solver == nullptr) continue;
      Mat P = nullptr;
      PetscCall(KSPGetOperators(solver, nullptr, &P));
      PetscCall(add_fingerprint(P, print, print));
      print->insert(print->end(), {object(solver)->id, object(solver->pc)->id, solver->max_it,
                                   solver->setupstage, solver->pc->setupcalled,
                                   solver->numbermonitors, solver->guess_zero, solver->pc_side});
    }
    for (Mat A : {level.A, level.up_matrix, level.restriction, level.interpolation}) {
      if (A == nullptr) continue;
      PetscCall(add_fingerprint(A, print, print));
      PetscCall(find_null_spaces(A, &spaces));
      for (MatNullSpace space : spaces) print->push_back(space != nullptr ? object(space)->id : 0);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FusedCycle::smoothers_changed(bool* changed) {
  PetscFunctionBegin;
  for (std::size_t depth = 0; depth < levels_.size(); ++depth) {
    const Level& level = levels_[depth];
    for (const auto& [solver, ours] :
         {std::pair(source(depth).down, &level.down), {source(depth).up, &level.up}}) {
      if (ours == &level.up && level.symmetric) continue;
      std::vector<Step> steps;
      std::string obstacle;
      PetscCall(probe_.find_steps(solver, &steps, &obstacle));
      if (!obstacle.empty() || steps != ours->steps()) *changed = true;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FusedCycle::examine_levels(bool may_narrow) {
  const std::size_t count = hierarchy_.levels.size();
  std::size_t depth = 0;

  PetscFunctionBegin;
  // Below other levels, the coarsest has a solver rather than a smoother.
  for (; obstacle_.empty() && depth < std::max<std::size_t>(count - 1, 1); ++depth) {
    const PetscLevel& from = source(depth);
    if (depth == levels_.size()) levels_.emplace_back();
    Level& level = levels_[depth];
    level.symmetric = from.up == from.down || from.up == nullptr;
    obstacle_ = from.obstacle;
    if (obstacle_.empty())
      PetscCall(level.down.examine(from.down, probe_, arrays_, may_narrow, &obstacle_));
    if (obstacle_.empty() && !level.symmetric)
      PetscCall(level.up.examine(from.up, probe_, arrays_, may_narrow, &obstacle_));
    if (!obstacle_.empty()) break;
  }
  while (levels_.size() > depth) levels_.pop_back();
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Their operators are filled in as they are prepared.
void FusedCycle::list_levels() {
  cycle_.levels.clear();
  for (std::size_t depth = 0; depth < levels_.size(); ++depth) {
    Level& level = levels_[depth];
    multigrid::Level& listed = cycle_.levels.emplace_back();
    listed.rows = source(depth).A->rmap->n;
    listed.pre_smoother = &level.down.smoother();
    listed.post_smoother = &(level.symmetric ? level.down : level.up).smoother();
  }
  cycle_.coarse_solver.reset();
  if (levels_.size() == hierarchy_.levels.size()) return;
  cycle_.coarse_solver =
      multigrid::CoarseSolver{source(levels_.size()).A->rmap->n, nullptr,
                              [this](Schedule part, const void* b,
                                     const multigrid::ScaledVector& guess, double factor, void* x) {
                                if (arrays_.width > 0)
                                  return solve_block_by_petsc(part, b, guess, factor, x);
                                throw_if_failed(solve_by_petsc(arrays_, part, b, guess, factor, x));
                              }};
}

void FusedCycle::reserve_vectors(std::string* failure) {
  try {
    cycle_.reserve(arrays_.kernels());
  } catch (const std::exception& error) {
    *failure = error.what();
  }
}

/// Collective. If any rank has failed, all leave the cycle to PETSc.
PetscErrorCode FusedCycle::give_up_after(const std::string& failure) {
  bool failed = !failure.empty();

  PetscFunctionBegin;
  PetscCall(on_any_rank(hierarchy_.owner, &failed));
  if (!failed) PetscFunctionReturn(PETSC_SUCCESS);
  clear();
  obstacle_ = "the levels could not be copied: " +
              (failure.empty() ? "another rank failed" : detail::first_line(failure));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FusedCycle::prepare_levels(std::string* failure) {
  const multigrid::Storage storage = arrays_.arithmetic.storage;
  const multigrid::Storage transfer = arrays_.arithmetic.transfer_storage();

  PetscFunctionBegin;
  for (std::size_t depth = 0; depth < levels_.size(); ++depth) {
    Level& level = levels_[depth];
    multigrid::Level& listed = cycle_.levels[depth];
    const PetscLevel& from = source(depth);
    PetscCall(level.down.prepare(arrays_));
    if (!level.symmetric) PetscCall(level.up.prepare(arrays_));
    PetscCall(level.A.prepare(from.A, false, arrays_, storage, failure));
    listed.matrix = &level.A;
    if (from.up == nullptr) continue;
    if (from.up_matrix == from.A) {
      level.up_matrix.reset();
      listed.post_matrix = &level.A;
    } else {
      LevelProduct& own = level.up_matrix ? *level.up_matrix : level.up_matrix.emplace();
      PetscCall(own.prepare(from.up_matrix, false, arrays_, storage, failure));
      listed.post_matrix = &own;
    }
    // As in MatRestrict and MatInterpolate, the shape says which way a matrix is meant.
    PetscLayout coarse = source(depth + 1).A->rmap;
    PetscCall(level.restriction.prepare(from.restriction, from.restriction->rmap->N != coarse->N,
                                        arrays_, transfer, failure));
    PetscCall(level.interpolation.prepare(from.interpolation,
                                          from.interpolation->rmap->N != from.A->rmap->N, arrays_,
                                          transfer, failure));
    listed.restriction = &level.restriction;
    listed.interpolation = &level.interpolation;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FusedCycle::prepare_inverse(std::string* failure) {
  PetscLayout fine = source(0).A->rmap;
  Mat inverse = nullptr;

  PetscFunctionBegin;
  if (!cycle_.coarse_solver) PetscFunctionReturn(PETSC_SUCCESS);
  multigrid::CoarseSolver& solver = *cycle_.coarse_solver;
  const PetscLevel& bottom = source(levels_.size());
  if (obstacle_.empty()) obstacle_ = bottom.obstacle;
  if (!obstacle_.empty()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(invert_coarse_solver(bottom.down, static_cast<double>(fine->N) / fine->size, &inverse,
                                 &obstacle_));
  if (inverse == nullptr) PetscFunctionReturn(PETSC_SUCCESS);
  LevelProduct& product = inverse_.emplace();
  PetscCall(
      product.prepare(inverse, false, arrays_, arrays_.arithmetic.inverse_storage(), failure));
  solver.inverse = &product;
  PetscCall(MatDestroy(&inverse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FusedCycle::build(Precision precision, Demand demand) {
  std::string failure;
  const bool was_on_gpu = arrays_.on_gpu;

  PetscFunctionBegin;
  release_blocks();
  widest_block_ = detail::most_columns;
  inverse_.reset();
  PetscCall(place_cycle(hierarchy_, demand, &arrays_.on_gpu, &obstacle_));
  if (arrays_.on_gpu != was_on_gpu) clear();
  PetscCall(examine_levels(is_narrow(precision)));
  if (!is_fused()) {
    clear();
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  // Between levels, narrow vectors save more than single passes over wide ones.
  for (std::size_t depth = 0;
       depth < levels_.size() && (!is_narrow(precision) || hierarchy_.levels.size() == 1);
       ++depth) {
    Level& level = levels_[depth];
    PetscCall(level.down.try_one_pass(source(depth).A, arrays_.on_gpu));
    if (!level.symmetric) PetscCall(level.up.try_one_pass(source(depth).up_matrix, arrays_.on_gpu));
  }
  list_levels();
  arrays_.arithmetic = cycle_.arithmetic(precision, sizeof(PetscScalar));
  reserve_vectors(&failure);
  PetscCall(give_up_after(failure));
  if (!is_fused()) PetscFunctionReturn(PETSC_SUCCESS);
  std::vector<Mat> matrices;
  for (std::size_t depth = 0; depth < levels_.size(); ++depth) {
    const PetscLevel& from = source(depth);
    matrices.insert(matrices.end(), {from.A, from.up_matrix, from.restriction, from.interpolation});
  }
  PetscCall(while_uploading(matrices, arrays_.on_gpu, [&] { return prepare_levels(&failure); }));
  PetscCall(prepare_inverse(&failure));
  PetscCall(give_up_after(failure));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FusedCycle::follow(PC pc, Precision precision, bool forced) {
  const bool falls_due = !is_fused() && cycles_by_petsc_++ == cycles_before_set_up;
  const bool distrusted = std::exchange(distrusted_, false) || falls_due;
  const Demand demand = forced                                    ? Demand::forced
                        : cycles_by_petsc_ > cycles_before_set_up ? Demand::due
                                                                  : Demand::early;
  Fingerprint now;

  PetscFunctionBegin;
  if (!is_fused() && !distrusted) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(hierarchy_.read(pc));
  PetscCall(fingerprint(precision, demand, &now));
  bool changed = now != fingerprint_;
  if (distrusted && !changed) PetscCall(smoothers_changed(&changed));
  PetscCall(on_any_rank(pc, &changed));
  if (!changed) PetscFunctionReturn(PETSC_SUCCESS);
  fingerprint_.clear();
  const bool was_fused = is_fused();
  PetscCall(summarised(
      Stage::set_up,
      [&] { return during(Event::cycle_set_up, [&] { return build(precision, demand); }); },
      [&] {
        return StageRun{Stage::set_up, true,
                        was_fused ? "of the cycle, again" : "of the cycle, from PETSc's levels",
                        is_fused() ? 1 : 0};
      }));
  PetscCall(fingerprint(precision, demand, &fingerprint_));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void FusedCycle::decline(const char* reason) {
  clear();
  hierarchy_ = {};
  obstacle_ = reason;
  distrusted_ = true;
}

void FusedCycle::release_memory() {
  release_blocks();
  for (Level& level : levels_) {
    level.down.smoother().release();
    level.up.smoother().release();
  }
  cycle_.release();
  fingerprint_.clear();
}

void FusedCycle::clear() {
  cycle_ = {};
  levels_.clear();
  inverse_.reset();
  release_memory();
}

}  // namespace sptc::plugin
