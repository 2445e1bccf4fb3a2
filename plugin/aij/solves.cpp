#include "aij/solves.hpp"

#include "aij/aijsptc.hpp"
#include "aij/resident.hpp"
#include "petsc/wrap.hpp"
#include "report/summary.hpp"
#include "vec/cache.hpp"

namespace sptc::plugin {
namespace {

OwnIteration own_iteration = nullptr;
std::int64_t solves_begun = 0;
std::int64_t running_solve = 0;

PetscErrorCode solve_in_scope(Function<KSP> displaced, KSP ksp) {
  PetscBool is_assembled = PETSC_FALSE;

  PetscFunctionBegin;
  if (running_solve == 0 && ksp->pc != nullptr && ksp->pc->mat != nullptr)
    PetscCall(PetscObjectTypeCompareAny(object(ksp->pc->mat), &is_assembled, MATSEQAIJ, MATMPIAIJ,
                                        MATNEST, MATSEQBAIJ, MATMPIBAIJ, MATSEQSBAIJ, MATMPISBAIJ,
                                        ""));
  OperatorPtr op;
  Mat A = ksp->pc != nullptr ? ksp->pc->pmat : nullptr;
  if (A != nullptr && may_use_gpu()) PetscCall(find_operator(A, &op));
  const bool is_on_gpu =
      is_resident(A) || (op && (op->gpu_copy.uploads() > 0 || op->gpu_copy.was_written_in_place()));
  const SolverScope scope(ksp->pc);
  StageRun run{Stage::iteration, false, ""};
  const auto iterate = [&] {
    const PetscErrorCode status = own_iteration(ksp, &run);
    return status != PETSC_SUCCESS || run.by_sptc ? status : displaced(ksp);
  };
  const auto solve = [&] {
    return summarised(
        Stage::iteration, [&] { return with_new_vectors_on_gpu(is_on_gpu, iterate); },
        [&] { return run; });
  };
  PetscCall(is_assembled == PETSC_TRUE ? as_one_solve(solve) : solve());
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// A preconditioner's vectors, which it gets from the matrix, must be of the program's kind. Some
/// methods choose their `solve` only now.
PetscErrorCode set_up_solver(Function<KSP> displaced, KSP ksp) {
  PetscFunctionBegin;
  if (ksp->vec_rhs != nullptr && ksp->pc != nullptr) {
    for (Mat A : {ksp->pc->mat, ksp->pc->pmat}) {
      if (A != nullptr && is_aijsptc(A))
        PetscCall(follow_vector_type(A, object(ksp->vec_rhs)->type_name));
    }
  }
  PetscCall(displaced(ksp));
  PetscCall(watch_solves_of(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_solver(Function<KSP> displaced, KSP ksp) {
  PetscFunctionBegin;
  PetscCall(displaced(ksp));
  PetscCall((wrap<set_up_solver, most_types>(ksp->ops->setup)));
  PetscCall(watch_solves_of(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode watch_solves(OwnIteration iteration) {
  PetscFunctionBegin;
  own_iteration = iteration;
  PetscCall(KSPInitializePackage());
  PetscCall((wrap_all_constructors<create_solver, KSP>(KSPList)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode watch_solves_of(KSP ksp) {
  return wrap<solve_in_scope, most_types>(ksp->ops->solve);
}

PetscErrorCode as_one_solve(const std::function<PetscErrorCode()>& body) {
  return with_value(running_solve, running_solve != 0 ? running_solve : ++solves_begun, body);
}

std::int64_t current_solve() { return running_solve; }

}  // namespace sptc::plugin
