#include <petscts.h>

#include "plugin/stencil/grids.hpp"

namespace test {
namespace {

using Hook = std::function<void(TS)>;

/// All that a program could see of a solve.
struct History {
  Vector values;
  Vector times;
  std::string view;
};

History* recording = nullptr;

void record(Vec u, PetscReal time) {
  for (const double value : gathered(u)) recording->values.push_back(value);
  recording->times.push_back(time);
}

void solve(TS ts) { OK(TSSolve(ts, nullptr)); }

History integrate(Mat A, const std::string& settings, const Hook& run) {
  const ScopedOptions options(settings);
  History history;
  recording = &history;
  PetscInt size = 0;
  OK(MatGetSize(A, &size, nullptr));
  const OwnedVec u = right_vec(A, random_vector(size));
  Owned<TS, TSDestroy> ts;
  OK(TSCreate(PETSC_COMM_WORLD, ts.out()));
  OK(TSSetProblemType(ts, TS_LINEAR));
  OK(TSSetRHSFunction(ts, nullptr, TSComputeRHSFunctionLinear, nullptr));
  OK(TSSetRHSJacobian(ts, A, A, TSComputeRHSJacobianConstant, nullptr));
  OK(TSSetTimeStep(ts, 0.004));
  OK(TSSetMaxTime(ts, 0.061));
  OK(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_MATCHSTEP));
  OK(TSSetSolution(ts, u));
  OK(TSSetFromOptions(ts));
  run(ts);
  PetscReal time = 0;
  PetscInt steps = 0;
  OK(TSGetTime(ts, &time));
  OK(TSGetStepNumber(ts, &steps));
  record(u, time);
  history.times.push_back(steps);
  history.view = viewed([&](PetscViewer viewer) { return TSView(ts, viewer); });
  return history;
}

/// Returns our view.
std::string expect_stock_results(Mat ours, Mat plain, const std::string& scheme,
                                 const std::string& more, const Hook& run = solve) {
  SCOPED_TRACE(scheme + " " + more);
  const std::string options =
      (scheme.empty() ? "-ts_type euler " : "-ts_type rk -ts_rk_type " + scheme + " ") + more;
  const History found = integrate(ours, options, run);
  const History expected = integrate(plain, options + " -sptc_solvers never", run);
  EXPECT_THAT(found.values, testing::Pointwise(testing::DoubleNear(1e-12), expected.values));
  EXPECT_THAT(found.times, testing::Pointwise(testing::DoubleNear(1e-13), expected.times));
  return found.view;
}

auto says(const char* pattern) { return testing::ContainsRegex(pattern); }

TEST(Steps, FusedOrNotGiveTheStockResults) {
  for (const Shape& shape : usual_shapes()) {
    const OwnedDM da = make_da(shape);
    for (const Medium medium : {Medium::constant, Medium::walls, Medium::rough}) {
      SCOPED_TRACE(describe(shape) + ", medium " + std::to_string(static_cast<int>(medium)));
      const ScopedOptions options("-mat_sptc_method direct");
      const OwnedMat ours = assembled_on(da, MATSTENCILSPTC, medium);
      const OwnedMat plain = assembled_on(da, MATAIJ, medium);
      EXPECT_THAT(expect_stock_results(ours, plain, "", "-ts_sptc_steps 3"),
                  says("12 steps in runs, 3 to a halo"));
      EXPECT_THAT(expect_stock_results(ours, plain, "4", ""), says("12 steps in runs"));
      EXPECT_THAT(expect_stock_results(ours, plain, "2a", "-ts_sptc_steps 2"),
                  says("fused products"));
    }
  }
}

class HeatSteps : public testing::Test {
 protected:
  std::string compare(const std::string& scheme, const std::string& more, const Hook& run = solve) {
    return expect_stock_results(ours_, plain_, scheme, more, run);
  }

