#include "ksp/dense_solve.hpp"

#include "aij/aijsptc.hpp"
#include "aij/solves.hpp"
#include "ksp/block_solve.hpp"
#include "ksp/progress.hpp"
#include "pc/smoother_probe.hpp"
#include "petsc/wrap.hpp"
#include "report/events.hpp"
#include "report/summary.hpp"

namespace sptc::plugin {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the argument of a template
constexpr char block_solver_name[] = "sptc_block_solver";

struct SolvedColumn {
  KSP ksp = nullptr;
  std::function<PetscErrorCode()> hand_out;
};
SolvedColumn solved_column;

/// Whether KSPSolve does more to its vectors than to give them to the iteration.
bool handles_its_vectors(KSP ksp) {
  return ksp->presolve != nullptr || ksp->postsolve != nullptr || ksp->guess != nullptr ||
         ksp->guess_knoll || scales_its_system(ksp) || ksp->transpose_solve ||
         ksp->pc->mat->transnullsp != nullptr || ksp->viewPre || ksp->viewRhs || ksp->viewSol ||
         ksp->viewFinalRes || ksp->calc_sings;
}

/// Whether the program would notice if the columns' iterations were mixed.
bool needs_one_column_at_a_time(KSP ksp) {
  return handles_its_vectors(ksp) || is_watched(ksp) || ksp->converged != KSPConvergedDefault ||
         ksp->res_hist != nullptr || ksp->normtype == KSP_NORM_NONE ||
         ksp->pc->mat->nullsp != nullptr;
}

class DenseSolve {
 public:
  DenseSolve(KSP ksp, Mat B, Mat X)
      : ksp_(ksp), B_(B), X_(X), is_transposed_(ksp->transpose_solve) {}

  PetscErrorCode run();

 private:
  PetscErrorCode find_block_venue();
  /// Says how many it has solved, which may be none.
  PetscErrorCode solve_batch(PetscInt first, int* count);
  PetscErrorCode solve_column(PetscInt column) const;
  PetscErrorCode finish_column(PetscInt column, int place) const;
  bool has_failed() const { return ksp_->errorifnotconverged && ksp_->reason < 0; }

