// In fp64 the fused cycle must give what PETSc's own does on the same levels.
#include <cmath>

#include "plugin/pc/problem.hpp"

namespace test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string mg = "-pc_type mg -pc_mg_levels 4 ";
const std::string gamg = "-pc_type gamg -pc_gamg_coarse_eq_limit 20 ";
constexpr double round_off = 1e-12;

Equation rippled() {
  Equation e;
  e.ripple = 0.5;
  return e;
}

std::vector<std::string> fused_options() {
  const std::string apart = "-pc_mg_distinct_smoothup -mg_levels_up_pc_type jacobi ";
  const std::string richardson = "-mg_levels_ksp_type richardson ";
  std::vector<std::string> all{
      "",
      "-pc_mg_cycle_type w",
      "-pc_mg_multiplicative_cycles 2",
      "-pc_mg_type full",
      "-pc_mg_type full -pc_mg_cycle_type w -mg_levels_ksp_max_it 1",
      "-pc_mg_type kaskade",
      apart + "-pc_mg_type kaskade -mg_levels_ksp_max_it 0",
      "-mg_levels_ksp_max_it 1",
      "-mg_levels_ksp_max_it 7",
      "-mg_levels_ksp_chebyshev_eigenvalues 0.3,2.1",
      richardson + "-mg_levels_ksp_richardson_scale 0.7 -mg_levels_ksp_max_it 3",
      "-mg_levels_pc_type none",
      "-mg_levels_pc_type sor -mg_levels_ksp_max_it 3",
      richardson + "-mg_levels_pc_type sor -mg_levels_pc_sor_omega 1.2 -pc_mg_type full",
      richardson + "-mg_levels_pc_type bjacobi",
      "-mg_levels_pc_type asm -mg_levels_sub_pc_type icc",
      "-mg_levels_pc_jacobi_type rowmax",
      apart + "-mg_levels_up_ksp_max_it 3 -pc_mg_cycle_type w",
      apart + "-mg_levels_up_ksp_max_it 0",
      apart + "-mg_levels_up_ksp_max_it 2 -mg_levels_ksp_max_it 0"};
  if (PETSC_VERSION_GE(3, 20, 0))
    all.emplace_back("-mg_levels_ksp_chebyshev_kind fourth -mg_levels_ksp_max_it 4");
  return all;
}

TEST(Cycle, IsPetscsUpToRoundOff) {
  for (const std::string& pc : {mg, mg + "-pc_mg_galerkin ", gamg}) {
    for (const std::string& options : fused_options()) {
      for (const Equation& equation : {Equation(), rippled()}) {
        SCOPED_TRACE(pc + options);
        Problem problem(equation, pc + options);
        EXPECT_LT(problem.deviation(), round_off);
        EXPECT_THAT(problem.view(), HasSubstr("level 0: the inverse"));
        EXPECT_THAT(problem.view(), Not(HasSubstr("MatMult")));
      }
    }
  }
}

TEST(Cycle, WorksInAnyUnits) {
  for (const double scale : {1e-300, 1e-170, 1e300}) {
    for (Equation equation : {Equation(), rippled()}) {
      equation.scale = scale;
      Problem problem(equation, mg + "-mg_levels_ksp_type richardson -mg_coarse_pc_type jacobi");
      OK(VecScale(problem.b, scale));
      EXPECT_LT(problem.deviation(), round_off) << scale;
      EXPECT_THAT(problem.view(), HasSubstr("the cycle is fused"));
    }
  }
}

TEST(Cycle, TakesLevelsThatExpectAGuess) {
  Equation equation;
  equation.has_guess = true;
  Problem problem(equation, mg);
  EXPECT_LT(problem.deviation(), round_off);
  EXPECT_THAT(problem.view(), HasSubstr("level 0: the inverse"));
}

TEST(Cycle, TakesRowsThatRepeat) {
  Equation large;
  large.side = 641;
  Problem problem(large, "-pc_type mg -pc_mg_levels 8");
  EXPECT_LT(problem.deviation(), 100 * round_off);
  EXPECT_THAT(problem.view(), HasSubstr("level 7: 2 + 2 steps by patterns in fp64"));
}