  OwnedDM da_ = make_da({{40, 24}, {none, periodic}, 1, 1, DMDA_STENCIL_STAR, false});
  OwnedMat ours_ = assembled_on(da_, MATSTENCILSPTC, Medium::walls);
  OwnedMat plain_ = assembled_on(da_, MATAIJ, Medium::walls);
};

TEST_F(HeatSteps, EverySchemeIsServed) {
  for (const char* scheme : {"1fe", "2a", "3", "3bs", "4", "5f", "5dp", "5bs", "8vr"})
    EXPECT_THAT(compare(scheme, "-ts_adapt_type none"), testing::Not(says("because")));
}

/// PETSc's versions differ in the options for these.
Hook solve_with(PetscReal step, PetscInt ssp_stages = 0) {
  return [=](TS ts) {
    OK(TSSetTimeStep(ts, step));
    if (ssp_stages > 0) OK(TSSSPSetNumStages(ts, ssp_stages));
    solve(ts);
  };
}

TEST_F(HeatSteps, SoAreThoseThatPreserveStrongStability) {
  for (const auto& [scheme, stages] :
       {std::pair("rks2", 5), {"rks2", 3}, {"rks3", 9}, {"rk104", 10}})
    EXPECT_THAT(
        compare("", std::string("-ts_type ssp -ts_ssp_type ") + scheme, solve_with(0.004, stages)),
        says("1. steps in runs"));
}

TEST_F(HeatSteps, AnAssembledMatrixServesToo) {
  const OwnedMat assembled = assembled_on(da_, MATAIJSPTC, Medium::walls);
  for (const char* scheme : {"", "4"})
    EXPECT_THAT(expect_stock_results(assembled, plain_, scheme, "-sptc_solvers always"),
                says("1. steps in runs"));
  EXPECT_THAT(expect_stock_results(assembled, plain_, "", ""), says("too small to gain"));
  EXPECT_THAT(compare("", "-sptc_solvers never"), says("16 by PETSc.*-sptc_solvers is never"));
}

TEST_F(HeatSteps, SwitchingSptcOnKeepsTheProgramsScheme) {
  for (const std::string type : {TSBEULER, TSRK, TSSSP}) {
    SCOPED_TRACE(type);
    const auto with_own_scheme = [&](const std::string& text) {
      return [&type, text](TS ts) {
        OK(TSSetType(ts, type.c_str()));
        if (type == TSRK) OK(TSRKSetType(ts, TSRK4));
        const ScopedOptions options("-ksp_rtol 1e-14 " + text);
        OK(TSSetFromOptions(ts));
        solve(ts);
      };
    };
    const OwnedMat adopted = assembled_on(da_, MATAIJ, Medium::walls);
    const History found = integrate(adopted, "", with_own_scheme("-ts_type sptc"));
    EXPECT_THAT(found.values,
                testing::Pointwise(testing::DoubleNear(1e-12),
                                   integrate(plain_, "", with_own_scheme("")).values));
    EXPECT_THAT(found.view, testing::HasSubstr("type: " + type));
    EXPECT_EQ(found.view.find("steps in runs") != std::string::npos, type != TSBEULER);
  }
  EXPECT_THAT(
      integrate(ours_, "-ts_type sptc -ts_rk_type 2a -ts_adapt_type none", solve).values,
      testing::Pointwise(
          testing::DoubleNear(1e-12),
          integrate(plain_, "-ts_type rk -ts_rk_type 2a -ts_adapt_type none", solve).values));
}

TEST_F(HeatSteps, ALoopLikeThatOfTSSolveGetsOneStepACall) {
  EXPECT_THAT(compare("", "",
                      [](TS ts) {
                        for (int step = 0; step < 5; ++step) {
                          for (const auto call : {TSPreStep, TSStep, TSPostEvaluate, TSPostStep})
                            OK(call(ts));
                        }
                      }),
              says(" 0 steps in runs.*; 5 one at a time"));
}

class PeriodicHeat : public testing::Test {
 protected:
  OwnedDM da_ = make_da({{24, 16}, {periodic, periodic}, 1, 1, DMDA_STENCIL_STAR, false});
  OwnedMat matrix_ = from_terms(
      da_,
      {{{0, 0, 0, 0}, {0, 0, -1, 0}, {0, 0, 1, 0}, {0, -1, 0, 0}, {0, 1, 0, 0}}, {-4, 1, 1, 1, 1}});
};

TEST_F(PeriodicHeat, FewerStepsAreFusedWhereRoundOffWouldShow) {
  EXPECT_THAT(expect_stock_results(matrix_, matrix_, "4", "-ts_sptc_steps 64 -ts_max_time 30",
                                   solve_with(0.33)),
              says("[1-9]. steps in runs, 6 to a halo"));
  EXPECT_THAT(expect_stock_results(matrix_, matrix_, "", "-ts_type ssp -ts_max_time 27",
                                   solve_with(4.5, 21)),
              says("right-hand side, because round-off would grow"));
}

TEST_F(PeriodicHeat, AConstantStaysConstant) {
  for (const auto& [scheme, step] : {std::pair("1fe", 3e-7), {"1fe", 0.11}, {"4", 3e-7}}) {
    for (const bool is_watched : {false, true}) {
      const Hook run = solve_with(step);
      const History history = integrate(
          matrix_,
          std::string("-ts_max_steps 600 -ts_max_time 1e9 -ts_type rk -ts_rk_type ") + scheme,
          [&](TS ts) {
            Vec u = nullptr;
            OK(TSGetSolution(ts, &u));
            OK(VecSet(u, 300));
            if (is_watched) OK(TSSetPostStep(ts, [](TS) { return PetscErrorCode{}; }));
            run(ts);
          });
      EXPECT_THAT(history.values, testing::Each(300)) << scheme << " " << step;
      EXPECT_THAT(history.view, testing::Not(says("because")));
    }
  }
}

TEST_F(HeatSteps, NeedNoAssembledCopy) {
  compare("4", "");
  EXPECT_THAT(viewed(ours_), testing::Not(says("aij copy")));
}

TEST_F(HeatSteps, EndWhereTheStockOnesDo) {
  for (const char* end :
       {"-ts_exact_final_time stepover", "-ts_exact_final_time matchstep -ts_max_time 0.08",
        "-ts_max_steps 11", "-ts_max_steps 0", "-ts_max_time 0.001"})
    compare("", end);
  const auto into_own_vector = [](TS ts) {
    Vec u = nullptr;
    OK(TSGetSolution(ts, &u));
    OK(TSSolve(ts, u));
  };
  EXPECT_THAT(
      compare("5dp", "-ts_adapt_type none -ts_exact_final_time interpolate", into_own_vector),
      says("1. steps in runs"));
  compare("3", "", [](TS ts) {
    std::array<PetscReal, 3> times{0, 0.0301, 0.09};
    OK(TSSetTimeSpan(ts, 3, times.data()));
    solve(ts);
  });
}

TEST_F(HeatSteps, MonitorsAndHooksSeeEveryStep) {
  const auto monitor = [](TS ts, PetscInt step, PetscReal time, Vec u,
                          void* /*context*/) -> PetscErrorCode {
    record(u, time);
    if (step % 3 != 2) return 0;
    OwnedVec between;
    OK(VecDuplicate(u, between.out()));
    OK(TSInterpolate(ts, time - 1e-4, between));
    record(between, time);
    return 0;
  };
  EXPECT_THAT(compare("5dp", "-ts_adapt_type none",
                      [&](TS ts) {
                        OK(TSMonitorSet(ts, monitor, nullptr, nullptr));
                        solve(ts);
                      }),
              says(" 0 steps in runs.*; 16 one at a time"));
  const auto damp = [](TS ts) -> PetscErrorCode {
    Mat A = nullptr;
    OK(TSGetRHSJacobian(ts, &A, nullptr, nullptr, nullptr));
    return MatScale(A, 0.9);
  };
  for (const auto set : {TSSetPreStep, TSSetPostStep, TSSetPostEvaluate}) {
    compare("4", "", [&](TS ts) {
      OK(set(ts, damp));
      solve(ts);
    });
  }
}

TEST_F(HeatSteps, TSStepTakesOneAndMayBeRolledBack) {
  compare("2a", "-ts_adapt_type none", [](TS ts) {
    for (int step = 0; step < 3; ++step) {
      OK(TSPreStep(ts));
      OK(TSStep(ts));
    }
    OK(TSRollBack(ts));
    OK(TSStep(ts));
  });
}

TEST_F(HeatSteps, OthersGoStageByStageWithTheReason) {
  EXPECT_THAT(compare("3bs", ""), says("right-hand side, because the step size adapts"));
  EXPECT_THAT(expect_stock_results(plain_, plain_, "4", ""), testing::Not(says("sptc")));
  const auto square = [](TS, PetscReal, Vec u, Vec f, void*) { return VecPointwiseMult(f, u, u); };
  EXPECT_THAT(compare("4", "",
                      [&](TS ts) {
                        OK(TSSetRHSFunction(ts, nullptr, square, nullptr));
                        solve(ts);
                      }),
              says("TSComputeRHSFunctionLinear"));
}

TEST_F(HeatSteps, ImplicitSchemesWorkOnTheMatrix) {
  const char* settings = "-ts_type beuler -ts_max_steps 3 -ksp_rtol 1e-13 -pc_type jacobi";
  EXPECT_THAT(
      integrate(ours_, settings, solve).values,
      testing::Pointwise(testing::DoubleNear(1e-10), integrate(plain_, settings, solve).values));
}

TEST(Steps, ABadOptionNamesTheGoodValues) {
  const ScopedOptions options("-ts_type sptc -ts_sptc_steps 65");
  Owned<TS, TSDestroy> ts;
  OK(TSCreate(PETSC_COMM_WORLD, ts.out()));
  EXPECT_THAT(error_of([&] { return TSSetFromOptions(ts); }), testing::HasSubstr("from 1 to 64"));
}

}  // namespace
}  // namespace test
