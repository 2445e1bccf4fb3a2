// KSPMatSolve and PCMatApply take the columns together, and each gets what it would get alone.
#include <cmath>

#include "plugin/dense.hpp"
#include "plugin/ksp/runs.hpp"
#include "plugin/pc/problem.hpp"

namespace test {
namespace {

using testing::HasSubstr;

/// Of very different sizes. The second is zero, and the third is not spread.
Columns loads(std::int64_t rows, int count) {
  Columns all = random_columns(rows, count);
  for (int c = 0; c < count; ++c) {
    for (std::int64_t row = 0; row < rows; ++row)
      all[c][row] *= c == 1 || (c == 2 && row != 7) ? 0 : std::ldexp(1.0, c % 3 * 90 - 90);
  }
  return all;
}

void expect_columns_near(const Columns& found, const Columns& expected, double tolerance) {
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t c = 0; c < found.size(); ++c) {
    SCOPED_TRACE(c);
    expect_same({found[c], {}}, {expected[c], {}}, tolerance);
  }
}

struct ManySolved {
  Columns x;
  /// The iterations and the reason, as a viewer is shown them.
  std::vector<std::pair<PetscInt, KSPConvergedReason>> ends;
  int own_iterations = 0;
  int block_products = 0;
};

ManySolved solve_many(const char* type, Case which, const Columns& b, const std::string& more = "",
                      bool notes_ends = true) {
  ManySolved solved;
  which.solve = [&](KSP ksp, Mat A, Vec /*b*/, Vec /*x*/) {
    const auto note = [](KSP done, void* ends) {
      auto& [iterations, reason] = static_cast<decltype(ManySolved::ends)*>(ends)->emplace_back();
      OK(KSPGetIterationNumber(done, &iterations));
      return KSPGetConvergedReason(done, &reason);
    };
    Columns guesses = b;
    for (Vector& guess : guesses) std::reverse(guess.begin(), guess.end());
    const OwnedMat X = dense_for(A, guesses);
    const int before = count_of_event("SptcDenseMult");
    if (notes_ends) OK(KSPConvergedReasonViewSet(ksp, note, &solved.ends, nullptr));
    OK(KSPMatSolve(ksp, dense_for(A, b), X));
    solved.block_products = count_of_event("SptcDenseMult") - before;
    MPI_Allreduce(MPI_IN_PLACE, &solved.block_products, 1, MPI_INT, MPI_MAX, PETSC_COMM_WORLD);
    solved.x = columns_of(X);
  };
  which.keeps_history = false;
  solved.own_iterations = run(type, which, more).own_solves;
  return solved;
}

ManySolved expect_together_and_same(const Case& which, const Columns& b, int batches = 1) {
  SCOPED_TRACE(which.options);
  ManySolved ours = solve_many(MATAIJSPTC, which, b);
  const ManySolved stock = solve_many(MATAIJ, which, b, "-sptc_solvers never");
  EXPECT_EQ(ours.own_iterations, batches);
  EXPECT_GT(ours.block_products, 0);
  EXPECT_EQ(ours.ends, stock.ends);
  expect_columns_near(ours.x, stock.x, 1e-7);
  // Without a viewer that could look at them, the solutions come back together.
  EXPECT_EQ(solve_many(MATAIJSPTC, which, b, "", false).x, ours.x);
  return ours;
}

TEST(Columns, EachHasItsOwnIteratesAndConvergence) {
  const Columns b = loads(169, 6);
  for (const char* pc : {"none", "jacobi", "bjacobi -sub_pc_type icc", "sor", "pbjacobi"}) {
    const auto ends =
        expect_together_and_same({diffusion(13), std::string("-ksp_type cg -pc_type ") + pc}, b)
            .ends;
    EXPECT_EQ(ends.at(1).first, 0);
  }
  for (const char* method :
       {"gmres", "gmres -ksp_gmres_restart 7", "gmres -ksp_pc_side right",
        "fgmres -ksp_gmres_restart 5", "gmres -pc_type jacobi", "gmres -ksp_initial_guess_nonzero",
        "fgmres -ksp_initial_guess_nonzero"})
    expect_together_and_same(
        {diffusion(13, 0.4), std::string("-pc_type bjacobi -ksp_type ") + method}, b);
  expect_together_and_same(
      {diffusion(13), "-ksp_type cg -pc_type jacobi -ksp_initial_guess_nonzero"}, b);
}

TEST(Columns, OneThatFailsDisturbsNoOther) {
  Columns b = loads(169, 5);
  b[3][20] = NAN;
  for (const char* method : {"cg -pc_type jacobi", "gmres -pc_type sor"}) {
    const Case which{diffusion(13), std::string("-ksp_type ") + method};
    const ManySolved ours = solve_many(MATAIJSPTC, which, b);
    ManySolved sound = solve_many(MATAIJ, which, loads(169, 5), "-sptc_solvers never");
    ASSERT_EQ(ours.ends.size(), 5U);
    EXPECT_EQ(ours.ends[3].second, KSP_DIVERGED_NANORINF);
    EXPECT_EQ(ours.own_iterations, 1);
    for (const int c : {0, 1, 2, 4}) {
      EXPECT_EQ(ours.ends[c], sound.ends[c]);
      expect_columns_near({ours.x[c]}, {sound.x[c]}, 1e-7);
    }
  }
  const auto ends =
      expect_together_and_same({diffusion(13), "-ksp_type cg -pc_type jacobi -ksp_max_it 9"},
                               loads(169, 5))
          .ends;
  EXPECT_EQ(ends.at(0).second, KSP_DIVERGED_ITS);
}

TEST(Columns, ThoseThatConvergeComeBackBetweenThoseThatDoNot) {
  Columns b = loads(169, 6);
  b[4] = b[1];
  const auto ends =
      expect_together_and_same(
          {diffusion(13), "-ksp_type cg -pc_type jacobi -ksp_max_it 30 -ksp_atol 1e-3"}, b)
          .ends;
  EXPECT_GT(ends.at(4).second, 0);
  EXPECT_LT(ends.at(2).second, 0);
}

TEST(Columns, ManyGoInBatches) {
  expect_together_and_same({diffusion(7), "-ksp_type cg -pc_type jacobi"}, loads(49, 67), 3);
  // One launch does not hold the orthogonalisations of so many.
  expect_together_and_same({diffusion(7), "-ksp_type gmres -pc_type jacobi"}, loads(49, 32));
}

TEST(Columns, AWatchedSolveTakesThemInTurn) {
  const Columns b = loads(169, 4);
  const Case which{diffusion(13), "-ksp_type cg -pc_type jacobi -ksp_monitor :/dev/null"};
  const ManySolved ours = solve_many(MATAIJSPTC, which, b);
  EXPECT_EQ(ours.own_iterations, 4);
  EXPECT_EQ(ours.ends, solve_many(MATAIJ, which, b, "-sptc_solvers never").ends);
}

TEST(Columns, AggregationGivesEachWhatItGetsAlone) {
  const Columns b = loads(900, 5);
  const Case which{diffusion(30), "-ksp_type cg -pc_type gamg -mg_levels_pc_type jacobi"};
  const ManySolved together = solve_many(MATAIJSPTC, which, b);
  const ManySolved alone = solve_many(MATAIJSPTC, which, b, "-ksp_monitor :/dev/null");
  EXPECT_EQ(together.ends, alone.ends);
  expect_columns_near(together.x, alone.x, 1e-10);
  // A cycle has several products for each of the iteration's.
  EXPECT_GT(together.block_products, 5 * together.ends.at(0).first);
  EXPECT_EQ(alone.block_products, 0);
}

TEST(Columns, ANarrowCycleStillGivesFullAccuracy) {
  const Columns b = loads(400, 5);
  for (const char* text : {"cg -pc_sptc_precision fp32", "gmres -pc_sptc_precision f16",
                           "cg -pc_sptc_precision f16 -mat_sptc_spmm_method condensed"}) {
    SCOPED_TRACE(text);
    const Case which{diffusion(20),
                     std::string("-pc_type gamg -mg_levels_pc_type jacobi -ksp_type ") + text};
    const ManySolved narrow = solve_many(MATAIJSPTC, which, b);
    const ManySolved wide =
        solve_many(MATAIJ, {which.matrix, "-pc_type jacobi -ksp_type cg -ksp_rtol 1e-13"}, b,
                   "-sptc_solvers never");
    EXPECT_GT(narrow.block_products, 20);
    for (const auto& [iterations, reason] : narrow.ends)
      EXPECT_TRUE(reason > 0 && iterations < 25) << iterations;
    expect_columns_near(narrow.x, wide.x, 1e-6);
    EXPECT_EQ(solve_many(MATAIJSPTC, which, b, "", false).x, narrow.x);
  }
}

/// Compares PCMatApply with PCApply, and returns how often the event ran in the first.
int events_in_dense_application(const Problem& problem, const char* event, int count = 6,
                                double tolerance = 1e-11) {
  PetscInt rows = 0;
  OK(MatGetSize(problem.matrix(), &rows, nullptr));
  const Columns b = loads(rows, count);
  Columns expected;
  for (const Vector& column : b) {
    const OwnedVec x = right_vec(problem.matrix(), {});
    OK(PCApply(problem.pc(), left_vec(problem.matrix(), column), x));
    expected.push_back(gathered(x));
  }
  const OwnedMat X = dense_for(problem.matrix(), b);
  const int before = count_of_event(event);
  OK(PCMatApply(problem.pc(), dense_for(problem.matrix(), b), X));
  const int events = count_of_event(event) - before;
  expect_columns_near(columns_of(X), expected, tolerance);
  return events;
}

TEST(DenseApplication, RunsOneCycleForAllColumns) {
  for (const char* more :
       {"", "-pc_mg_cycle_type w -pc_mg_galerkin", "-pc_mg_type full",
        ("-pc_mg_type full -pc_mg_cycle_type w -mg_coarse_ksp_type richardson "
         "-mg_coarse_ksp_max_it 2 -mg_coarse_pc_type jacobi"),
        "-pc_mg_type kaskade", "-pc_mg_multiplicative_cycles 2", "-mg_levels_pc_type sor",
        "-mg_levels_pc_type bjacobi -mg_levels_ksp_type richardson", "-mg_levels_pc_type asm"}) {
    SCOPED_TRACE(more);
    Problem problem({17, 1, 10}, std::string("-pc_type mg -pc_mg_levels 3 ") + more);
    problem.solve();
    EXPECT_EQ(events_in_dense_application(problem, "SptcCycle"), 1);
    EXPECT_THAT(problem.view(), HasSubstr("it takes blocks of up to 8 columns"));
  }
  Equation pair{17};
  pair.fields = 2;
  Problem problem(pair, "-pc_type mg -pc_mg_levels 3");
  problem.solve();
  EXPECT_EQ(events_in_dense_application(problem, "SptcCycle", 35), 2);
  OK(MatScale(problem.matrix(), 3));
  EXPECT_EQ(events_in_dense_application(problem, "SptcCycle"), 1);
}

TEST(DenseApplication, TakesTensorCoresInANarrowCycle) {
  for (const std::string method : {"condensed", "matched"}) {
    Problem problem(
        {17}, "-pc_type mg -pc_mg_levels 3 -pc_sptc_precision f16 -mat_sptc_spmm_method " + method);
    problem.solve();
    EXPECT_EQ(events_in_dense_application(problem, "SptcCycle", 6, 5e-3), 1);
    EXPECT_THAT(problem.view(), HasSubstr("on the finest level by " + method + " in f16"));
  }
}

TEST(DenseApplication, SweepsAllColumnsTogether) {
  for (const char* pc :
       {"sor", "sor -pc_sor_omega 1.2 -pc_sor_lits 2", "bjacobi", "bjacobi -sub_pc_type icc"}) {
    SCOPED_TRACE(pc);
    Problem problem({17, 1, 10}, std::string("-pc_type ") + pc);
    problem.solve();
    EXPECT_EQ(events_in_dense_application(problem, "SptcSweep"), 1);
  }
  Problem filled({17}, "-pc_type bjacobi -sub_pc_factor_levels 1");
  filled.solve();
  EXPECT_EQ(events_in_dense_application(filled, "SptcSweep"), 6);
  Problem scaled({17, 1, 10}, "-pc_type jacobi");
  scaled.solve();
  EXPECT_EQ(events_in_dense_application(scaled, "VecPointwiseMult"), 1);
}

TEST(DenseApplication, GoesByColumnsThroughACycleWithANullSpace) {
  Equation closed{17};
  closed.is_closed = true;
  closed.tells_null_space = {true, true};
  Problem problem(closed, "-pc_type mg -pc_mg_levels 3 -mg_coarse_pc_type svd");
  problem.solve();
  EXPECT_EQ(events_in_dense_application(problem, "SptcCycle"), 6);
}

}  // namespace
}  // namespace test
