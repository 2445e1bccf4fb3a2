#include "pc/takeover.hpp"

#include "aij/aijsptc.hpp"
#include "aij/solves.hpp"
#include "aij/sweeps/rows.hpp"
#include "pc/dense_application.hpp"
#include "pc/stand_in.hpp"
#include "petsc/solver_options.hpp"
#include "petsc/wrap.hpp"
#include "report/summary.hpp"
#include "stencil/matrix.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* takeover_name = "sptc_takeover";

bool has_our_operator(PC pc) { return has_our_type(pc->pmat) || has_our_type(pc->mat); }

/// Null if the cycle is to be tried.
const char* why_no_cycle(PC pc, const Takeover& own) {
  if (!own.fuses) return "-pc_sptc_fuse is false";
  if (own.is_asked_for()) return nullptr;
  if (!has_our_operator(pc)) return "its matrix is neither aijsptc nor stencilsptc";
  return solvers_option() == SolversOption::never ? "-sptc_solvers is never" : nullptr;
}

/// Whether its factorisation and its sweeps have lines of their own in the summary.
bool is_made_of_sweeps(PC pc) {
  const std::string_view type = object(pc)->type_name;
  return has_rows_for_sweeps(pc->pmat) &&
         (type == PCSOR || type == PCILU || type == PCICC || type == PCBJACOBI);
}

bool has_cycle(PC pc, const Takeover& own) { return is_multigrid(pc) || own.polynomial.degree > 1; }

