// Steps with the program's own right-hand side.
#include <petscts.h>

#include <cmath>

#include "plugin/stencil/grids.hpp"

namespace test {
namespace {

using testing::HasSubstr;
using Hook = std::function<void(TS)>;

constexpr const char* fused = "with fused updates around the right-hand side";

/// u' = -A u + sin(50 t) f, and all that the program sees of it.
struct Problem {
  Mat A;
  OwnedVec source;
  /// The end of the right-hand side.
  std::function<void(Vec u, Vec slope)> more;
  Vector seen{};
  std::string view{};

  void see(Vec v, PetscReal time) {
    for (const double value : gathered(v)) seen.push_back(value);
    seen.push_back(time);
  }

  static Problem& of(TS ts) {
    Problem* problem = nullptr;
    OK(TSGetApplicationContext(ts, &problem));
    return *problem;
  }

  static PetscErrorCode slope_of(TS ts, PetscReal time, Vec u, Vec slope, void* /*context*/) {
    OK(MatMult(of(ts).A, u, slope));
    OK(VecScale(slope, -1));
    OK(VecAXPY(slope, std::sin(50 * time), of(ts).source));
    if (of(ts).more) of(ts).more(u, slope);
    return 0;
  }
};

class OwnRightHandSide : public testing::Test {
 protected:
  Problem solve(Mat A, const std::string& settings, const Hook& prepare) {
    const ScopedOptions options(settings);
    Problem problem{A, right_vec(A, ramp(size_)), more_};
    const OwnedVec u = right_vec(A, random_vector(size_), vectors_);
    Owned<TS, TSDestroy> ts;
    OK(TSCreate(PETSC_COMM_WORLD, ts.out()));
    OK(TSSetApplicationContext(ts, &problem));
    OK(TSSetRHSFunction(ts, nullptr, Problem::slope_of, nullptr));
    OK(TSSetTimeStep(ts, 0.02));
    OK(TSSetMaxTime(ts, 0.13));
    OK(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_MATCHSTEP));
    OK(TSSetSolution(ts, u));
    OK(TSSetFromOptions(ts));
    if (prepare) prepare(ts);
    const int events = count_of_event("SptcStep");
    OK(TSSolve(ts, u));
    PetscReal time = 0;
    PetscInt rejections = 0;
    OK(TSGetSolveTime(ts, &time));
    OK(TSGetStepNumber(ts, &steps_));
    OK(TSGetStepRejections(ts, &rejections));
    rejections_ = rejections;
    events_ = count_of_event("SptcStep") - events;
    problem.see(u, time);
    problem.seen.insert(problem.seen.end(), {1.0 * steps_, 1.0 * rejections});
    problem.view = viewed([&](PetscViewer viewer) { return TSView(ts, viewer); });
    return problem;
  }

  void expect_fused_like_stock(const std::string& settings, const Hook& prepare = {}) {
    SCOPED_TRACE(settings);
    const Problem expected = solve(plain_, settings + " -sptc_solvers never", prepare);
    EXPECT_EQ(events_, 0);
    const Problem found = solve(ours_, settings + " -ts_sptc", prepare);
    EXPECT_THAT(found.seen, testing::Pointwise(testing::DoubleNear(1e-8), expected.seen));
    EXPECT_EQ(events_, steps_);
    EXPECT_THAT(found.view, HasSubstr(std::to_string(steps_) + " " + fused));
  }

