#include <sptc/solver.hpp>

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "multigrid/levels.hpp"

namespace test {
namespace {

using sptc::KrylovMethod;
using sptc::Preconditioner;
using testing::HasSubstr;

double norm_of(const Vector& v) {
  return std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
}

struct Answer {
  sptc::SolveResult result;
  double true_residual;
  std::size_t levels;
};

class Solver : public PlaceTest {
 protected:
  /// Solves twice, which must give the same bits.
  static Answer solve(const Matrix& A, const Vector& b, const sptc::SolverOptions& options,
                      double guess = 0) {
    return with_space(GetParam(), [&](auto exec) {
      sptc::Solver solver(exec, PlacedLevels<decltype(exec)>::place(A), options);
      std::array<Vector, 2> found;
      sptc::SolveResult result;
      for (Vector& each : found) {
        const auto x = to_view<double>(exec, Vector(A.rows, guess));
        result = solver.solve(exec, to_view<double>(exec, b), x);
        each = to_vector(x);
      }
      EXPECT_THAT(found[1], testing::Pointwise(testing::NanSensitiveDoubleEq(), found[0]));
      return Answer{result, norm_of(residual_of(A, b, found[1])), solver.report().levels.size()};
    });
  }

  static std::string refusal(const Matrix& A, const Vector& b, const sptc::SolverOptions& options) {
    try {
      solve(A, b, options);
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "none";
  }

  const Matrix grid_ = grid_levels(63, 1, 0.3).operators[0];
  const Vector b_ = random_vector(grid_.rows, 1);
};

TEST_P(Solver, EachMethodAndPreconditionerReachesTheTolerance) {
  for (const auto method :
       {KrylovMethod::cg, KrylovMethod::gmres, KrylovMethod::fgmres, KrylovMethod::bcgs})
    for (const auto pc :
         {Preconditioner::none, Preconditioner::jacobi, Preconditioner::multigrid}) {
      SCOPED_TRACE(testing::Message() << static_cast<int>(method) << ' ' << static_cast<int>(pc));
      const Answer answer = solve(grid_, b_, {method, pc, 1e-7}, 0.5);
      EXPECT_TRUE(answer.result.converged) << answer.result.reason;
      EXPECT_LT(answer.true_residual, 1.01e-7 * norm_of(b_));
      EXPECT_NEAR(answer.result.residual_norm, answer.true_residual, 1e-2 * answer.true_residual);
      const bool is_multigrid = pc == Preconditioner::multigrid;
      EXPECT_EQ(answer.levels > 1, is_multigrid);
      EXPECT_EQ(answer.result.iterations < 30, is_multigrid) << answer.result.iterations;
    }
}

TEST_P(Solver, TakesANarrowCycleAndANearNullSpace) {
  sptc::SolverOptions options{KrylovMethod::fgmres};
  options.cycle.precision = sptc::Precision::fp32;
  options.near_null_space.assign(grid_.rows, 2);
  const Answer answer = solve(grid_, b_, options);
  EXPECT_LT(answer.result.iterations, 30);
  EXPECT_LT(answer.true_residual, 1.01e-8 * norm_of(b_));
}

TEST_P(Solver, SaysWhyItFailed) {
  const Answer cut_short = solve(grid_, b_, {KrylovMethod::cg, Preconditioner::jacobi, 1e-8, 40});
  EXPECT_FALSE(cut_short.result.converged);
  EXPECT_EQ(cut_short.result.iterations, 40);
  EXPECT_THAT(cut_short.result.reason, HasSubstr("max_iterations"));
  EXPECT_THAT(solve(from_rows({{1, 0}, {0, -2}}), {1, 1}, {KrylovMethod::cg, Preconditioner::none})
                  .result.reason,
              HasSubstr("matrix is indefinite"));
  for (const double entry : {double{NAN}, 1e-200})
    EXPECT_FALSE(solve(grid_, Vector(grid_.rows, entry), {}).result.converged);
  EXPECT_FALSE(solve(grid_, b_, {}, NAN).result.converged);
  const Answer of_zero = solve(grid_, Vector(grid_.rows), {}, 3);
  EXPECT_TRUE(of_zero.result.converged);
  EXPECT_EQ(of_zero.true_residual, 0);
}

TEST_P(Solver, RefusesWhatDoesNotFit) {
  sptc::SolverOptions blocks;
  blocks.block_size = 2;
  EXPECT_THAT(refusal(grid_, b_, blocks), HasSubstr("sptc::Solver: block_size"));
  EXPECT_THAT(refusal(grid_, {1, 2}, {}), HasSubstr("sptc::Solver: b"));
  EXPECT_THAT(refusal(from_rows({{1, 2}}), {1}, {}), HasSubstr("sptc::Solver: A"));
  EXPECT_THAT(
      refusal(from_rows({{0, 1}, {1, 0}}), {1, 1}, {KrylovMethod::gmres, Preconditioner::jacobi}),
      testing::AllOf(HasSubstr("sptc::Solver: A"), HasSubstr("diagonal")));
}

INSTANTIATE_TEST_SUITE_P(Places, Solver, both_places, place_name);

}  // namespace
}  // namespace test
