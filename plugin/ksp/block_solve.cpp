#include "ksp/block_solve.hpp"

#include <deque>

#include "aij/dense/loan.hpp"
#include "ksp/progress.hpp"
#include "pc/exceptions.hpp"
#include "petsc/ranks.hpp"
#include "team/vectors.hpp"

namespace sptc::plugin {

struct BlockSolver::Work final : krylov::BlockSystem {
  void multiply(const ColumnList& x, const ColumnList& y) override {
    const detail::Space space = space_of(arrays.on_gpu);
    interleave(space, rows, x, factor.data(), sizeof(double));
    throw_if_failed(products.apply({x.width(), factor.data(), product.data()}));
    separate(space, rows, product.data(), sizeof(double), y);
  }
  void precondition(const ColumnList& r, const ColumnList& z) override {
    throw_if_failed(preconditioner.apply(pc, arrays.on_gpu, r, z));
  }

  /// Right-hand sides, or solutions.
  ColumnList list(bool of_solutions) const {
    return {columns.data() + (of_solutions ? rows * count : 0), rows, count};
  }
  /// The squares of the norms of b and of the residual, which takes its place.
  std::vector<double> find_residuals();

  CycleArrays arrays;
  std::int64_t rows = 0;
  PC pc = nullptr;
  Fingerprint fingerprint;
  SeveralProducts products;
  ScalarBuffer factor;
  ScalarBuffer product;
  ColumnPreconditioner preconditioner;
  LendingVectors lending;
  /// Each column passes through it, on its way from the program's ranks or back.
  HeldVec passing;
  int count = 0;
  detail::Pooled<double> columns;
};

std::vector<double> BlockSolver::Work::find_residuals() {
  const krylov::VectorKernels<double> kernels{space_of(arrays.on_gpu), rows};
  const ColumnList b = list(false);
  const ColumnList ax(static_cast<double*>(factor.data()), rows, count);
  std::vector<double> squares;
  multiply(list(true), ax);
  for (int c = 0; c < count; ++c) {
    kernels.dots(b.at[c], {b.at[c]}, &squares.emplace_back());
    kernels.combine(b.at[c], 0, {{1, b.at[c]}, {-1, ax.at[c]}});
    kernels.dots(b.at[c], {b.at[c]}, &squares.emplace_back());
  }
  return squares;
}

class BlockSolver::ColumnTest final : public krylov::Observer {
 public:
  ColumnTest(KSP ksp, const TeamCall& call, const Test& test, int column)
      : ksp_(ksp), call_(call), test_(test), column_(column) {}

  bool stops(std::int64_t iterations, double norm) override {
    throw_if_failed(
        call_({static_cast<double>(iterations * detail::most_columns + column_), norm}));
    return test_.reason != KSP_CONVERGED_ITERATING;
  }
  krylov::Window window() const override {
    return {static_cast<double>(test_.tolerance),
            static_cast<double>(ksp_->divtol * test_.first_norm)};
  }

