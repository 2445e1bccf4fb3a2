// sptc's iterations have the residuals, the solutions and the endings of PETSc's.
#include <cmath>

#include "plugin/ksp/runs.hpp"

namespace test {
namespace {

const std::vector<std::string> methods{
    "cg",
    "gmres -ksp_gmres_restart 7",
    "fgmres -ksp_gmres_restart 9",
    "bcgs",
    "richardson -ksp_richardson_scale 0.9 -ksp_max_it 70",
    "chebyshev -ksp_chebyshev_eigenvalues 0.01,2 -ksp_max_it 70"};

Case with_method(const std::string& method, const std::string& more = "-pc_type jacobi") {
  return {diffusion(12, method[0] == 'c' ? 0 : 0.3), "-ksp_type " + method + " " + more};
}

/// Its residuals are sensitive to round-off.
double tolerance_of(const std::string& options) {
  return options.find("bcgs") != std::string::npos ? 1e-4 : 1e-7;
}

TEST(Methods, EachPreconditionerAndGuess) {
  for (const std::string& method : methods)
    for (const char* pc : {"jacobi", "sor", "bjacobi", "pbjacobi"})
      for (const char* guess : {"0", "1"}) {
        Case which = with_method(method, std::string("-ksp_rtol 1e-6 -pc_type ") + pc +
                                             " -ksp_initial_guess_nonzero " + guess);
        // With SOR and no monitor, PETSc's Richardson is one call of the preconditioner.
        if (method[0] == 'r' && pc[0] == 's') continue;
        expect_own_and_same(which, tolerance_of(method));
      }
}

TEST(Methods, AlwaysTakesTheProductsOfASolveHoweverSmall) {
  PetscInt64 products = 0;
  Case which = with_method("cg");
  which.solve = [&](KSP ksp, Mat A, Vec b, Vec x) {
    OK(KSPSolve(ksp, b, x));
    products = own_products(A);
  };
  const Solved ours = run(MATAIJSPTC, which, "-sptc_solvers always");
  // A team's products are those of its leader's copy.
  if (count_of_event("SptcHandOver") == 0) {
    EXPECT_GE(products, ours.iterations);
  }
  expect_same(ours, run(MATAIJ, which, "-sptc_solvers never"));
}

TEST(Methods, SidesAndNorms) {
  for (const char* method :
       {"cg -ksp_norm_type unpreconditioned", "cg -ksp_norm_type natural",
        "cg -ksp_norm_type none -ksp_max_it 9", "gmres -ksp_pc_side right",
        "gmres -ksp_pc_side right -ksp_gmres_restart 5 -ksp_initial_guess_nonzero",
        "gmres -ksp_gmres_restart 60", "bcgs -ksp_pc_side right -ksp_rtol 1e-5",
        "bcgs -ksp_pc_side right -ksp_initial_guess_nonzero -ksp_rtol 1e-5",
        "richardson -ksp_norm_type unpreconditioned -ksp_richardson_scale 0.1 -ksp_max_it 40",
        "richardson -ksp_norm_type none -ksp_richardson_scale 0.1 -ksp_max_it 4",
        "chebyshev -ksp_norm_type unpreconditioned -ksp_chebyshev_eigenvalues 0.1,13 -ksp_max_it 9",
        "chebyshev -ksp_norm_type none -ksp_chebyshev_eigenvalues 0.1,13 -ksp_max_it 3",
        "chebyshev -ksp_chebyshev_esteig 0,0.1,0,1.1 -ksp_max_it 20"})
    for (const char* pc : {"none", "jacobi", "bjacobi"})
      expect_own_and_same(with_method(method, std::string("-pc_type ") + pc), tolerance_of(method));
}

TEST(Methods, EndingsArePetscs) {
  for (const std::string& method : methods) {
    for (const char* limit : {"-ksp_max_it 1", "-ksp_max_it 7", "-ksp_atol 1", "-ksp_atol 1e9"})
      expect_own_and_same(with_method(method, std::string("-pc_type jacobi ") + limit),
                          tolerance_of(method));
    Case which = with_method(method);
    which.b.assign(144, 0);
    EXPECT_GT(expect_own_and_same(which).reason, 0);
    which.b[77] = NAN;
    EXPECT_EQ(run(MATAIJSPTC, which).reason, KSP_DIVERGED_NANORINF) << method;
  }
  EXPECT_EQ(expect_own_and_same(with_method("richardson -ksp_richardson_scale 3")).reason,
            KSP_DIVERGED_DTOL);
}

TEST(Methods, CgReportsWhatIsIndefinite) {
  const Matrix matrix = from_rows({{1, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, -0.5}});
  const Vector b{1, 1, 1, 1};
  EXPECT_EQ(expect_own_and_same({matrix, "-ksp_type cg -pc_type none", {}, {}, b}).reason,
            KSP_DIVERGED_INDEFINITE_MAT);
  Case which = with_method("cg");
  which.prepare = [](KSP, Mat A) { OK(MatShift(A, -3)); };
  EXPECT_LT(expect_own_and_same(which).reason, 0);
}

TEST(Methods, ASmallKrylovSpaceHoldsTheSolution) {
  const Matrix matrix = from_rows({{2, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 2, 0}, {0, 0, 0, 2}});
  for (const char* method : {"cg", "gmres", "fgmres", "bcgs"}) {
    const Case which{
        matrix, std::string("-pc_type none -ksp_type ") + method, {}, {}, {1, 1, 1, 1}};
    const Solved ours = run(MATAIJSPTC, which);
    EXPECT_EQ(ours.own_solves, 1);
    EXPECT_EQ(ours.iterations, 1);
    EXPECT_EQ(ours.reason, run(MATAIJ, which, "-sptc_solvers never").reason);
    EXPECT_THAT(ours.x, testing::Each(testing::DoubleEq(0.5)));
  }
}

TEST(Methods, NullSpacesAreRemoved) {
  for (const char* method : {"cg", "gmres", "gmres -ksp_pc_side right", "bcgs -ksp_rtol 1e-4"}) {
    Case which{diffusion(12), std::string("-pc_type jacobi -ksp_type ") + method};
    which.prepare = [](KSP, Mat A) {
      Owned<MatNullSpace, MatNullSpaceDestroy> constants;
      OK(MatShift(A, -0.05));
      OK(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, nullptr, constants.out()));
      OK(MatSetNullSpace(A, constants));
      OK(MatSetTransposeNullSpace(A, constants));
    };
    EXPECT_GT(expect_own_and_same(which, tolerance_of(method)).reason, 0);
  }
}

TEST(Methods, NewValuesAndLaterSolves) {
  for (const char* pc : {"jacobi", "bjacobi", "sor"}) {
    Case which = with_method("gmres", std::string("-pc_type ") + pc);
    which.solve = [](KSP ksp, Mat A, Vec b, Vec x) {
      OK(KSPSolve(ksp, b, x));
      OK(VecScale(b, 2));
      OK(MatShift(A, 1));
      OK(KSPSolve(ksp, b, x));
      OK(KSPSetReusePreconditioner(ksp, PETSC_TRUE));
      OK(MatShift(A, 1));
      OK(KSPSolve(ksp, x, x));
    };
    EXPECT_EQ(expect_own_and_same(which).own_solves, 3);
  }
}

TEST(Methods, EigenvalueEstimatesArePetscs) {
  for (const char* method :
       {"cg", "gmres", "cg -ksp_norm_type none", "gmres -ksp_norm_type none"}) {
    Vector found;
    Case which = with_method(method, "-pc_type jacobi -ksp_max_it 10");
    which.prepare = [](KSP ksp, Mat) { OK(KSPSetComputeSingularValues(ksp, PETSC_TRUE)); };
    which.solve = [&](KSP ksp, Mat, Vec b, Vec x) {
      std::array<PetscReal, 2> ends{};
      std::array<PetscReal, 10> real{};
      std::array<PetscReal, 10> imaginary{};
      PetscInt count = 0;
      OK(KSPSolve(ksp, b, x));
      OK(KSPComputeExtremeSingularValues(ksp, ends.data(), &ends[1]));
      OK(KSPComputeEigenvalues(ksp, 10, real.data(), imaginary.data(), &count));
      found.insert(found.end(), {ends[0], ends[1], real[0], real[9], 1.0 * count});
    };
    expect_own_and_same(which);
    for (std::size_t i = 0; i < 5; ++i) EXPECT_NEAR(found.at(5 + i), found[i], 1e-9) << method;
  }
}

TEST(Methods, WhatSptcLacksIsLeftToPetsc) {
  constexpr bool is_renamed = PETSC_VERSION_GE(3, 26, 0);
  for (const char* method :
       {"minres",
        is_renamed ? "gmres -ksp_orthogonalization mgs" : "gmres -ksp_gmres_modifiedgramschmidt",
        is_renamed ? "gmres -ksp_orthogonalization_cgs_refinement_type refine_always"
                   : "gmres -ksp_gmres_cgs_refinement_type refine_always",
        "cg -ksp_cg_single_reduction"}) {
    const Case which{diffusion(12), std::string("-pc_type jacobi -ksp_type ") + method};
    const Solved ours = run(MATAIJSPTC, which);
    EXPECT_EQ(ours.own_solves, 0) << method;
    expect_same(ours, run(MATAIJ, which, "-sptc_solvers never"));
  }
}

TEST(Methods, AnAbsoluteToleranceInsideTheCycleMeetsVectorsOfUnitLength) {
  const std::string cycle =
      "-pc_type mg -pc_mg_levels 1 -mg_levels_ksp_type cg -mg_levels_pc_type jacobi "
      "-mg_levels_ksp_norm_type unpreconditioned -mg_levels_ksp_convergence_test default "
      "-mg_levels_ksp_max_it 50 -mg_levels_ksp_atol 0.1 -ksp_rtol 1e-6";
  EXPECT_GT(expect_own_and_same({diffusion(12), "-ksp_type fgmres " + cycle}).iterations, 3);
}

TEST(Methods, ACycleAddsNoReductionToTheTwoOfGmres) {
  const auto reductions = [](bool by_sptc, const std::string& iterations) {
    const PetscLogDouble before = petsc_allreduce_ct;
    const Solved solved = run(
        by_sptc ? MATAIJSPTC : MATAIJ,
        {diffusion(30),
         "-ksp_type gmres -ksp_rtol 1e-14 -pc_type gamg -mg_levels_pc_type jacobi -ksp_max_it " +
             iterations},
        by_sptc ? "-sptc_solvers always" : "-sptc_solvers never");
    EXPECT_EQ(solved.own_solves > 0, by_sptc);
    EXPECT_EQ(solved.reason, KSP_DIVERGED_ITS);
    return petsc_allreduce_ct - before;
  };
  const auto of_three_iterations = [&](bool by_sptc) {
    const PetscLogDouble of_five = reductions(by_sptc, "5");
    return reductions(by_sptc, "8") - of_five;
  };
  const int hand_overs = count_of_event("SptcHandOver");
  const PetscLogDouble ours = of_three_iterations(true);
  // A team's coarsest level has the program's solver, whose reductions depend on PETSc's version.
  const bool has_teams = count_of_event("SptcHandOver") > hand_overs;
  EXPECT_LE(ours, has_teams ? of_three_iterations(false) : 2 * 3);
}

TEST(Watchers, AMonitorSeesEachIterate) {
  for (const std::string& method : methods) {
    std::vector<Solved> seen;
    Case which = with_method(method, "-pc_type jacobi -ksp_max_it 12");
    which.prepare = [&](KSP ksp, Mat) {
      const auto monitor = [](KSP solver, PetscInt i, PetscReal norm, void* context) {
        Solved& log = *static_cast<Solved*>(context);
        Vec x = nullptr;
        OwnedVec r;
        PetscReal true_norm = 0;
        OK(KSPBuildSolution(solver, nullptr, &x));
        log.x.push_back(gathered(x)[50]);
        OK(KSPBuildResidual(solver, nullptr, nullptr, r.out()));
        OK(VecNorm(r, NORM_2, &true_norm));
        log.history.insert(log.history.end(), {1.0 * i, norm, true_norm});
        return PetscErrorCode{};
      };
      OK(KSPMonitorSet(ksp, monitor, &seen.emplace_back(), nullptr));
    };
    expect_own_and_same(which);
    SCOPED_TRACE(method);
    EXPECT_GE(seen[1].x.size(), 12U);
    // PETSc's Chebyshev shows a monitor the iterate before that whose residual it gives.
    if (method[1] == 'h') {
      EXPECT_NEAR(seen[0].x[5], seen[1].x[6], 1e-9);
    } else {
      expect_same(seen[0], seen[1]);
    }
  }
}

TEST(Watchers, TheProgramsOwnTestDecides) {
  for (const std::string& method : methods) {
    std::vector<std::vector<PetscInt>> calls;
    Case which = with_method(method);
    which.prepare = [&](KSP ksp, Mat) {
      const auto test = [](KSP, PetscInt i, PetscReal, KSPConvergedReason* reason, void* context) {
        static_cast<std::vector<PetscInt>*>(context)->push_back(i);
        *reason = i == 11 ? KSP_CONVERGED_ATOL : KSP_CONVERGED_ITERATING;
        return PetscErrorCode{};
      };
      OK(KSPSetConvergenceTest(ksp, test, &calls.emplace_back(), nullptr));
    };
    EXPECT_EQ(expect_own_and_same(which).reason, KSP_CONVERGED_ATOL);
    EXPECT_EQ(calls[1], calls[0]) << method;
  }
}

TEST(Guests, BlockedAndSymmetricMatricesAreSolvedBySptc) {
  for (const char* type : {MATBAIJ, MATSBAIJ})
    for (const char* pc : {"jacobi", "bjacobi", "none"}) {
      Case which{diffusion(12), std::string("-ksp_type cg -pc_type ") + pc};
      which.options += " -mat_type aijsptc";
      SCOPED_TRACE(type + which.options);
      const Solved ours = run(type, which);
      EXPECT_EQ(ours.own_solves, 1);
      expect_same(ours, run(type, which, "-sptc_solvers never"));
    }
}

}  // namespace
}  // namespace test