/// Collective. Afterwards the cycle says whether it is fused.
PetscErrorCode follow_cycle(PC pc, Takeover& own) {
  PetscFunctionBegin;
  if (own.polynomial.degree > 1) PetscCall(own.polynomial.set_up(pc));
  if (const char* reason = why_no_cycle(pc, own)) {
    own.cycle.decline(reason);
  } else {
    PetscCall(own.cycle.follow(own.polynomial.degree > 1 ? own.polynomial.pc() : pc,
                               own.narrowing.precision,
                               own.is_asked_for() || solvers_option() == SolversOption::always));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Calls `fused()` or else `by_petsc()`, and gives the summary its line.
template <class Fused, class ByPetsc>
PetscErrorCode run_cycle(PC pc, Takeover& own, const Fused& fused, const ByPetsc& by_petsc) {
  const auto is_fused = [&] { return own.cycle.is_fused() && !own.narrowing.is_suspended; };
  const auto run = [&] {
    PetscFunctionBegin;
    if (!own.narrowing.is_suspended && !(own.is_unchanged && is_fused()))
      PetscCall(follow_cycle(pc, own));
    PetscCall(summarised(
        Stage::cycle, [&] { return is_fused() ? fused() : by_petsc(); },
        [&] {
          return StageRun{Stage::cycle, is_fused(),
                          own.narrowing.is_suspended ? "it checks the result of a narrow solve"
                                                     : own.cycle.outline(),
                          1, pc->pmat->rmap->N};
        }));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  };
  return has_our_operator(pc) ? as_one_solve(run) : run();
}

/// Says whether it was done.
PetscErrorCode hand_cycle_over(PC pc, Takeover& own, Vec b, Vec x, bool* is_done) {
  std::optional<Team> team;
  std::string obstacle;
  PC stand_in = nullptr;

  PetscFunctionBegin;
  PetscCall(find_team_for(pc->pmat, own.is_asked_for() || solvers_option() == SolversOption::always,
                          &team, &obstacle));
  if (obstacle.empty()) PetscCall(get_stand_in(*team, pc, &stand_in, &obstacle));
  *is_done = obstacle.empty();
  own.cycle.decline(obstacle.c_str());
  if (*is_done) PetscCall(apply_stand_in(*team, pc, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode apply(Function<PC, Vec, Vec> displaced, PC pc, Vec b, Vec x) {
  Takeover* own = nullptr;

  PetscFunctionBegin;
  PetscCall(get_takeover(pc, &own));
  const SolverScope solver(pc);
  const NarrowScope scope(own->narrowing.in_force());
  own->narrowing.look_for_a_stall();
  const auto by_petsc = [&] {
    return own->polynomial.degree > 1 ? own->polynomial.apply(pc, false, b, x)
                                      : displaced(pc, b, x);
  };
  if (is_multigrid(pc) && own->fuses && solvers_option() != SolversOption::never &&
      needs_stand_in(pc->pmat, own->is_asked_for())) {
    bool is_done = false;
    PetscCall(as_one_solve([&] { return hand_cycle_over(pc, *own, b, x, &is_done); }));
    if (is_done) PetscFunctionReturn(PETSC_SUCCESS);
    PetscFunctionReturn(summarised(Stage::cycle, by_petsc, [&] {
      return StageRun{Stage::cycle, false, own->cycle.outline()};
    }));
  }
  if (has_cycle(pc, *own))
    PetscFunctionReturn(run_cycle(
        pc, *own, [&] { return own->cycle.apply(b, x); }, by_petsc));
  PetscCall(summarised(Stage::preconditioner, by_petsc, [&] {
    return StageRun{Stage::preconditioner, false,
                    std::string("sptc has no ") + object(pc)->type_name + " of its own",
                    is_made_of_sweeps(pc) ? 0 : 1, pc->pmat->rmap->N};
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode apply_transposed(Function<PC, Vec, Vec> displaced, PC pc, Vec b, Vec x) {
  Takeover* own = nullptr;

  PetscFunctionBegin;
  PetscCall(get_takeover(pc, &own));
  const NarrowScope scope(own->narrowing.in_force());
  PetscCall(own->polynomial.degree > 1 ? own->polynomial.apply(pc, true, b, x)
                                       : displaced(pc, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode apply_narrowly(Function<PC, Vec, Vec> displaced, PC pc, Vec b, Vec x) {
  Takeover* own = nullptr;

  PetscFunctionBegin;
  PetscCall(get_takeover(pc, &own));
  const NarrowScope scope(own->narrowing.in_force());
  PetscCall(displaced(pc, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode iterate_cycles(decltype(_PCOps::applyrichardson) displaced, PC pc, Vec b, Vec x,
                              Vec work, PetscReal rtol, PetscReal atol, PetscReal dtol,
                              PetscInt most, PetscBool from_zero, PetscInt* done,
                              PCRichardsonConvergedReason* reason) {
  Takeover* own = nullptr;

  PetscFunctionBegin;
  PetscCall(get_takeover(pc, &own));
  // Without any cycle, PETSc still prepares its smoothers for a guess.
  PetscCall(displaced(pc, b, x, work, 0, atol, dtol, 0, from_zero, done, reason));
  PetscCall(run_cycle(
      pc, *own,
      [&] {
        return own->cycle.iterate(b, x, work, {rtol, atol, most, from_zero == PETSC_TRUE}, done,
                                  reason);
      },
      [&] { return displaced(pc, b, x, work, rtol, atol, dtol, most, from_zero, done, reason); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// A finite-difference operator would be ruined if products inside its function were rounded.
PetscErrorCode widen_for_differences(PC pc, Narrowing& narrowing) {
  PetscBool differences = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare(object(pc->mat), MATMFFD, &differences));
  if (differences == PETSC_TRUE && pc->useAmat == PETSC_TRUE && is_narrow(narrowing.precision)) {
    narrowing.precision = Precision::native;
    narrowing.widenings.emplace_back(
        "nothing is rounded, since it applies a finite-difference operator; see -pc_use_amat");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode set_up(Function<PC> displaced, PC pc) {
  Takeover* own = nullptr;

  PetscFunctionBegin;
  PetscCall(get_takeover(pc, &own));
  const SolverScope solver(pc);
  PetscCall(own->polynomial.require_jacobi(pc));
  for (Mat A : {pc->pmat, pc->mat}) {
    if (own->is_asked_for()) PetscCall(adopt_with_own_options(A, Past::unknown));
  }
  PetscCall(widen_for_differences(pc, own->narrowing));
  const bool is_gamg = std::string_view(object(pc)->type_name) == PCGAMG;
  const auto by_petsc = [&] { return displaced(pc); };
  if (!is_gamg)
    own->hierarchy = {false, std::string("sptc has no set-up for ") + object(pc)->type_name};
  PetscCall(summarised(
      Stage::set_up,
      [&] {
        return is_gamg ? set_up_gamg(pc, own->is_asked_for(), by_petsc, &own->hierarchy)
                       : by_petsc();
      },
      [&] {
        return StageRun{Stage::set_up, own->hierarchy.by_sptc, own->hierarchy.how,
                        is_made_of_sweeps(pc) || is_diagonal(pc) ? 0 : 1, pc->pmat->rmap->N};
      }));
  own->cycle.distrust();
  own->narrowing.accepted_excess = 1;
  // Some types choose their functions only now.
  PetscCall(install_takeover(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode begin_solve(Function<PC, KSP, Vec, Vec> displaced, PC pc, KSP ksp, Vec b, Vec x) {
  Takeover* own = nullptr;

  PetscFunctionBegin;
  PetscCall(displaced(pc, ksp, b, x));
  PetscCall(get_takeover(pc, &own));
  // PCMGSetType may have changed a function.
  PetscCall(install_takeover(pc));
  own->cycle.distrust();
  if (own->is_asked_for() || has_our_operator(pc)) PetscCall(watch_solves_of(ksp));
  if (is_narrow(own->narrowing.precision))
    PetscCall(guard_next_solve(ksp, own->narrowing, patience_with(is_multigrid(pc))));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reset(Function<PC> displaced, PC pc) {
  Takeover* own = nullptr;

  PetscFunctionBegin;
  PetscCall(get_takeover(pc, &own));
  own->cycle.decline("");
  PetscCall(own->polynomial.reset());
  PetscCall(displaced(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode view_pc(Function<PC, PetscViewer> displaced, PC pc, PetscViewer viewer) {
  Takeover* own = nullptr;
  PetscBool text = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(get_takeover(pc, &own));
  PetscCall(PetscObjectTypeCompare(object(viewer), PETSCVIEWERASCII, &text));
  if (text == PETSC_TRUE && (own->is_asked_for() || (is_multigrid(pc) && has_our_operator(pc)))) {
    PetscCall(PetscViewerASCIIPrintf(viewer, "  sptc, in this preconditioner, at precision %s:\n",
                                     name(own->narrowing.precision)));
    std::vector<std::string> lines = own->narrowing.widenings;
    if (pc->setupcalled && std::string_view(object(pc)->type_name) == PCGAMG)
      lines.push_back(
          (own->hierarchy.by_sptc ? "it built " : "the set-up is left to PETSc, since ") +
          own->hierarchy.how);
    for (const std::string& line : own->cycle.describe()) lines.push_back(line);
    const std::string of_stand_in = describe_stand_in(pc);
    if (!of_stand_in.empty()) lines.push_back(of_stand_in);
    if (pc->setupcalled && !has_our_operator(pc) && of_stand_in.empty())
      lines.push_back(std::string("sptc has no kernels for the type ") +
                      object(pc->pmat)->type_name);
    for (const std::string& line : lines)
      PetscCall(PetscViewerASCIIPrintf(viewer, "    %s\n", line.c_str()));
  }
  if (is_multigrid(pc)) PetscCall(bring_levels_to_host(pc));
  PetscCall(displaced(pc, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

bool is_multigrid(PC pc) {
  const std::string_view type = type_name_or(pc, "");
  return type == PCMG || type == PCGAMG;
}

bool is_plain_diagonal(PC pc) {
  Takeover* own = nullptr;
  return is_diagonal(pc) && find_takeover(pc, &own) == PETSC_SUCCESS &&
         (own == nullptr || own->polynomial.degree == 1);
}

PetscErrorCode is_own_preconditioner(PC pc, bool* is) {
  PetscFunctionBegin;
  PetscCall(is_linear(pc, is));
  *is = is_multigrid(pc) || (*is && std::string_view(object(pc)->type_name) != PCLU);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode cycle_on_columns(PC pc, bool on_gpu, const ColumnList& b, const ColumnList& x,
                                bool* is_done) {
  Takeover* own = nullptr;

  PetscFunctionBegin;
  *is_done = false;
  PetscCall(find_takeover(pc, &own));
  if (own == nullptr || !has_cycle(pc, *own) || own->narrowing.is_suspended)
    PetscFunctionReturn(PETSC_SUCCESS);
  const SolverScope solver(pc);
  const NarrowScope scope(own->narrowing.in_force());
  PetscCall(follow_cycle(pc, *own));
  PetscCall(summarised(
      Stage::cycle, [&] { return own->cycle.apply_to_columns(on_gpu, b, x, is_done); },
      [&] {
        return StageRun{Stage::cycle, true, own->cycle.outline(), *is_done ? b.count : 0,
                        pc->pmat->rmap->N};
      }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_takeover(PC pc, Takeover** found) {
  return find_kept(object(pc), takeover_name, found);
}

PetscErrorCode get_takeover(PC pc, Takeover** found) {
  return get_kept(object(pc), takeover_name, found);
}

PetscErrorCode install_takeover(PC pc) {
  _PCOps& ops = *pc->ops;
  Takeover* own = nullptr;

  PetscFunctionBegin;
  PetscCall(get_takeover(pc, &own));
  // Without these, PETSc makes do with `apply`. The first two would compute the Krylov method's own
  // products at the narrow precision, and the others know nothing of the polynomial.
  if (is_narrow(own->narrowing.asked) || own->polynomial.degree > 1) {
    ops.applyrichardson = nullptr;
    ops.applyBA = nullptr;
    ops.applyBAtranspose = nullptr;
  }
  if (own->polynomial.degree > 1) {
    ops.applysymmetricleft = ops.applysymmetricright = nullptr;
    ops.matapply = nullptr;
  }
  if (is_multigrid(pc)) PetscCall((wrap<iterate_cycles, 2>(ops.applyrichardson)));
  for (const PetscErrorCode status :
       {wrap<apply, most_types>(ops.apply), wrap_or_add<set_up, most_types>(ops.setup),
        wrap_or_add<begin_solve, 16>(ops.presolve), wrap_or_add<reset, most_types>(ops.reset),
        wrap_or_add<view_pc, most_types>(ops.view)})
    PetscCall(status);
  if (!own->is_asked_for()) PetscFunctionReturn(PETSC_SUCCESS);
  for (const PetscErrorCode status :
       {wrap<apply_transposed>(ops.applytranspose), install_dense_application(pc),
        wrap<apply_narrowly>(ops.applysymmetricleft),
        wrap<apply_narrowly>(ops.applysymmetricright)})
    PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
