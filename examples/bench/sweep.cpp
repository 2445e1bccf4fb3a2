#include "sweep.hpp"

#include <iomanip>
#include <sstream>

#include <sptc/spmv.hpp>
#include <sptc/sweeps/sweep.hpp>

#include "sparse_problem.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "cusparse_spsv.hpp"
#endif

namespace bench {
namespace {

namespace sweeps = sptc::detail::sweeps;

/// L y = x.
using Triangular = Problem<double>;

/// Those whose residual is more than round-off, or is not finite.
std::int64_t unsolved_rows(const SparseMatrix& L, const DenseVector& b, const DenseVector& x) {
  return sptc::detail::sum_over(
      Exec(), "sptc::bench::check", L.numRows(),
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t & sum) {
        double residual = b(row);
        double size = fabs(residual);
        for (int e = L.graph.row_map(row); e < L.graph.row_map(row + 1); ++e) {
          const double term = L.values(e) * x(L.graph.entries(e));
          residual -= term;
          size += fabs(term);
        }
        if (!(fabs(residual) / size <= 1e-12)) ++sum;
      });
}

/// Making it is the analysis, which like cuSPARSE's takes the values too.
class OwnSolve {
 public:
  OwnSolve(const Triangular& p, const std::vector<std::int32_t>& node_starts, sweeps::Order order)
      : p_(p) {
    const sptc::detail::Space& space = place_.space;
    const sptc::detail::PoolScope scope(space);
    const sptc::detail::Csr a = sptc::detail::csr_of(p.A);
    if (!node_starts.empty()) nodes_ = {space, node_starts};
    const sweeps::Levels levels(place_, a.pattern, false, nodes_.ranges(), {order});
    sweep_.emplace(place_, a.pattern, levels, order);
    sweep_->take_values(space, a, {space, a, nodes_.ranges(), {true, false}});
  }

  void solve() const { sweep_->solve(place_, {p_.x.data()}, p_.y.data()); }
  const sweeps::Sweep& sweep() const { return *sweep_; }

 private:
  const Triangular& p_;
  sptc::detail::Place place_{Exec()};
  sweeps::Nodes nodes_;
  std::optional<sweeps::Sweep> sweep_;
};

struct SolveTimes {
  double analysis = 0;
  double solve = 0;
};

/// The release of a solver is not timed.
template <class Solver, class... Arguments>
SolveTimes time_solver(const Triangular& p, const std::string& name, std::optional<Solver>& solver,
                       const Arguments&... arguments) {
  SolveTimes times;
  times.analysis = least_of([&] {
    solver.reset();
    return seconds_per_call_in(1, [&] { solver.emplace(arguments...); });
  });
  const auto check = [&] {
    if (const std::int64_t rows = unsolved_rows(p.A, p.x, p.y); rows > 0)
      throw std::runtime_error(name + " is wrong in " + std::to_string(rows) + " rows");
  };
  p.poison();
  solver->solve();
  check();
  times.solve = seconds_per_call([&] { solver->solve(); });
  check();
  return times;
}

std::array<Result, 2> time_triangle(const Input& input, const Matrix& triangle) {
  const Triangular p(triangle, input.name);
  const sptc::detail::Pattern pattern = sptc::detail::csr_of(p.A).pattern;
  if (!sweeps::can_be_swept(Exec(), pattern))
    throw std::invalid_argument("it is not square, or lacks a diagonal entry");
  std::vector<std::int32_t> node_starts;
  for (int row = 0; input.matrix_class == "block" && row <= triangle.rows; row += 3)
    node_starts.push_back(row);

  Result analysis;
  analysis.operation = "analysis";
  analysis.input = input.name;
  analysis.matrix_class = input.matrix_class;
  analysis.rows = analysis.columns = triangle.rows;
  analysis.entries = triangle.entries();
  analysis.requested.precision = sptc::Precision::fp64;
  analysis.report.device = sptc::detail::device_of(Exec()).name;
  analysis.bytes = static_cast<double>(bytes_of_csr(pattern));

  std::optional<OwnSolve> solver;
  const SolveTimes own = time_solver(p, "sptc", solver, p, node_starts, sweeps::Order::automatic);
  analysis.report.extra_bytes = solver->sweep().bytes();
  std::ostringstream details;
  details << std::fixed << std::setprecision(3) << triangle.rows << " rows, " << triangle.entries()
          << " entries, " << solver->sweep().levels() << " levels, "
          << name(solver->sweep().order()) << " (estimate " << solver->sweep().seconds() * 1e3
          << ')';
  for (const sweeps::Order order : {sweeps::Order::by_levels, sweeps::Order::by_tiles}) {
    const SolveTimes forced = time_solver(p, name(order), solver, p, node_starts, order);
    details << "; " << name(order) << ' ' << forced.analysis * 1e3 << '/' << forced.solve * 1e3
            << " (estimate " << solver->sweep().seconds() * 1e3 << ')';
  }
  solver.reset();

  SolveTimes rival;
#ifdef KOKKOS_ENABLE_CUDA
  analysis.baseline = "cuSPARSE";
  const auto library = start_cusparse();
  std::optional<CusparseSolve> spsv;
  rival = time_solver(p, "cuSPARSE", spsv, library.get(), p.A, p.x, p.y);
#endif
  analysis.time_s = analysis.report.setup_seconds = own.analysis;
  analysis.baseline_s = rival.analysis;
  Result solve = analysis;
  solve.operation = "solve";
  solve.time_s = own.solve;
  solve.baseline_s = rival.solve;
  solve.details = details.str();
  return {analysis, solve};
}

}  // namespace

Matrix lower_triangle(const Matrix& matrix) {
  Matrix lower;
  lower.rows = matrix.rows;
  lower.columns = matrix.columns;
  for (std::int64_t row = 0; row < matrix.rows; lower.end_row(), ++row) {
    for (auto e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      if (matrix.indices[e] <= row) lower.add(matrix.indices[e], matrix.values[e]);
    }
  }
  return lower;
}

void time_sweep(const Input& input, const Matrix& triangle, Log& log) {
  for (const Result& result : time_triangle(input, triangle)) log.add(result);
}

void warm_up_sweep() {
  if (sptc::detail::is_gpu<Exec>) time_triangle({}, lower_triangle(grid_operator(7, 30)));
}

}  // namespace bench