TEST(Cycle, LeavesToPetscWhatItCannotFuseAndSaysWhy) {
  for (const auto& [options, said] : std::vector<std::pair<std::string, std::string>>{
           {"-mg_levels_ksp_type gmres",
            "the cycle is left to PETSc, since its smoother is gmres with jacobi"},
           {"-mg_levels_pc_type sor -mg_levels_pc_sor_diagonal_shift 0.1",
            "its smoother is chebyshev with sor"},
           {"-mg_levels_pc_type bjacobi -mg_levels_sub_ksp_type gmres",
            "its smoother is chebyshev with bjacobi"},
           {"-mg_levels_2_ksp_type cg -pc_mg_cycle_type w", "from level 2 down, the cycle is left"},
           {"-mg_levels_1_ksp_type gmres", "from level 1 down"},
           {"-mg_levels_ksp_type richardson -mg_levels_ksp_richardson_self_scale",
            "not a recurrence"},
           {"-mg_levels_ksp_norm_type preconditioned", "tests for convergence"},
           {"-mg_levels_2_ksp_type cg -pc_mg_type full", "from level 2 down"},
           {"-mg_levels_2_ksp_type cg -pc_mg_type kaskade", "from level 2 down"},
           {"-mg_levels_ksp_converged_reason :/dev/null", "its solver has a viewer"},
           {"-mg_coarse_ksp_view :/dev/null", "its solver has a viewer"},
           {"-pc_mg_type additive", "it is additive"},
           {"-pc_sptc_fuse false", "-pc_sptc_fuse is false"},
           {"-sptc_solvers never", "-sptc_solvers is never"},
           {"-mg_coarse_ksp_type cg -mg_coarse_pc_type jacobi -mg_coarse_ksp_rtol 1e-14",
            "not a direct one"},
           {"-mg_coarse_pc_type bjacobi", "does not give what the inverse"},
           {"-pc_mg_levels 2", "too large for a dense inverse"}}) {
    SCOPED_TRACE(options);
    Problem problem(rippled(), mg + options);
    EXPECT_LT(problem.deviation(), 100 * round_off);
    EXPECT_THAT(problem.view(), HasSubstr(said));
  }
}

TEST(Cycle, TakesOutNullSpacesAsPetscDoes) {
  for (const std::string& pc : {mg, mg + "-pc_mg_type full ", gamg}) {
    for (const std::array sides : {std::array{true, false}, {false, true}, {true, true}}) {
      for (const double ripple : {0.0, 0.5}) {
        SCOPED_TRACE(pc + testing::PrintToString(sides));
        Equation closed;
        closed.ripple = ripple;
        closed.is_closed = true;
        closed.tells_null_space = sides;
        Problem problem(closed, pc + "-mg_coarse_pc_type svd");
        EXPECT_LT(problem.solve().residual, 1e-7);
        // Now it has a part in the null space.
        OK(VecShift(problem.b, 0.25));
        EXPECT_LT(problem.deviation(), 1000 * round_off);
        EXPECT_THAT(problem.view(), HasSubstr("less a null space"));
      }
    }
  }
}

TEST(Cycle, RunsUnderRichardsonAsPetscsDoes) {
  for (const std::string more :
       {"", "-ksp_max_it 3", "-ksp_rtol 0 -ksp_atol 1e-5", "-ksp_initial_guess_nonzero",
        "-pc_mg_distinct_smoothup -mg_levels_up_pc_type jacobi"}) {
    SCOPED_TRACE(more);
    const auto solved = [&](const std::string& solvers, Outcome* outcome) {
      Problem problem(rippled(),
                      (mg + more).append(" -ksp_type richardson -sptc_solvers " + solvers));
      OK(VecSet(problem.x, 2));
      *outcome = problem.solve();
      EXPECT_EQ(problem.view().find("is fused") != std::string::npos, solvers == "always");
      return gathered(problem.x);
    };
    Outcome ours{};
    Outcome stock{};
    EXPECT_THAT(solved("always", &ours),
                testing::Pointwise(testing::DoubleNear(1e-10), solved("never", &stock)));
    EXPECT_EQ(ours.iterations, stock.iterations);
    EXPECT_EQ(ours.reason, stock.reason);
  }
}

