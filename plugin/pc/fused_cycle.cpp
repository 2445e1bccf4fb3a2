// Hands PETSc's vectors to the cycle, and describes it; set_up.cpp builds it.
#include "pc/fused_cycle.hpp"

#include <cmath>

#include "pc/exceptions.hpp"
#include "report/events.hpp"

namespace sptc::plugin {

PetscErrorCode FusedCycle::solve_by_petsc(const CycleArrays& arrays, Schedule part, const void* b,
                                          const multigrid::ScaledVector& guess, double factor,
                                          void* x) const {
  const PetscLevel& level = source(levels_.size());

  PetscFunctionBegin;
  PetscCall(arrays.copy({b, 1}, level.b));
  PetscCall(arrays.copy(guess, level.x));
  PetscCall(hierarchy_.cycle_by_petsc(hierarchy_.levels.size() - 1 - levels_.size(), part));
  PetscCall(arrays.update(level.x, factor, {1, nullptr, 0, nullptr, x}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Another kind of cycle needs no set-up, so `follow` does not look for one.
void FusedCycle::follow_schedule() {
  cycle_.schedule = hierarchy_.schedule;
  for (std::size_t depth = 0; depth < levels_.size(); ++depth)
    cycle_.levels[depth].visits = static_cast<int>(source(depth).visits);
}

PetscErrorCode FusedCycle::run(
    Vec b, Vec x, bool reads_x,
    const std::function<void(const multigrid::VectorKernels&, const Arrays&)>& body) {
  const std::int64_t staged = staged_vectors();

  follow_schedule();
  return with_arrays(arrays_.on_gpu, b, reads_x ? x : nullptr, x, [&](const Arrays& arrays) {
    if (staged_vectors() > staged) ++staged_cycles_;
    return during(Event::cycle, [&] {
      return guarded_with_callbacks([&] {
        const multigrid::VectorKernels kernels = arrays_.kernels();
        body(kernels, arrays);
        if (!is_real_gpu(arrays_.on_gpu)) detail::wait_for(kernels.space);
      });
    });
  });
}

PetscErrorCode FusedCycle::apply(Vec b, Vec x) {
  PetscReal norm = 1;

  PetscFunctionBegin;
  // Most Krylov methods have just taken this norm, and PETSc remembers it.
  if (arrays_.arithmetic.is_narrow()) PetscCall(VecNorm(b, NORM_2, &norm));
  // Its squares may have left the range.
  if (!std::isnormal(norm * norm)) PetscCall(VecNorm(b, NORM_INFINITY, &norm));
  PetscCall(run(b, x, false, [&](const multigrid::VectorKernels& kernels, const Arrays& arrays) {
    cycle_.apply(kernels, arrays.x, norm, arrays.y, static_cast<int>(hierarchy_.cycles));
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FusedCycle::iterate(Vec b, Vec x, Vec work, const Iteration& iteration,
                                   PetscInt* done, PCRichardsonConvergedReason* reason) {
  PetscReal norm = 0;
  std::function<bool(const void*)> is_small;
  bool has_converged = false;

  PetscFunctionBegin;
  if (iteration.rtol > 0) {
    if (!iteration.from_zero) PetscCall(MatResidual(source(0).A, b, x, work));
    PetscCall(VecNorm(iteration.from_zero ? b : work, NORM_2, &norm));
  }
  const PetscReal goal = PetscMax(iteration.rtol * norm, iteration.atol);
  if (goal != 0) {
    is_small = [&](const void* residual) {
      throw_if_failed(arrays_.copy({residual, 1}, work));
      throw_if_failed(VecNorm(work, NORM_2, &norm));
      return norm <= goal;
    };
  }
  for (*done = 0; *done < iteration.most && !has_converged; *done += has_converged ? 0 : 1) {
    PetscCall(run(b, x, true, [&](const multigrid::VectorKernels& kernels, const Arrays& arrays) {
      has_converged =
          cycle_.improve(kernels, arrays.x, arrays.y, iteration.from_zero && *done == 0, is_small);
    }));
  }
  *reason = !has_converged          ? PCRICHARDSON_CONVERGED_ITS
            : norm < iteration.atol ? PCRICHARDSON_CONVERGED_ATOL
                                    : PCRICHARDSON_CONVERGED_RTOL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool FusedCycle::has_all_levels(bool (*passes)(PC)) const {
  bool has = inverse_.has_value();
  for (std::size_t depth = 0; depth < levels_.size() && has; ++depth) {
    const Level& level = levels_[depth];
    has = level.A.is_own() && level.restriction.is_own() && level.interpolation.is_own() &&
          (!level.up_matrix || level.up_matrix->is_own()) && !level.down.has_null_space() &&
          !level.upward().has_null_space() && !level.down.one_pass().applies() &&
          !level.upward().one_pass().applies() && passes(source(depth).down->pc) &&
          passes(source(depth).up->pc);
  }
  return has;
}

std::string FusedCycle::outline() const {
  if (!is_fused()) return obstacle_;
  const std::size_t fused = levels_.size() + (inverse_ ? 1 : 0);
  return std::to_string(fused) + " of " + std::to_string(hierarchy_.levels.size()) +
         " levels, on " + (arrays_.on_gpu ? "the GPU" : "the host") + ", with " +
         arrays_.arithmetic.describe() +
         (obstacle_.empty() ? "" : "; the next is PETSc's, since " + obstacle_);
}

std::vector<std::string> FusedCycle::describe() const {
  std::vector<std::string> lines;
  const auto number = [&](std::size_t depth) {
    return "level " + std::to_string(hierarchy_.levels.size() - 1 - depth);
  };
  if (is_fused()) {
    lines.push_back(std::string("the cycle is fused, on ") +
                    (arrays_.on_gpu ? "the GPU" : "the host") + ", with " +
                    arrays_.arithmetic.describe());
  }
  for (std::size_t depth = 0; depth < levels_.size(); ++depth) {
    const Level& level = levels_[depth];
    std::string line = "  " + number(depth) + ": " + std::to_string(level.down.steps().size());
    if (source(depth).up != nullptr) line += " + " + std::to_string(level.upward().steps().size());
    const OnePass& pass = level.down.one_pass();
    line += " steps" + (pass.applies() ? pass.describe() : " by " + level.A.describe());
    if (source(depth).up != nullptr)
      line += ", restriction by " + level.restriction.describe() + ", interpolation by " +
              level.interpolation.describe();
    lines.push_back(line + (level.down.has_null_space() ? ", less a null space" : ""));
  }
  if (inverse_) {
    lines.push_back("  level 0: the inverse, by " + inverse_->describe());
  } else if (!obstacle_.empty()) {
    lines.push_back(
        (is_fused() ? "  from " + number(levels_.size()) + " down, the cycle" : "the cycle") +
        " is left to PETSc, since " + obstacle_);
  }
  if (blocks_.width > 0)
    lines.push_back("it takes blocks of up to " + std::to_string(blocks_.width) +
                    " columns, on the finest level by " + levels_[0].A.describe_blocks());
  if (staged_cycles_ > 0)
    lines.push_back(
        "warning: " + std::to_string(staged_cycles_) +
        " cycles copied their vectors to the GPU and back; a vector stays there unless it "
        "has ghosts or its array is the program's");
  return lines;
}

}  // namespace sptc::plugin