  const std::array<const char*, 7> schemes_{"-ts_type euler",
                                            "-ts_type rk -ts_rk_type 4",
                                            "-ts_type rk -ts_rk_type 3bs",
                                            "-ts_type rk -ts_rk_type 8vr -ts_adapt_type none",
                                            "-ts_type ssp -ts_ssp_type rks2",
                                            "-ts_type ssp -ts_ssp_type rks3 -ts_ssp_nstages 9",
                                            "-ts_type ssp -ts_ssp_type rk104"};
  const PetscInt size_ = 23 * 18 * 2;
  OwnedDM da_ = make_da({{23, 18}, {none, periodic}, 2, 1, DMDA_STENCIL_STAR, false});
  OwnedMat ours_ = assembled_on(da_, MATSTENCILSPTC, Medium::scaled);
  OwnedMat plain_ = assembled_on(da_, MATAIJ, Medium::scaled);
  std::function<void(Vec, Vec)> more_;
  VecType vectors_ = nullptr;
  PetscInt steps_ = 0;
  PetscInt rejections_ = 0;
  int events_ = 0;
};

TEST_F(OwnRightHandSide, EverySchemeGivesTheStockResults) {
  for (const char* scheme : schemes_) expect_fused_like_stock(scheme);
}

TEST_F(OwnRightHandSide, StepsAreRejectedAndInterpolatedAsPetscsAre) {
  expect_fused_like_stock(
      "-ts_type rk -ts_rk_type 5dp -ts_rtol 1e-6 -ts_atol 1e-6 -ts_exact_final_time interpolate",
      [](TS ts) { OK(TSSetTimeStep(ts, 0.12)); });
  EXPECT_GT(rejections_, 0);
}

TEST_F(OwnRightHandSide, CallbacksSeeEveryStage) {
  for (const char* scheme : schemes_) {
    expect_fused_like_stock(scheme, [](TS ts) {
      TSAdapt adapt = nullptr;
      OK(TSGetAdapt(ts, &adapt));
      OK(TSSetPreStage(ts, [](TS of, PetscReal time) {
        Vec u = nullptr;
        OK(TSGetSolution(of, &u));
        Problem::of(of).see(u, time);
        // One that is set during a step counts at once.
        return TSSetPostStage(of, [](TS again, PetscReal at, PetscInt stage, Vec* stages) {
          Problem::of(again).see(stages[stage], at);
          return PetscErrorCode{};
        });
      }));
      OK(TSAdaptSetCheckStage(adapt, [](TSAdapt, TS of, PetscReal time, Vec stage, PetscBool* ok) {
        Problem::of(of).see(stage, time);
        *ok = PETSC_TRUE;
        return PetscErrorCode{};
      }));
    });
  }
}

TEST_F(OwnRightHandSide, AMonitorFindsTheStagesAndTheProgramsFunction) {
  const auto monitor = [](TS ts, PetscInt step, PetscReal time, Vec, void*) -> PetscErrorCode {
    PetscErrorCode (*function)(TS, PetscReal, Vec, Vec, void*) = nullptr;
    PetscInt count = 0;
    Vec* stages = nullptr;
    OK(TSGetRHSFunction(ts, nullptr, &function, nullptr));
    EXPECT_EQ(function, &Problem::slope_of);
    OK(TSGetStages(ts, &count, &stages));
    for (PetscInt s = 0; s < count && step > 0; ++s) Problem::of(ts).see(stages[s], time);
    return 0;
  };
  expect_fused_like_stock(schemes_[1],
                          [&](TS ts) { OK(TSMonitorSet(ts, monitor, nullptr, nullptr)); });
}

TEST_F(OwnRightHandSide, ItMayChangeOrDestroyWhatItHasJustAdded) {
  more_ = [](Vec u, Vec slope) {
    OwnedVec square;
    OK(VecDuplicate(u, square.out()));
    OK(VecPointwiseMult(square, u, u));
    OK(VecAXPY(slope, -0.01, square));
    OK(VecSet(square, 1));
    OK(VecAXPY(slope, 3, square));
    PetscScalar* values = nullptr;
    OK(VecGetArray(square, &values));
    values[0] = 100;
    OK(VecRestoreArray(square, &values));
    OK(VecAXPY(slope, 1, square));
  };
  for (const char* scheme : schemes_) expect_fused_like_stock(scheme);
}

TEST_F(OwnRightHandSide, ItMayReadThroughALocalForm) {
  vectors_ = with_ghosts;
  more_ = [](Vec u, Vec slope) {
    std::array<Vec, 2> local{};
    OK(VecGhostGetLocalForm(u, &local[0]));
    OK(VecGhostGetLocalForm(slope, &local[1]));
    OK(VecAXPY(local[1], 0.5, local[0]));
    OK(VecGhostRestoreLocalForm(slope, &local[1]));
    OK(VecGhostRestoreLocalForm(u, &local[0]));
  };
  for (const char* scheme : schemes_) expect_fused_like_stock(scheme);
}

TEST_F(OwnRightHandSide, ItMayWorkOnTheArraysAlone) {
  const auto decay = [](TS, PetscReal, Vec u, Vec slope, void*) -> PetscErrorCode {
    PetscInt size = 0;
    const PetscScalar* from = nullptr;
    PetscScalar* to = nullptr;
    OK(VecGetLocalSize(u, &size));
    OK(VecGetArrayRead(u, &from));
    OK(VecGetArrayWrite(slope, &to));
    std::transform(from, from + size, to, [](double value) { return -std::sin(value); });
    OK(VecRestoreArrayWrite(slope, &to));
    return VecRestoreArrayRead(u, &from);
  };
  for (const char* scheme : schemes_)
    expect_fused_like_stock(scheme,
                            [&](TS ts) { OK(TSSetRHSFunction(ts, nullptr, decay, nullptr)); });
}

TEST_F(OwnRightHandSide, TheOptionsSayWhoseTheStepsAre) {
  const auto events_with = [&](const std::string& settings) {
    solve(ours_, "-ts_type euler " + settings, {});
    return events_;
  };
  EXPECT_EQ(events_with("-dm_mat_type stencilsptc -sptc_solvers always"), 7);
  EXPECT_EQ(events_with("-dm_mat_type aijsptc"), 0) << "it is too small";
  OK(DMSetMatType(da_, MATSTENCILSPTC));
  EXPECT_THAT(solve(ours_, "-ts_type euler", [&](TS ts) { OK(TSSetDM(ts, da_)); }).view,
              HasSubstr(fused));
}

}  // namespace
}  // namespace test