TEST(Cycle, LeavesToPetscANullSpaceThatIsNone) {
  Problem problem({}, mg);
  EXPECT_LT(problem.deviation(), round_off);
  Owned<MatNullSpace, MatNullSpaceDestroy> constants;
  OK(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, nullptr, constants.out()));
  OK(MatSetNullSpace(problem.matrix(), constants));
  EXPECT_LT(problem.deviation(), round_off);
  EXPECT_THAT(problem.view(), HasSubstr("does not map its null space to zero"));
}

TEST(Cycle, TakesOtherTypesAndForcedMethodsThroughMatMult) {
  Equation stencil;
  stencil.type = MATSTENCILSPTC;
  Equation fields = rippled();
  fields.fields = 2;
  fields.type = MATAIJ;
  for (const auto& [equation, options] :
       {std::pair(stencil, ""), {fields, "-pc_sptc"}, {Equation(), "-mat_sptc_method sliced"}}) {
    Problem problem(equation, mg + options);
    EXPECT_LT(problem.deviation(), round_off);
    EXPECT_THAT(problem.view(), HasSubstr("the cycle is fused"));
    if (equation.fields == 1) {
      EXPECT_THAT(problem.view(), HasSubstr("steps by MatMult"));
    }
  }
}

TEST(Cycle, InterpolatesSeveralFieldsItself) {
  Equation e = rippled();
  e.fields = 3;
  Problem problem(e, mg);
  EXPECT_LT(problem.deviation(), round_off);
  EXPECT_THAT(problem.view(), Not(HasSubstr("MatMult")));
  Mat interpolation = nullptr;
  OK(PCMGGetInterpolation(problem.pc(), 3, &interpolation));
  OK(MatMAIJGetAIJ(interpolation, &interpolation));
  OK(MatScale(interpolation, 0.5));
  EXPECT_LT(problem.deviation(), round_off);
  EXPECT_THAT(problem.view(), HasSubstr("the cycle is fused"));
}

TEST(Cycle, TakesHostVectors) {
  Problem problem(rippled(), gamg);
  PetscInt size = 0;
  OK(VecGetLocalSize(problem.x, &size));
  OK(VecDestroy(problem.b.out()));
  OK(VecCreateGhost(PETSC_COMM_WORLD, size, PETSC_DETERMINE, 0, nullptr, problem.b.out()));
  OK(VecSetRandom(problem.b, nullptr));
  EXPECT_LT(problem.deviation(), round_off);
  EXPECT_EQ(problem.view().find("copied their vectors") != std::string::npos, on_gpu());
}

TEST(Cycle, FollowsEveryChange) {
  for (const std::string& pc :
       {mg + "-pc_mg_galerkin", gamg, gamg + "-pc_gamg_reuse_interpolation false",
        gamg + "-ksp_reuse_preconditioner"}) {
    SCOPED_TRACE(pc);
    Problem problem({}, pc);
    const auto check = [&] {
      EXPECT_GT(problem.solve().reason, 0);
      EXPECT_LT(problem.deviation(), round_off);
      EXPECT_THAT(problem.view(), HasSubstr("the cycle is fused"));
    };
    check();
    OK(MatScale(problem.matrix(), 1.05));
    check();
    problem.equation.ripple = 0.05;
    assemble_equation(problem.equation, problem.grid, problem.matrix());
    check();
    KSP smoother = nullptr;
    OK(PCMGGetSmoother(problem.pc(), 1, &smoother));
    OK(KSPSetTolerances(smoother, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT, 1));
    check();
    OK(KSPChebyshevSetEigenvalues(smoother, 2.5, 0.5));
    check();
  }
}

Equation large_grid(const char* type) {
  Equation e;
  e.side = 256 * (1 + ranks()) + 1;
  e.wind = 10;
  e.type = type;
  return e;
}