  KSP ksp_;
  Mat B_;
  Mat X_;
  bool is_transposed_;
  krylov::Settings settings_;
  std::optional<Venue> venue_;
  BlockSolver* solver_ = nullptr;
  int widest_ = detail::most_columns;
};

PetscErrorCode DenseSolve::find_block_venue() {
  std::string obstacle;
  bool pays = false;

  PetscFunctionBegin;
  if (B_->cmap->N < 2 || needs_one_column_at_a_time(ksp_)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(find_venue(ksp_, &settings_, &venue_, &obstacle));
  if (!venue_) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(venue_->team.lead([&] {
    OperatorPtr op;

    PetscFunctionBegin;
    PetscCall(is_own_preconditioner(venue_->pc, &pays));
    PetscCall(find_operator(venue_->A, &op));
    pays = pays && op && op->options().allow_fusing();
    if (pays) PetscCall(block_pays(venue_->A, B_->cmap->N, is_diagonal(venue_->pc), &pays));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  }));
  PetscCall(venue_->team.share(&pays));
  if (!pays) venue_.reset();
  if (pays) PetscCall(get_kept(object(ksp_), block_solver_name, &solver_));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DenseSolve::solve_batch(PetscInt first, int* count) {
  const PetscInt left = B_->cmap->N - first;
  bool fit = false;
  const auto solve = [&] {
    return during(Event::krylov, [&] {
      return solver_->solve(ksp_, *venue_, settings_, {B_, X_, first, *count}, &fit);
    });
  };
  const auto describe = [&] {
    return StageRun{Stage::iteration, true,
                    describe_iteration(ksp_, *venue_) + ", with several columns together",
                    fit ? *count : 0};
  };

  PetscFunctionBegin;
  while (venue_ && !fit && widest_ > 1 && left > 1) {
    *count = static_cast<int>(detail::divide_up(left, detail::divide_up<PetscInt>(left, widest_)));
    const SolverScope scope(ksp_->pc);
    PetscCall(as_one_solve([&] { return summarised(Stage::iteration, solve, describe); }));
    if (!fit) widest_ = *count / 2;
  }
  if (!fit) *count = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// KSPMatSolve itself calls the viewers and raises any error at its end, so for the last column
/// KSPSolve must not.
PetscErrorCode DenseSolve::solve_column(PetscInt column) const {
  Vec b = nullptr;
  Vec x = nullptr;
  const auto solve_quietly = [&] {
    PetscFunctionBegin;
    if (ksp_->res_hist_reset) ksp_->res_hist_len = 0;
    PetscCall(PCPreSolve(ksp_->pc, ksp_));
    PetscCall(ksp_->ops->solve(ksp_));
    ksp_->totalits += ksp_->its;
    PetscCall(PCPostSolve(ksp_->pc, ksp_));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  };

  PetscFunctionBegin;
  PetscCall(MatDenseGetColumnVecRead(B_, column, &b));
  PetscCall(MatDenseGetColumnVec(X_, column, &x));
  if (column + 1 < B_->cmap->N || handles_its_vectors(ksp_)) {
    PetscCall((is_transposed_ ? KSPSolveTranspose : KSPSolve)(ksp_, b, x));
  } else {
    PetscCall(
        with_value(ksp_->vec_rhs, b, [&] { return with_value(ksp_->vec_sol, x, solve_quietly); }));
  }
  PetscCall(MatDenseRestoreColumnVec(X_, column, &x));
  PetscCall(MatDenseRestoreColumnVecRead(B_, column, &b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// `place` is its place in the batch.
PetscErrorCode DenseSolve::finish_column(PetscInt column, int place) const {
  const auto hand_out = [&](bool is_final) {
    const bool may_wait = is_final && solver_->has_converged(place) && ksp_->numberreasonviews == 0;
    const SolvedColumn solved{
        ksp_, [&] { return solver_->hand_out(ksp_, *venue_, settings_, place, may_wait); }};
    const auto finish = [&] {
      return with_value(solved_column, solved, [&] { return solve_column(column); });
    };
    PetscBool* unread = flag_of_unread_guess(ksp_);
    return unread != nullptr ? with_value(*unread, PETSC_TRUE, finish) : finish();
  };
  Takeover* of_pc = nullptr;

  PetscFunctionBegin;
  if (!solver_->was_narrow()) PetscFunctionReturn(hand_out(true));
  PetscCall(find_takeover(ksp_->pc, &of_pc));
  Narrowing& narrowing = of_pc->narrowing;
  const bool is_sound = solver_->excess(place) <= narrowing.accepted_excess;
  // Once an earlier column has widened the precision, nothing would check this one.
  if (!solver_->has_converged(place) || !(is_sound || is_narrow(narrowing.precision)))
    PetscFunctionReturn(solve_column(column));
  PetscCall(with_value(narrowing.is_confirmed, is_sound, [&] { return hand_out(is_sound); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DenseSolve::run() {
  PetscFunctionBegin;
  PetscCall(as_one_solve([&] { return find_block_venue(); }));
  for (PetscInt first = 0; first < B_->cmap->N && (first == 0 || !has_failed());) {
    int count = 0;
    PetscCall(solve_batch(first, &count));
    if (count == 0) PetscCall(solve_column(first));
    for (int c = 0; c < count && (c == 0 || !has_failed()); ++c)
      PetscCall(finish_column(first + c, c));
    if (count > 0) PetscCall(solver_->finish(*venue_, {B_, X_, first, count}));
    first += std::max(count, 1);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode solve_dense(KSP ksp, Mat B, Mat X) {
  const auto solve = [&] { return DenseSolve(ksp, B, X).run(); };
  Mat* block = block_of_test(ksp);
  return block != nullptr ? with_value(*block, nullptr, solve) : solve();
}

PetscErrorCode set_up_for_dense(Function<KSP> displaced, KSP ksp) {
  PetscFunctionBegin;
  PetscCall(displaced(ksp));
  // Later releases have a way of their own for richardson.
  if (ksp->ops->matsolve == nullptr || ksp->ops->matsolve == solve_dense)
    ksp->ops->matsolve =
        may_have_venue(ksp) && !needs_one_column_at_a_time(ksp) ? solve_dense : nullptr;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode install_dense_solve(KSP ksp) {
  constexpr auto drop_solver = drop_kept<block_solver_name, KSP>;
  _KSPOps& ops = *ksp->ops;

  PetscFunctionBegin;
  for (const PetscErrorCode status :
       {wrap<set_up_for_dense, 8>(ops.setup), wrap_or_add<drop_solver, 16>(ops.reset),
        wrap<drop_solver, 16>(ops.destroy)})
    PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode hand_out_solved_column(KSP ksp, bool* is_done) {
  *is_done = solved_column.ksp == ksp;
  return *is_done ? std::exchange(solved_column, {}).hand_out() : PETSC_SUCCESS;
}

}  // namespace sptc::plugin
