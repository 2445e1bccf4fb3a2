#include <sptc/solver.hpp>

#include <cmath>

#include <sptc/krylov/iteration.hpp>
#include <sptc/multigrid/checks.hpp>
#include <sptc/multigrid/hierarchy.hpp>
#include <sptc/multigrid/householder.hpp>
#include <sptc/multigrid/levels.hpp>
#include <sptc/spgemm/sorted_copy.hpp>

namespace sptc {
namespace {

namespace krylov = detail::krylov;
namespace multigrid = detail::multigrid;

/// The checks are those of sptc::Multigrid, and name it and its arguments.
template <class Body>
auto in_solvers_name(const Body& body) {
  try {
    return body();
  } catch (const std::invalid_argument& error) {
    std::string text = error.what();
    for (const auto& [theirs, ours] :
         {std::pair<std::string, std::string>{"Multigrid", "Solver"}, {"operators[0]", "A"}}) {
      if (const auto at = text.find(theirs); at != std::string::npos)
        text.replace(at, theirs.size(), ours);
    }
    throw std::invalid_argument(text);
  }
}

multigrid::NearNullSpace checked_modes(const SolverOptions& options, std::int64_t rows) {
  using multigrid::refuse;
  const auto numbers = static_cast<std::int64_t>(options.near_null_space.size());
  if (!(options.tolerance >= 0)) refuse("tolerance must not be negative");
  if (options.max_iterations < 1) refuse("max_iterations must be positive");
  if (options.restart < 1 || options.restart > 1000) refuse("restart must be from 1 to 1000");
  if (options.block_size < 1 || rows % options.block_size != 0)
    refuse("block_size must divide the rows of A");
  if (numbers % rows != 0) refuse("near_null_space must hold whole vectors");
  const std::int64_t modes = numbers > 0 ? numbers / rows : options.block_size;
  if (modes > multigrid::most_modes)
    refuse("the near null space may have " + std::to_string(multigrid::most_modes) + " vectors");
  return {static_cast<int>(modes), numbers > 0 ? options.near_null_space.data() : nullptr};
}

krylov::Settings settings_of(const SolverOptions& options) {
  using krylov::Recurrence;
  krylov::Settings settings;
  settings.recurrence = options.method == KrylovMethod::cg      ? Recurrence::cg
                        : options.method == KrylovMethod::gmres ? Recurrence::gmres
                        : options.method == KrylovMethod::bcgs  ? Recurrence::bcgs
                                                                : Recurrence::fgmres;
  settings.norm = krylov::Norm::unpreconditioned;
  settings.is_left = settings.from_zero = false;
  settings.most_iterations = options.max_iterations;
  settings.restart = options.restart;
  return settings;
}

struct StopAtNorm final : krylov::Observer {
  explicit StopAtNorm(double norm) : goal(norm) {}
  bool stops(std::int64_t /*iterations*/, double norm) override { return norm <= goal; }
  krylov::Window window() const override { return {goal, HUGE_VAL}; }
  double goal;
};

const char* describe(krylov::Ending ending) {
  switch (ending) {
    case krylov::Ending::too_many_iterations:
      return "it has taken max_iterations";
    case krylov::Ending::not_finite:
      return "a number is not finite";
    case krylov::Ending::indefinite_preconditioner:
      return "the preconditioner is indefinite";
    case krylov::Ending::indefinite_matrix:
      return "the matrix is indefinite";
    default:
      return "the recurrence has broken down";
  }
}

}  // namespace

class Solver::State final : public krylov::System {
 public:
  State(const detail::Space& space, const detail::Csr& A, const SolverOptions& options)
      : space_index_(space.index()),
        settings_(settings_of(options)),
        tolerance_(options.tolerance) {
    multigrid::check_options(options.cycle);
    multigrid::check_matrices(space, {A}, {});
    rows = A.pattern.rows;
    const multigrid::NearNullSpace modes = checked_modes(options, rows);
    levels_.operators = {detail::spgemm::SortedCopy(space, A.pattern).of(space, A)};
    product_.prepare(space, matrix(), false, multigrid::Kernel::automatic, {}, false);
    only_launches_ = may_replay = detail::is_gpu_space(space);
    if (options.preconditioner == Preconditioner::none) {
      diagonal.emplace();
    } else if (options.preconditioner == Preconditioner::jacobi) {
      jacobi_ = multigrid::diagonal_of(space, matrix());
      if (!jacobi_.fault.empty()) multigrid::refuse("A " + jacobi_.fault);
      diagonal = {static_cast<const double*>(jacobi_.inverse.data())};
    } else {
      levels_ = multigrid::aggregate_levels(space, matrix(), options.block_size, modes,
                                            std::min(options.cycle.dense_limit, 200));
      const auto borrowed = [](const auto& all) {
        return std::vector<detail::Csr>(all.begin(), all.end());
      };
      hierarchy.emplace(space, borrowed(levels_.operators), borrowed(levels_.interpolations),
                        options.cycle);
      // A narrow cycle waits for a norm.
      if (hierarchy->report().precision != Precision::fp64) only_launches_ = false;
    }
    detail::wait_for(space);
  }