const std::string bounded_mg =
    "-pc_type mg -pc_mg_levels 7 -mg_levels_ksp_max_it 4 -mg_levels_ksp_chebyshev_eigenvalues "
    "0.2,2.2 ";

TEST(OnePass, TakesConstantStencilsOfEitherType) {
  for (const char* type : {MATAIJSPTC, MATSTENCILSPTC}) {
    SCOPED_TRACE(type);
    Problem problem(large_grid(type), bounded_mg);
    EXPECT_LT(problem.deviation(), 100 * round_off);
    EXPECT_THAT(problem.view(), HasSubstr("level 6: 4 + 4 steps in one pass by "));
    EXPECT_THAT(problem.view(), HasSubstr("level 5: 4 + 4 steps by "));
  }
}

TEST(OnePass, NoticesASingleEntryThatDiffers) {
  Problem problem(large_grid(MATAIJSPTC), bounded_mg);
  const MatStencil row{0, 100, 100, 0};
  const MatStencil column{0, 100, 101, 0};
  const PetscScalar change = 1e-9;
  if (PetscGlobalRank == 0)
    OK(MatSetValuesStencil(problem.matrix(), 1, &row, 1, &column, &change, ADD_VALUES));
  assemble(problem.matrix());
  EXPECT_LT(problem.deviation(), 100 * round_off);
  EXPECT_THAT(problem.view(), HasSubstr("level 6: 4 + 4 steps by patterns"));
}

TEST(OnePass, IsAPolynomialPreconditionerByItself) {
  const std::string options =
      "-pc_type jacobi -pc_sptc_degree 8 -pc_sptc_ksp_chebyshev_eigenvalues 0.02,2.2 ";
  const auto result_with = [&](const std::string& more, bool at_once) {
    Problem problem(large_grid(MATAIJSPTC), options + more);
    PC pc = nullptr;
    OK(KSPGetPC(problem.ksp, &pc));
    OK(PCApply(pc, problem.b, problem.x));
    EXPECT_EQ(problem.view().find("8 steps in one pass") != std::string::npos, at_once);
    return gathered(problem.x);
  };
  const Vector stock = result_with("-pc_sptc_fuse false", false);
  const double size = *std::max_element(stock.begin(), stock.end());
  EXPECT_THAT(result_with("", true),
              testing::Pointwise(testing::DoubleNear(round_off * size), stock));
  EXPECT_THAT(result_with("-pc_sptc_precision f16", true),
              testing::Pointwise(testing::DoubleNear(0.01 * size), stock));
}

TEST(Polynomial, CutsTheIterationsOfJacobi) {
  const std::string options = "-ksp_type cg -ksp_norm_type unpreconditioned -pc_type jacobi ";
  const PetscInt plain = Problem(rippled(), options).solve().iterations;
  const PetscInt by_petsc =
      Problem(rippled(), options + "-pc_sptc_degree 5 -pc_sptc_fuse false").solve().iterations;
  for (const char* precision : {"fp64", "fp32"}) {
    Problem problem(rippled(), options + "-pc_sptc_degree 5 -pc_sptc_precision " + precision);
    const Outcome outcome = problem.solve();
    EXPECT_LT(outcome.residual, 2e-10);
    EXPECT_LT(3 * outcome.iterations, plain);
    EXPECT_NEAR(outcome.iterations, by_petsc, 0.15 * by_petsc);
    EXPECT_THAT(problem.view(), ContainsRegex(std::string("5 steps by [a-z]+ in ") + precision));
  }
}

TEST(Polynomial, RefusesBadDegrees) {
  for (const auto& [text, said] : {std::pair("-pc_type jacobi -pc_sptc_degree 0", "from 1 to 64"),
                                   {"-pc_type gamg -pc_sptc_degree 3", "needs -pc_type jacobi"}}) {
    const ScopedOptions options(text);
    Owned<PC, PCDestroy> pc;
    OK(PCCreate(PETSC_COMM_SELF, pc.out()));
    EXPECT_THAT(error_of([&] { return PCSetFromOptions(pc); }), HasSubstr(said));
  }
}

}  // namespace
}  // namespace test
