// The stand-in for mg and gamg is an mg on the stand-ins of their levels. The coarsest is solved by
// the program's own solver, on all ranks.
#include "pc/stand_in.hpp"
#include "pc/takeover.hpp"
#include "team/vectors.hpp"

namespace sptc::plugin {
namespace {

struct SmootherModel {
  KSP original = nullptr;
  PC pc = nullptr;
  StationaryPolynomial polynomial;
};

/// The stand-ins are null except on the leaders.
struct LevelModel {
  Mat A = nullptr;
  Mat restriction = nullptr;
  Mat interpolation = nullptr;
  PetscInt visits = 1;
  /// The second only if it is another.
  std::vector<SmootherModel> smoothers;
};

PetscErrorCode read_smoother(const Team& team, SmootherProbe& probe, SmootherModel& model,
                             std::string* obstacle) {
  PetscFunctionBegin;
  PetscCall(KSPSetUp(model.original));
  // Under a reused cycle, PETSc leaves this to the smoother's first application.
  PetscCall(PCSetUp(model.original->pc));
  PetscCall(KSPSetUpOnBlocks(model.original));
  PetscCall(find_obstacle(model.original, obstacle));
  if (obstacle->empty() && (model.original->pc_side != PC_LEFT || model.original->max_it < 1))
    *obstacle = "its smoother takes no steps, or is preconditioned on the right";
  if (obstacle->empty())
    PetscCall(probe.find_polynomial(model.original, &model.polynomial, obstacle));
  if (obstacle->empty()) PetscCall(get_stand_in(team, model.original->pc, &model.pc, obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_levels(const Team& team, const Hierarchy& hierarchy,
                           std::vector<LevelModel>* levels, std::string* obstacle) {
  SmootherProbe probe;

  PetscFunctionBegin;
  for (const PetscLevel& from : hierarchy.levels) {
    if (obstacle->empty()) *obstacle = from.obstacle;
  }
  for (const PetscLevel& from : hierarchy.levels) {
    LevelModel& level = levels->emplace_back();
    level.visits = from.visits;
    for (const auto& [matrix, stand_in] : {std::pair(from.A, &level.A),
                                           {from.restriction, &level.restriction},
                                           {from.interpolation, &level.interpolation}}) {
      if (matrix != nullptr && obstacle->empty())
        PetscCall(get_stand_in(team, matrix, Extent::all, stand_in, obstacle));
    }
    if (from.up != nullptr) level.smoothers.push_back({from.down, nullptr, {}});
    if (from.up != nullptr && from.up != from.down)
      level.smoothers.push_back({from.up, nullptr, {}});
    for (SmootherModel& smoother : level.smoothers) {
      if (obstacle->empty()) PetscCall(read_smoother(team, probe, smoother, obstacle));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

std::vector<double> shape_of(const std::vector<LevelModel>& levels) {
  std::vector<double> shape;
  const auto add = [&](auto held) {
    shape.push_back(held != nullptr ? static_cast<double>(object(held)->id) : 0);
  };
  for (const LevelModel& level : levels) {
    for (Mat A : {level.A, level.restriction, level.interpolation}) add(A);
    for (const SmootherModel& smoother : level.smoothers) add(smoother.pc);
  }
  return shape;
}

PetscErrorCode solve_on_all_ranks(PC shell, Vec b, Vec x) {
  PcStandIn* kept = nullptr;

  PetscFunctionBegin;
  PetscCall(PCShellGetContext(shell, &kept));
  kept->coarse_vectors = {b, x};
  PetscCall((*kept->coarse_solve)());
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// preonly, without its reduction to find failures. The program's solver has made one already.
PetscErrorCode apply_once(KSP solver) {
  solver->its = 1;
  solver->reason = KSP_CONVERGED_ITS;
  return PCApply(solver->pc, solver->vec_rhs, solver->vec_sol);
}

PetscErrorCode solve_coarsest_level(const Team& team, PC pc, const PcStandIn& kept) {
  Hierarchy hierarchy;

  PetscFunctionBegin;
  PetscCall(hierarchy.read(pc));
  PetscCall(scatter_vector(team, kept.coarse_vectors[0], hierarchy.levels[0].b));
  PetscCall(VecZeroEntries(hierarchy.levels[0].x));
  PetscCall(hierarchy.cycle_by_petsc(0));
  PetscCall(gather_vector(team, hierarchy.levels[0].x, kept.coarse_vectors[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_levels(const Team& team, const std::vector<LevelModel>& levels,
                             PcStandIn& kept) {
  KSP solver = nullptr;

  PetscFunctionBegin;
  PetscCall(create_stand_in(team, levels.back().A, levels.back().A, kept));
  PetscCall(PCSetType(kept.pc, PCMG));
  PetscCall(PCMGSetLevels(kept.pc, static_cast<PetscInt>(levels.size()), nullptr));
  // Its smoothers are set up when the program's are. A set-up of its own would renew the finest.
  PetscCall(PCSetReusePreconditioner(kept.pc, PETSC_TRUE));
  PetscCall(PCMGGetCoarseSolve(kept.pc, &solver));
  PetscCall(KSPSetOperators(solver, levels[0].A, levels[0].A));
  solver->ops->solve = apply_once;
  PetscCall(PCSetType(solver->pc, PCSHELL));
  PetscCall(PCShellSetContext(solver->pc, &kept));
  PetscCall(PCShellSetApply(solver->pc, solve_on_all_ranks));
  for (PetscInt l = 1; l < static_cast<PetscInt>(levels.size()); ++l) {
    PetscCall(PCMGSetRestriction(kept.pc, l, levels[l].restriction));
    PetscCall(PCMGSetInterpolation(kept.pc, l, levels[l].interpolation));
    if (levels[l].smoothers.size() > 1) PetscCall(PCMGGetSmootherUp(kept.pc, l, &solver));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode give_smoother(const SmootherModel& model, KSP solver) {
  const auto [weight, spread] = model.polynomial;

  PetscFunctionBegin;
  PetscCall(KSPSetPC(solver, model.pc));
  PetscCall(KSPSetType(solver, spread != 0 ? KSPCHEBYSHEV : KSPRICHARDSON));
  PetscCall(spread != 0 ? KSPChebyshevSetEigenvalues(solver, (1 + std::sqrt(spread)) / weight,
                                                     (1 - std::sqrt(spread)) / weight)
                        : KSPRichardsonSetScale(solver, weight));
  PetscCall(KSPSetNormType(solver, KSP_NORM_NONE));
  solver->max_it = model.original->max_it;
  solver->guess_zero = model.original->guess_zero;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode give_settings(const Hierarchy& hierarchy, const std::vector<LevelModel>& levels,
                             PC pc) {
  Takeover* own = nullptr;
  KSP solver = nullptr;

  PetscFunctionBegin;
  PetscCall(PCMGSetType(pc, hierarchy.schedule == Schedule::full      ? PC_MG_FULL
                            : hierarchy.schedule == Schedule::kaskade ? PC_MG_KASKADE
                                                                      : PC_MG_MULTIPLICATIVE));
  PetscCall(PCMGMultiplicativeSetCycles(pc, hierarchy.cycles));
  for (PetscInt l = 1; l < static_cast<PetscInt>(levels.size()); ++l) {
    PetscCall(PCMGSetCycleTypeOnLevel(pc, l, static_cast<PCMGCycleType>(levels[l].visits)));
    for (std::size_t s = 0; s < levels[l].smoothers.size(); ++s) {
      PetscCall((s == 0 ? PCMGGetSmoother : PCMGGetSmootherUp)(pc, l, &solver));
      PetscCall(give_smoother(levels[l].smoothers[s], solver));
    }
  }
  PetscCall(get_takeover(pc, &own));
  own->cycle.distrust();
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode follow_cycle_by_stand_in(const Team& team, PC pc, PcStandIn& kept) {
  Hierarchy hierarchy;
  std::vector<LevelModel> levels;

  PetscFunctionBegin;
  kept.obstacle.clear();
  PetscCall(hierarchy.read(pc));
  PetscCall(read_levels(team, hierarchy, &levels, &kept.obstacle));
  if (!kept.obstacle.empty()) {
    kept.clear();
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (!kept.coarse_solve)
    kept.coarse_solve.emplace(team, [team, pc, &kept](const auto& /*none*/) {
      return solve_coarsest_level(team, pc, kept);
    });
  PetscCall(team.lead([&] {
    PetscFunctionBegin;
    if (shape_of(levels) != kept.shape) PetscCall(create_levels(team, levels, kept));
    kept.shape = shape_of(levels);
    PetscCall(give_settings(hierarchy, levels, kept.pc));
    PetscCall(PCSetUp(kept.pc));
    // That has given every smoother a guess.
    PetscCall(give_settings(hierarchy, levels, kept.pc));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