 private:
  KSP ksp_;
  const TeamCall& call_;
  const Test& test_;
  int column_;
};

PetscErrorCode BlockSolver::test(KSP ksp, const Batch& batch, int column, PetscInt iterations,
                                 PetscReal norm) {
  Test& own = tests_.at(column);
  Vec b = nullptr;

  PetscFunctionBegin;
  // With a guess, the tolerance is relative to the right-hand side.
  if (iterations == 0 && ksp->guess_zero == PETSC_FALSE)
    PetscCall(MatDenseGetColumnVecRead(batch.B, batch.first + column, &b));
  std::tie(ksp->rnorm0, ksp->ttol, ksp->its) = std::tie(own.first_norm, own.tolerance, iterations);
  PetscCall(with_value(ksp->vec_rhs, b, [&] {
    return ksp->converged(ksp, iterations, norm, &own.reason, ksp->cnvP);
  }));
  std::tie(own.first_norm, own.tolerance) = std::tie(ksp->rnorm0, ksp->ttol);
  if (b != nullptr) PetscCall(MatDenseRestoreColumnVecRead(batch.B, batch.first + column, &b));
  own.since_record = norm <= own.record / 2 ? 0 : own.since_record + 1;
  if (own.since_record == 0) own.record = norm;
  if (patience_ > 0 && own.since_record >= patience_ && own.reason == KSP_CONVERGED_ITERATING)
    own.reason = KSP_DIVERGED_ITS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BlockSolver::reserve(const Venue& venue, int count, std::string* failure) {
  Mat A = venue.A;
  const detail::Space space = space_of(venue.on_gpu);
  const int width = ColumnList::width_for(count);
  Method method = Method::automatic;

  PetscFunctionBegin;
  PetscCall(spmm_method_of(A, &method));
  Fingerprint now{object(venue.pc)->id, venue.on_gpu ? 1 : 0, static_cast<int>(method)};
  PetscCall(add_fingerprint(A, &now, &now));
  bool is_stale = !work_ || work_->fingerprint != now || work_->products.width() < width;
  PetscCall(on_any_rank(A, &is_stale));
  if (is_stale) {
    work_.reset();
    work_ = std::make_shared<Work>();
    std::tie(work_->arrays.on_gpu, work_->rows, work_->pc, work_->fingerprint) =
        std::tie(venue.on_gpu, A->rmap->n, venue.pc, now);
    PetscCall(MatCreateVecs(A, work_->passing.out(), nullptr));
    PetscCall(work_->products.prepare(A, {false, venue.on_gpu, {sizeof(double)}, method}, width,
                                      failure));
  }
  bool fits = true;
  if (venue.on_gpu) PetscCall(reserve_on_gpu({work_->passing}, &fits));
  if (!fits) *failure = "there is no room for a vector";
  for (ScalarBuffer* block : {&work_->factor, &work_->product})
    PetscCall(block->reserve(venue.on_gpu, work_->rows * width, sizeof(double), failure));
  try {
    work_->count = count;
    work_->columns = {space, 2 * work_->rows * count};
  } catch (const std::exception& error) {
    *failure = error.what();
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BlockSolver::move_whole(Mat M, PetscInt first, const ColumnList& own,
                                       bool into_matrix) const {
  const bool on_gpu = work_->arrays.on_gpu;
  Mat part = nullptr;
  bool staged = false;

  PetscFunctionBegin;
  PetscCall(MatDenseGetSubMatrix(M, PETSC_DECIDE, PETSC_DECIDE, first, first + own.count, &part));
  PetscCall(with_dense(part, into_matrix, on_gpu, work_->product, &staged, [&](const Dense& dense) {
    const ColumnList given(static_cast<double*>(dense.data), dense.strides.column, own.count);
    return logged(on_gpu, [&] {
      copy_columns(space_of(on_gpu), work_->rows, into_matrix ? own : given,
                   into_matrix ? given : own);
      if (!is_real_gpu(on_gpu)) detail::wait_for(space_of(false));
    });
  }));
  PetscCall(MatDenseRestoreSubMatrix(M, &part));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BlockSolver::take_columns(const Venue& venue, const Batch& batch,
                                         bool are_guesses) const {
  Mat M = are_guesses ? batch.X : batch.B;
  Vec column = nullptr;

  PetscFunctionBegin;
  if (moves_whole_)
    PetscFunctionReturn(move_whole(M, batch.first, work_->list(are_guesses), false));
  for (int c = 0; c < batch.count; ++c) {
    PetscCall(MatDenseGetColumnVecRead(M, batch.first + c, &column));
    PetscCall(gather_vector(venue.team, column, work_ ? Vec(work_->passing) : nullptr));
    PetscCall(MatDenseRestoreColumnVecRead(M, batch.first + c, &column));
    PetscCall(venue.team.lead([&] {
      return work_->arrays.update(work_->passing, 1,
                                  {1, nullptr, 0, nullptr, work_->list(are_guesses).at[c]});
    }));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BlockSolver::iterate(KSP ksp, const Venue& venue, const krylov::Settings& settings,
                                    const TeamCall& tests, std::string* failure) {
  Equations equations(venue.A, venue.pc, settings.is_left, venue.on_gpu, work_->lending);
  std::deque<ColumnTest> observers;
  std::vector<krylov::ColumnSolve> solves;
  solves.reserve(work_->count);
  for (int c = 0; c < work_->count; ++c)
    solves.push_back({&observers.emplace_back(ksp, tests, tests_.at(c), c),
                      work_->list(false).at[c], work_->list(true).at[c]});
  const auto run = [&] {
    const detail::Space space = space_of(venue.on_gpu);
    const detail::PoolScope scope(space);
    try {
      const auto outcomes = solve_in_lockstep({space}, equations, *work_, settings, solves);
      for (int c = 0; c < work_->count; ++c) results_.at(c) = {outcomes[c]};
    } catch (const krylov::NoRoom& error) {
      *failure = error.what();
    }
    if (patience_ == 0 || !failure->empty()) return;
    std::vector<double> squares = work_->find_residuals();
    if (equations.is_distributed) equations.sum_over_ranks(squares.data(), 2 * work_->count);
    for (std::size_t c = 0; c < solves.size(); ++c) {
      const double goal = std::max<double>(ksp->rtol * std::sqrt(squares[2 * c]), ksp->abstol);
      if (std::isnormal(squares[2 * c]))
        results_.at(c).excess = std::sqrt(squares[2 * c + 1]) / goal;
    }
  };
  return equations.open(false, [&] { return guarded_with_callbacks(run); });
}

PetscErrorCode BlockSolver::solve(KSP ksp, const Venue& venue, const krylov::Settings& settings,
                                  const Batch& batch, bool* fit) {
  const Team& team = venue.team;
  const TeamCall tests(team, [&](const TeamCall::Arguments& at) {
    const auto turn = static_cast<std::int64_t>(at[0]);
    return test(ksp, batch, static_cast<int>(turn % detail::most_columns),
                static_cast<PetscInt>(turn / detail::most_columns), at[1]);
  });
  Takeover* of_pc = nullptr;
  std::string failure;

  PetscFunctionBegin;
  PetscCall(find_takeover(ksp->pc, &of_pc));
  if (of_pc != nullptr) of_pc->cycle.distrust();
  patience_ = of_pc != nullptr && is_narrow(of_pc->narrowing.precision)
                  ? patience_with(is_multigrid(ksp->pc))
                  : 0;
  tests_ = {};
  are_owed_ = {};
  std::array<PetscInt, 2> leading{};
  PetscCall(MatDenseGetLDA(batch.B, leading.data()));
  PetscCall(MatDenseGetLDA(batch.X, &leading[1]));
  moves_whole_ = !team.has_members() && std::max(leading[0], leading[1]) <= batch.B->rmap->n;
  PetscCall(on_all_ranks(ksp, &moves_whole_));
  PetscCall(team.lead([&] { return reserve(venue, batch.count, &failure); }));
  PetscCall(team.agree(&failure));
  if (failure.empty()) {
    PetscCall(take_columns(venue, batch, false));
    if (!settings.from_zero) PetscCall(take_columns(venue, batch, true));
    PetscCall(team.lead([&] { return iterate(ksp, venue, settings, tests, &failure); }));
    PetscCall(team.agree(&failure));
    PetscCall(team.share(&results_));
  }
  *fit = failure.empty();
  if (!*fit) release_memory();
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BlockSolver::hand_out(KSP ksp, const Venue& venue, const krylov::Settings& settings,
                                     int column, bool may_wait) {
  const Test& own = tests_.at(column);

  PetscFunctionBegin;
  are_owed_.at(column) = may_wait && moves_whole_;
  if (!are_owed_.at(column)) {
    PetscCall(venue.team.lead([&] {
      return work_->arrays.copy({work_->list(true).at[column], 1}, work_->passing);
    }));
    PetscCall(scatter_vector(venue.team, work_ ? Vec(work_->passing) : nullptr, ksp->vec_sol));
  }
  std::tie(ksp->rnorm0, ksp->ttol, ksp->reason) =
      std::tie(own.first_norm, own.tolerance, own.reason);
  PetscCall(Progress(ksp, venue.team, settings, nullptr).conclude(results_.at(column).outcome));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void BlockSolver::release_memory() {
  static_cast<void>(as_leader(true, [&] { return guarded([&] { work_.reset(); }); }));
}

PetscErrorCode BlockSolver::finish(const Venue& venue, const Batch& batch) {
  PetscFunctionBegin;
  for (int first = 0, end = 0; first < batch.count; first = end + 1) {
    for (end = first; end < batch.count && are_owed_.at(end);) ++end;
    if (end > first)
      PetscCall(move_whole(batch.X, batch.first + first, work_->list(true).part(first, end - first),
                           true));
  }
  PetscCall(venue.team.lead([&] { return guarded([&] { work_->columns = {}; }); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
