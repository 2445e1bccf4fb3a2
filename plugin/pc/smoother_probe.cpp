#include "pc/smoother_probe.hpp"

#include <petsc/private/kspimpl.h>

#include <utility>

#include "petsc/options.hpp"
#include "petsc/ranks.hpp"

namespace sptc::plugin {
namespace {

/// The probe's work grows with the square of this.
constexpr int most_steps = 64;

PetscErrorCode are_blocks_linear(PC pc, bool* are) {
  PetscInt count = 0;
  KSP* solvers = nullptr;

  PetscFunctionBegin;
  *are = true;
  if (pc->setupcalled) {
    PetscCall(std::string_view(object(pc)->type_name) == PCASM
                  ? PCASMGetSubKSP(pc, &count, nullptr, &solvers)
                  : PCBJacobiGetSubKSP(pc, &count, nullptr, &solvers));
  }
  for (PetscInt i = 0; i < count && *are; ++i) {
    const std::string_view inner = type_name_or(solvers[i]->pc, "");
    *are = std::string_view(type_name_or(solvers[i], "")) == KSPPREONLY && inner != PCBJACOBI &&
           inner != PCASM;
    if (*are) PetscCall(is_linear(solvers[i]->pc, are));
  }
  PetscCall(on_all_ranks(pc, are));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode is_linear(PC pc, bool* is) {
  const std::string_view type = type_name_or(pc, "");
  std::optional<std::string> shift;
  MatSORType sweeps = SOR_FORWARD_SWEEP;

  PetscFunctionBegin;
  *is = is_diagonal(pc) || type == PCILU || type == PCICC || type == PCLU || type == PCPBJACOBI ||
        type == PCVPBJACOBI;
  if (type == PCBJACOBI || type == PCASM) PetscCall(are_blocks_linear(pc, is));
  if (type != PCSOR) PetscFunctionReturn(PETSC_SUCCESS);
  // With a shift, Richardson's iteration by MatSOR has another fixed point.
  PetscCall(find_option(object(pc), "-pc_sor_diagonal_shift", &shift));
  PetscCall(PCSORGetSymmetric(pc, &sweeps));
  *is = !shift && sweeps < SOR_ZERO_INITIAL_GUESS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool is_diagonal(PC pc) {
  const std::string_view type = type_name_or(pc, "");
  return type == PCJACOBI || type == PCNONE;
}

PetscErrorCode find_obstacle(KSP smoother, std::string* obstacle) {
  PetscBool polynomial = PETSC_FALSE;
  bool linear = false;

  PetscFunctionBegin;
  PetscCall(
      PetscObjectTypeCompareAny(object(smoother), &polynomial, KSPCHEBYSHEV, KSPRICHARDSON, ""));
  PetscCall(is_linear(smoother->pc, &linear));
  if (polynomial == PETSC_FALSE || !linear) {
    *obstacle = std::string("its smoother is ") + type_name_or(smoother, "the default") + " with " +
                type_name_or(smoother->pc, "the default") +
                "; jacobi, sor, ilu or icc under chebyshev or richardson would be fused";
  } else if (smoother->normtype != KSP_NORM_NONE || smoother->converged != KSPConvergedSkip) {
    *obstacle = "its smoother tests for convergence";
  } else if (smoother->max_it > most_steps) {
    *obstacle = "its smoother takes more than " + std::to_string(most_steps) + " steps";
  } else {
    PetscCall(find_side_effects(smoother, obstacle));
    // A factorisation may have failed on one rank only.
    bool any_failed = !obstacle->empty();
    if (!is_diagonal(smoother->pc)) PetscCall(on_any_rank(smoother, &any_failed));
    if (any_failed && obstacle->empty())
      *obstacle = "its solver could not be set up on another rank";
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_side_effects(KSP solver, std::string* obstacle) {
  std::optional<std::string> shows_reason;

  PetscFunctionBegin;
  PetscCall(find_option(object(solver), "-ksp_converged_reason", &shows_reason));
  if (shows_reason || solver->numberreasonviews > 0 || solver->view || solver->viewPre ||
      solver->viewRate || solver->viewMat || solver->viewPMat || solver->viewRhs ||
      solver->viewSol || solver->viewFinalRes)
    *obstacle = "its solver has a viewer";
  if (solver->pc->failedreason != PC_NOERROR) *obstacle = "its solver could not be set up";
  if (solver->numbermonitors > 0) *obstacle = "its solver has a monitor";
  if (solver->presolve != nullptr || solver->postsolve != nullptr || solver->guess != nullptr ||
      solver->guess_knoll == PETSC_TRUE || scales_its_system(solver))
    *obstacle = "its solver changes the system or the guess";
  PetscFunctionReturn(PETSC_SUCCESS);
}

SmootherProbe::~SmootherProbe() {
  static_cast<void>(PCDestroy(&identity_));
  static_cast<void>(MatDestroy(&matrix_));
  for (Vec& v : vectors_) static_cast<void>(VecDestroy(&v));
}

PetscErrorCode SmootherProbe::create() {
  PetscFunctionBegin;
  PetscCall(MatCreateSeqDense(PETSC_COMM_SELF, 1, 1, &lambda_, &matrix_));
  PetscCall(PCCreate(PETSC_COMM_SELF, &identity_));
  PetscCall(PCSetType(identity_, PCNONE));
  PetscCall(PCSetOperators(identity_, matrix_, matrix_));
  for (Vec& v : vectors_) PetscCall(VecCreateSeq(PETSC_COMM_SELF, 1, &v));
  PetscCall(VecSet(vectors_[0], 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SmootherProbe::run(KSP smoother, int steps, double lambda, double* result) {
  PC pc = identity_;
  Vec b = vectors_[0];
  Vec x = vectors_[1];
  Vec* work = &vectors_[2];
  PetscInt most = steps;
  PetscInt done = 0;
  PetscBool from_zero = PETSC_TRUE;
  PetscBool transposed = PETSC_FALSE;
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  KSPNormType norm = KSP_NORM_NONE;
  decltype(smoother->converged) test = KSPConvergedSkip;
  PetscInt monitors = 0;
  PetscReal* history = nullptr;
  const auto exchange = [&] {
    std::swap(smoother->normtype, norm);
    std::swap(smoother->converged, test);
    std::swap(smoother->numbermonitors, monitors);
    std::swap(smoother->res_hist, history);
    std::swap(smoother->pc, pc);
    std::swap(smoother->vec_rhs, b);
    std::swap(smoother->vec_sol, x);
    std::swap(smoother->work, work);
    std::swap(smoother->max_it, most);
    std::swap(smoother->its, done);
    std::swap(smoother->guess_zero, from_zero);
    std::swap(smoother->transpose_solve, transposed);
    std::swap(smoother->reason, reason);
  };
  PetscScalar sum = 0;

  PetscFunctionBegin;
  lambda_ = static_cast<PetscReal>(lambda);
  // All of them, since a failed probe may have left NaN behind.
  for (std::size_t v = 1; v < vectors_.size(); ++v) PetscCall(VecZeroEntries(vectors_[v]));
  exchange();
  const PetscErrorCode status = smoother->ops->solve(smoother);
  exchange();
  PetscCall(status);
  PetscCall(VecSum(vectors_[1], &sum));
  *result = PetscRealPart(sum);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SmootherProbe::find_steps(KSP smoother, std::vector<Step>* steps,
                                         std::string* obstacle) {
  PetscFunctionBegin;
  PetscCall(find_obstacle(smoother, obstacle));
  if (obstacle->empty())
    PetscCall(fit(smoother, static_cast<int>(smoother->max_it), steps, obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Two steps give it, and a third checks it.
PetscErrorCode SmootherProbe::find_polynomial(KSP solver, StationaryPolynomial* polynomial,
                                              std::string* obstacle) {
  std::vector<Step> steps;

  PetscFunctionBegin;
  PetscCall(fit(solver, static_cast<int>(std::min<PetscInt>(solver->max_it, 3)), &steps, obstacle));
  if (steps.empty()) PetscFunctionReturn(PETSC_SUCCESS);
  *polynomial = {steps[0].weight, steps.size() > 1 ? 2 - 2 / (1 + steps[1].momentum) : 0};
  const double radius = std::sqrt(polynomial->spread) / polynomial->weight;
  const std::vector<Step> expected = detail::multigrid::chebyshev_steps(
      static_cast<int>(steps.size()), 1 / polynomial->weight - radius,
      1 / polynomial->weight + radius);
  if (!std::equal(steps.begin(), steps.end(), expected.begin(), [](const Step& a, const Step& b) {
        return std::fabs(a.momentum - b.momentum) + std::fabs(a.weight / b.weight - 1) < 1e-11;
      }))
    *obstacle = "its polynomials are not Chebyshev's of the first kind";
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SmootherProbe::fit(KSP smoother, int count, std::vector<Step>* steps,
                                  std::string* obstacle) {
  PetscErrorCode status = PETSC_SUCCESS;

  PetscFunctionBegin;
  if (matrix_ == nullptr) PetscCall(create());
  PetscCall(PetscFPTrapPush(PETSC_FP_TRAP_OFF));
  const auto fitted = detail::multigrid::fit_steps(
      count,
      [&](int taken, double lambda) {
        double result = NAN;
        if (status == PETSC_SUCCESS) status = run(smoother, taken, lambda, &result);
        return result;
      },
      PETSC_MACHINE_EPSILON);
  PetscCall(PetscFPTrapPop());
  PetscCall(status);
  if (fitted) {
    *steps = *fitted;
  } else {
    *obstacle = "its smoother is not a recurrence of three terms with fixed coefficients";
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
