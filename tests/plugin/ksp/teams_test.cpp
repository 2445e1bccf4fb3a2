// Ranks that hand their rows to a leader get what they would have got by themselves. These run with
// -sptc_ranks_per_leader, or on ranks that share a GPU.
#include "plugin/ksp/runs.hpp"
#include "plugin/pc/problem.hpp"

namespace test {
namespace {

void expect_handed_over(const Case& which, double tolerance = 1e-7) {
  const int before = count_of_event("SptcHandOver");
  expect_own_and_same(which, tolerance);
  EXPECT_GT(count_of_event("SptcHandOver"), before) << which.options;
}

TEST(Teams, BlocksAndLocalSweepsStayThoseOfTheRanks) {
  for (const char* pc : {"bjacobi", "bjacobi -sub_pc_type icc", "bjacobi -sub_pc_type sor", "sor",
                         "sor -pc_sor_local_forward -pc_sor_omega 1.3", "jacobi", "none"})
    expect_handed_over({diffusion(13), std::string("-ksp_type gmres -pc_type ") + pc});
}

TEST(Teams, AggregationConvergesAsPetscsDoes) {
  const Case which{diffusion(40), "-ksp_type cg -pc_type gamg -mg_levels_pc_type jacobi"};
  const int before = count_of_event("SptcHandOver");
  const Solved ours = run(MATAIJSPTC, which);
  const Solved stock = run(MATAIJ, which, "-sptc_solvers never");
  EXPECT_GT(count_of_event("SptcHandOver"), before);
  EXPECT_GE(ours.own_solves, 1);
  EXPECT_EQ(ours.reason, KSP_CONVERGED_RTOL);
  EXPECT_LE(ours.iterations, stock.iterations * 1.1 + 1);
  for (std::size_t i = 0; i < stock.x.size(); ++i)
    ASSERT_NEAR(ours.x[i], stock.x[i], 1e-6 * std::fabs(stock.x[i]));
}

TEST(Teams, GeometricMultigridKeepsItsIterates) {
  for (const char* more : {"", "-mg_levels_pc_type sor", "-pc_mg_galerkin -pc_mg_cycle_type w",
                           "-pc_mg_type full -mg_levels_pc_type bjacobi"}) {
    const std::string options = std::string("-pc_type mg -pc_mg_levels 3 ") + more;
    Equation stock;
    stock.type = MATAIJ;
    const Outcome expected = Problem(stock, options + " -sptc_solvers never").solve();
    const int before = count_of_event("SptcHandOver");
    const Outcome found = Problem({}, options).solve();
    EXPECT_GT(count_of_event("SptcHandOver"), before) << options;
    EXPECT_EQ(found.iterations, expected.iterations) << options;
    EXPECT_NEAR(found.residual, expected.residual, 1e-3 * expected.residual) << options;
  }
}

TEST(Teams, AReusedCycleSmoothsWithTheDiagonalThatPetscTakes) {
  const auto residual = [](const char* type, const std::string& more) {
    Equation equation;
    equation.type = type;
    Problem problem(equation, "-pc_type mg -pc_mg_levels 3 -ksp_max_it 2" + more);
    problem.solve();
    OK(KSPSetReusePreconditioner(problem.ksp, PETSC_TRUE));
    OK(MatShift(problem.matrix(), 0.5));
    return problem.solve().residual;
  };
  const double expected = residual(MATAIJ, " -sptc_solvers never");
  const int before = count_of_event("SptcHandOver");
  EXPECT_NEAR(residual(MATAIJSPTC, ""), expected, 1e-6 * expected);
  EXPECT_GT(count_of_event("SptcHandOver"), before);
}

TEST(Teams, ACycleOutlivesAMatrixThatIsNotFinite) {
  Case which{diffusion(40),
             "-ksp_type cg -pc_type gamg -mg_levels_pc_type jacobi -pc_gamg_use_sa_esteig 0"};
  which.solve = [](KSP ksp, Mat A, Vec b, Vec x) {
    OwnedMat sound;
    OK(MatDuplicate(A, MAT_COPY_VALUES, sound.out()));
    OK(KSPSolve(ksp, b, x));
    OK(MatShift(A, NAN));
    OK(KSPSolve(ksp, b, x));
    OK(MatCopy(sound, A, SAME_NONZERO_PATTERN));
    OK(KSPSolve(ksp, b, x));
  };
  const Solved ours = run(MATAIJSPTC, which);
  EXPECT_EQ(ours.reason, KSP_CONVERGED_RTOL);
  EXPECT_GE(ours.own_solves, 2);
}

TEST(Teams, OtherPreconditionersStayWithTheirRanks) {
  for (const char* pc : {"asm", "bjacobi -sub_pc_type lu", "redundant", "sor -pc_sor_its 2"}) {
    const Case which{diffusion(13), std::string("-ksp_type gmres -pc_type ") + pc};
    expect_same(run(MATAIJSPTC, which), run(MATAIJ, which, "-sptc_solvers never"));
  }
}

}  // namespace
}  // namespace test
