#include "ksp/takeover.hpp"

#include "aij/solves.hpp"
#include "ksp/dense_solve.hpp"
#include "ksp/solve.hpp"
#include "petsc/wrap.hpp"
#include "report/events.hpp"
#include "report/summary.hpp"

namespace sptc::plugin {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the argument of a template
constexpr char solver_name[] = "sptc_own_solver";

/// Null unless the solve that is running, or was the last, is sptc's.
OwnSolver* solver_that_has_solved(KSP ksp) {
  OwnSolver* own = nullptr;
  static_cast<void>(find_kept(object(ksp), solver_name, &own));
  return own != nullptr && own->has_solved ? own : nullptr;
}

template <auto Entry, class... Arguments>
PetscErrorCode ask_spectrum(Function<KSP, Arguments...> displaced, KSP ksp,
                            Arguments... arguments) {
  const OwnSolver* own = solver_that_has_solved(ksp);
  if (own == nullptr || own->spectrum == nullptr) return displaced(ksp, arguments...);
  return (own->spectrum->ops[0].*Entry)(own->spectrum, arguments...);
}

template <auto Entry, class... Arguments>
PetscErrorCode wrap_spectrum(Function<KSP, Arguments...>& entry) {
  return wrap<ask_spectrum<Entry, Arguments...>, 4>(entry);
}

PetscErrorCode get_own_solver(KSP ksp, OwnSolver** own) {
  return get_kept(object(ksp), solver_name, own);
}

PetscErrorCode try_iteration(KSP ksp, StageRun* run) {
  std::string& obstacle = run->how;
  OwnSolver* own = solver_that_has_solved(ksp);
  krylov::Settings settings;
  std::optional<Venue> venue;

  PetscFunctionBegin;
  if (own != nullptr) own->has_solved = false;
  PetscCall(hand_out_solved_column(ksp, &run->by_sptc));
  if (run->by_sptc) {
    run->calls = 0;
    PetscCall(get_own_solver(ksp, &own));
    own->has_solved = true;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(find_venue(ksp, &settings, &venue, &obstacle));
  if (!venue) PetscFunctionReturn(PETSC_SUCCESS);

  // CG gets these two when it is set up.
  _KSPOps& ops = *ksp->ops;
  PetscCall(wrap_spectrum<&_KSPOps::computeeigenvalues>(ops.computeeigenvalues));
  PetscCall(
      wrap_spectrum<&_KSPOps::computeextremesingularvalues>(ops.computeextremesingularvalues));
  PetscCall(get_own_solver(ksp, &own));
  PetscCall(during(Event::krylov, [&] { return own->solve(ksp, *venue, settings, &obstacle); }));
  run->by_sptc = obstacle.empty();
  if (run->by_sptc) run->how = describe_iteration(ksp, *venue);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode build_solution(Function<KSP, Vec, Vec*> displaced, KSP ksp, Vec v, Vec* built) {
  OwnSolver* own = solver_that_has_solved(ksp);
  return own != nullptr ? own->build_solution(ksp, v, built) : displaced(ksp, v, built);
}

/// Some types would copy a work vector of theirs.
PetscErrorCode build_residual(Function<KSP, Vec, Vec, Vec*> displaced, KSP ksp, Vec work, Vec v,
                              Vec* built) {
  return (solver_that_has_solved(ksp) != nullptr ? KSPBuildResidualDefault : displaced)(ksp, work,
                                                                                        v, built);
}

/// CG's x . A x / 2 - x . b
PetscErrorCode find_objective(Function<KSP, PetscReal*> displaced, KSP ksp, PetscReal* objective) {
  HeldVec y;
  PetscScalar product = 0;

  PetscFunctionBegin;
  if (solver_that_has_solved(ksp) == nullptr) PetscFunctionReturn(displaced(ksp, objective));
  PetscCall(VecDuplicate(ksp->vec_rhs, y.out()));
  PetscCall(MatMult(ksp->pc->mat, ksp->vec_sol, y));
  PetscCall(VecAXPBY(y, -1, 0.5, ksp->vec_rhs));
  PetscCall(VecDot(ksp->vec_sol, y, &product));
  *objective = PetscRealPart(product);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_method(Function<KSP> displaced, KSP ksp) {
  constexpr auto drop_solver = drop_kept<solver_name, KSP>;
  _KSPOps& ops = *ksp->ops;

  PetscFunctionBegin;
  PetscCall(displaced(ksp));
  for (const PetscErrorCode status :
       {follow_krylov_settings(ksp), install_dense_solve(ksp),
        wrap<build_solution, 8>(ops.buildsolution), wrap<build_residual, 8>(ops.buildresidual),
        wrap_method<find_objective, KSP, PetscReal*>(ksp, "KSPCGGetObjFcn_C"),
        wrap_or_add<drop_solver, 16>(ops.reset), wrap<drop_solver, 16>(ops.destroy)})
    PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode register_iterations() {
  PetscFunctionBegin;
  PetscCall(watch_solves(try_iteration));
  for (const char* type : served_methods)
    PetscCall((wrap_constructor<create_method, KSP>(KSPList, type)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