  SolveResult solve(const detail::Space& space, const detail::VectorShape& b,
                    const detail::VectorShape& x) {
    if (space.index() != space_index_)
      multigrid::refuse("it was made for another kind of execution space");
    multigrid::check_vectors(matrix(), b, x);
    shape_ = x;
    const auto* right = static_cast<const double*>(b.data);
    auto* solution = static_cast<double*>(const_cast<void*>(x.data));
    const krylov::VectorKernels<double> kernels{space, rows};
    double squares = 0;
    kernels.dots(right, {right}, &squares);
    if (kernels.reduce(krylov::Reduction::absolute_maximum, right) == 0) {
      kernels.combine(solution, 0, {});
    } else if (!std::isnormal(squares)) {
      return {false, 0, std::sqrt(squares), "the square of the norm of b is out of range"};
    }
    StopAtNorm test(tolerance_ * std::sqrt(squares));
    const krylov::Outcome outcome =
        krylov::Iteration::of({{space}, *this, test, work_, settings_, right, solution})->run();
    detail::wait_for(space);
    const bool converged = outcome.norm <= test.goal &&
                           outcome.ending != krylov::Ending::breakdown &&
                           outcome.ending != krylov::Ending::not_finite;
    return {converged, outcome.iterations, outcome.norm,
            converged ? "the residual is within the tolerance" : describe(outcome.ending)};
  }

  std::int64_t multiply(const detail::Space& space, const double* x, double* y,
                        double* parts) override {
    detail::Operands operands{1, x, 0, y, y};
    const std::int64_t count = parts != nullptr ? product_.dot_parts() : 0;
    if (count > 0) operands.dot_parts = parts;
    product_.apply(space, operands);
    return count;
  }

  void precondition(const detail::Space& space, const double* r, double* z) override {
    detail::VectorShape from = shape_;
    detail::VectorShape to = shape_;
    from.data = r;
    to.data = z;
    hierarchy->apply(space, from, to);
  }

  bool only_launches() override { return only_launches_; }

 private:
  const detail::SharedCsr& matrix() const { return levels_.operators[0]; }

  std::size_t space_index_;
  krylov::Settings settings_;
  double tolerance_;
  bool only_launches_ = false;
  multigrid::AggregatedLevels levels_;
  multigrid::WorkMatrix product_;
  multigrid::Diagonal jacobi_;
  krylov::WorkSpace work_;
  detail::VectorShape shape_{};

 public:
  std::optional<multigrid::Hierarchy> hierarchy;
};

void Solver::set_up(const detail::Space& space, const detail::Csr& A,
                    const SolverOptions& options) {
  state_ = in_solvers_name([&] { return std::make_shared<State>(space, A, options); });
}

SolveResult Solver::run(const detail::Space& space, const detail::VectorShape& b,
                        const detail::VectorShape& x) {
  return in_solvers_name([&] { return state_->solve(space, b, x); });
}

MultigridReport Solver::report() const {
  return state_->hierarchy ? state_->hierarchy->report() : MultigridReport{};
}

}  // namespace sptc
