// sptc builds the levels that gamg would have.
#include "plugin/pc/gamg.hpp"

namespace test {
namespace {

using testing::HasSubstr;

constexpr const char* built_by_sptc = "it built gamg's levels";

void expect_like_stock(const MatrixMaker& make, const std::string& text,
                       const std::function<void(PC, Mat)>& configure = nullptr) {
  SCOPED_TRACE(text);
  const GamgSolve ours(MATAIJSPTC, make, text, configure);
  const GamgSolve stock(MATAIJ, make, text, configure);
  expect_levels_like(ours, stock);
  EXPECT_THAT(ours.view(), HasSubstr(built_by_sptc));
  EXPECT_THAT(ours.view(), testing::Not(HasSubstr("PETSc made")));
}

void expect_left_to_petsc(const MatrixMaker& make, const std::string& text,
                          const std::string& reason,
                          const std::function<void(PC, Mat)>& configure = nullptr) {
  SCOPED_TRACE(text);
  const GamgSolve ours(MATAIJSPTC, make, text, configure);
  EXPECT_EQ(ours.iterations, GamgSolve(MATAIJ, make, text, configure).iterations);
  EXPECT_THAT(ours.view(), HasSubstr("the set-up is left to PETSc, since " + reason));
}

/// `change(row, column, value)` returns whether the entry stays.
Matrix changed(const Matrix& matrix, const std::function<bool(int, int, double&)>& change) {
  Matrix result = matrix;
  result.indices.clear();
  result.values.clear();
  for (int row = 0; row < matrix.rows; ++row) {
    for (auto e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      double value = matrix.values[e];
      if (!change(row, static_cast<int>(matrix.indices[e]), value)) continue;
      result.indices.push_back(matrix.indices[e]);
      result.values.push_back(value);
    }
    result.offsets[row + 1] = static_cast<std::int64_t>(result.values.size());
  }
  return result;
}

TEST(Gamg, HonoursItsOptions) {
  std::vector<std::string> cases{
      "",
      "-ksp_type cg -pc_gamg_esteig_ksp_type cg -pc_gamg_esteig_ksp_max_it 6",
      "-pc_gamg_threshold 0",
      "-pc_gamg_threshold 0.04,0.02 -pc_gamg_threshold_scale 0.5",
      "-pc_gamg_agg_nsmooths 0",
      "-pc_gamg_agg_nsmooths 2",
      "-pc_gamg_aggressive_coarsening 0",
      "-pc_gamg_aggressive_coarsening 2",
      "-pc_gamg_square_graph 2",
      "-pc_gamg_coarse_eq_limit 400",
      "-pc_gamg_eigenvalues 0.1,2.1",
      "-pc_gamg_use_sa_esteig false",
      "-mg_levels_pc_type sor",
      "-mg_levels_ksp_type richardson -mg_levels_pc_type bjacobi",
      "-pc_sptc_fuse false"};
  if (PETSC_VERSION_GE(3, 22, 0)) {
    cases.insert(cases.end(),
                 {"-pc_gamg_aggressive_square_graph false",
                  "-pc_gamg_aggressive_square_graph false -pc_gamg_aggressive_mis_k 3",
                  "-pc_gamg_mis_k_minimum_degree_ordering", "-pc_gamg_graph_symmetrize false",
                  "-pc_gamg_low_memory_threshold_filter -pc_gamg_threshold 0.03"});
  }
  for (const std::string& text : cases) expect_like_stock(maker_of(rough_diffusion(47, 41)), text);
}

TEST(Gamg, HonoursTypedCalls) {
  expect_like_stock(maker_of(rough_diffusion(40, 30)), "", [](PC pc, Mat /*A*/) {
    PetscReal threshold = 0.03;
    OK(PCGAMGSetNSmooths(pc, 2));
    OK(PCGAMGSetNlevels(pc, 2));
    OK(PCGAMGSetAggressiveLevels(pc, 0));
    OK(PCGAMGSetThreshold(pc, &threshold, 1));
  });
  // Naming the type again brings back its defaults.
  expect_like_stock(maker_of(rough_diffusion(40, 30)), "-pc_gamg_agg_nsmooths 0",
                    [](PC pc, Mat /*A*/) { OK(PCGAMGSetType(pc, PCGAMGAGG)); });
}

TEST(Gamg, HonoursBlocksModesAndCoordinates) {
  constexpr int side = 10;
  for (const char* text : {"-ksp_type cg", "-pc_gamg_threshold 0.01"}) {
    expect_like_stock(springs(side, true), text);
    expect_like_stock(springs(side, false), text);
  }
  expect_like_stock(springs(side, false), "", [](PC pc, Mat A) {
    std::vector<PetscReal> points = coordinates_of_springs(A, side);
    OK(PCSetCoordinates(pc, 3, static_cast<PetscInt>(points.size() / 3), points.data()));
  });
}

TEST(Gamg, TakesBlocksThatAreNotFull) {
  const Matrix matrix = rough_diffusion(48, 30);
  const auto in_pairs = [&](const char* type) {
    OwnedMat A = make_mat(type, matrix);
    OK(MatSetBlockSize(A, 2));
    return A;
  };
  for (const char* text : {"", "-pc_gamg_threshold 0.02"}) expect_like_stock(in_pairs, text);
}

TEST(Gamg, TakesOddRows) {
  const Matrix plain = rough_diffusion(40, 30);
  const auto isolate = [](int row, int column, double&) {
    return row == column || (row % 11 != 0 && column % 11 != 0);
  };
  const auto hold_rows = [](int row, int column, double&) {
    return row == column || row % 13 != 0;
  };
  const auto blow = [](int row, int column, double& value) {
    value *= column == row - 1 ? 0.5 : 1;
    return true;
  };
  for (const char* text : {"", "-pc_gamg_threshold 0.02"}) {
    expect_like_stock(maker_of(changed(plain, isolate)), text);
    expect_like_stock(maker_of(changed(plain, hold_rows)), text);
    expect_like_stock(maker_of(changed(plain, blow)), text);
  }
  const auto clear_one = [](int row, int column, double& value) {
    if (row == 77 || column == 77) value = 0;
    return true;
  };
  expect_like_stock(maker_of(changed(plain, clear_one)), "");
  expect_like_stock(maker_of(identity(200)), "");
  const auto drop_one = [](int row, int column, double&) { return row != 77 || column != 77; };
  expect_left_to_petsc(maker_of(changed(plain, drop_one)), "-pc_gamg_agg_nsmooths 0 -ksp_max_it 5",
                       "a row has no diagonal entry");
}

TEST(Gamg, TakesRanksWithoutRows) {
  const auto on_the_last = [](const char* type) {
    const OwnedMat even = make_mat(type, rough_diffusion(30, 30));
    Owned<IS, ISDestroy> rows;
    OwnedMat A;
    OK(ISCreateStride(PETSC_COMM_WORLD, PetscGlobalRank == ranks() - 1 ? 900 : 0, 0, 1,
                      rows.out()));
    OK(MatCreateSubMatrix(even, rows, rows, MAT_INITIAL_MATRIX, A.out()));
    return A;
  };
  expect_like_stock(on_the_last, "");
}

TEST(Gamg, AggregatesCrossRanksAndSmallLevelsAreGathered) {
  if (ranks() == 1) GTEST_SKIP() << "it needs several ranks";
  const GamgSolve ours(MATAIJSPTC, maker_of(rough_diffusion(60, 60)), "-pc_gamg_agg_nsmooths 0");
  Mat off_diagonal = nullptr;
  MatInfo info;
  PetscInt rows = 0;
  OK(MatMPIAIJGetSeqAIJ(ours.interpolation(ours.levels() - 1), nullptr, &off_diagonal, nullptr));
  OK(MatGetInfo(off_diagonal, MAT_LOCAL, &info));
  MPI_Allreduce(MPI_IN_PLACE, &info.nz_used, 1, MPI_DOUBLE, MPI_SUM, PETSC_COMM_WORLD);
  EXPECT_GT(info.nz_used, 0);
  OK(MatGetLocalSize(ours.matrix(ours.levels() - 2), &rows, nullptr));
  EXPECT_GT(rows, 0);
  OK(MatGetLocalSize(ours.matrix(0), &rows, nullptr));
  EXPECT_EQ(rows > 0, PetscGlobalRank == 0);
  EXPECT_THAT(ours.view(), HasSubstr(built_by_sptc));
}

TEST(Gamg, NewValuesRedoOnlyTheNumbers) {
  GamgSolve ours(MATAIJSPTC, maker_of(rough_diffusion(47, 41)), "");
  GamgSolve stock(MATAIJ, maker_of(rough_diffusion(47, 41)), "");
  for (int round = 0; round < 2; ++round) {
    const int coarsenings = count_of_event("SptcCoarsen");
    const int products = count_of_event("SptcSparseProduct");
    for (GamgSolve* each : {&ours, &stock}) {
      OK(MatShift(each->A, 0.05));
      each->solve();
    }
    EXPECT_EQ(count_of_event("SptcCoarsen"), coarsenings);
    EXPECT_EQ(count_of_event("SptcSparseProduct"), products + ours.levels() - 1);
    expect_levels_like(ours, stock);
    // The second time, the levels have been to the host.
    EXPECT_THAT(ours.view(), HasSubstr(built_by_sptc));
  }
}

TEST(Gamg, ANewPatternOrNoReuseStartsAgain) {
  for (const bool grows : {true, false}) {
    const std::string text = grows ? "" : "-pc_gamg_reuse_interpolation false";
    GamgSolve ours(MATAIJSPTC, maker_of(rough_diffusion(40, 30)), text);
    GamgSolve stock(MATAIJ, maker_of(rough_diffusion(40, 30)), text);
    const int coarsenings = count_of_event("SptcCoarsen");
    for (GamgSolve* each : {&ours, &stock}) {
      if (PetscGlobalRank == 0) OK(MatSetValue(each->A, 3, grows ? 700 : 4, -0.005, INSERT_VALUES));
      assemble(each->A);
      each->solve();
    }
    EXPECT_GT(count_of_event("SptcCoarsen"), coarsenings);
    expect_levels_like(ours, stock);
  }
}

TEST(Gamg, WhatIsNotImplementedIsLeftToPetsc) {
  const MatrixMaker make = maker_of(rough_diffusion(30, 30));
  const std::string coarsen =
      PETSC_VERSION_GE(3, 22, 0) ? "-pc_gamg_mat_coarsen_type" : "-mat_coarsen_type";
  expect_left_to_petsc(make, "-pc_gamg_type classical",
                       "sptc does not implement -pc_gamg_type classical");
  expect_left_to_petsc(make, coarsen + " mis", "sptc does not implement " + coarsen);
  expect_left_to_petsc(make, "", "sptc does not implement -pc_gamg_asm_use_agg",
                       [](PC pc, Mat /*A*/) { OK(PCGAMGASMSetUseAggs(pc, PETSC_TRUE)); });
  expect_left_to_petsc(make, "-sptc_solvers never", "-sptc_solvers is never");
}

}  // namespace
}  // namespace test
