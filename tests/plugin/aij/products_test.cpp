// Products with an aijsptc matrix, and the faults that other libraries have had in them. The suites
// Products and Changes are run once for each method.
#include <cmath>

#include "plugin/support.hpp"
#include "support/reference.hpp"

namespace test {
namespace {

using testing::HasSubstr;

TEST(Products, AgreeWithAijOnAwkwardMatrices) {
  for (const NamedMatrix& each : awkward_matrices()) {
    SCOPED_TRACE(each.name);
    const Matrix matrix = each.make();
    if (matrix.columns > 10000)
      continue;  // these test the format alone, and their transposes are slow
    expect_same_products(make_mat(MATAIJSPTC, matrix), make_mat(MATAIJ, matrix));
  }
}

TEST(Review, ComesAfterManyProductsUnlessASolverUsesTheFormat) {
  if (!on_real_gpu() || ranks() > 1) GTEST_SKIP() << "needs a GPU, and one rank";
  const ScopedOptions options("-own_mat_sptc_method auto -ksp_max_it 2 -pc_type none");
  const Matrix matrix = uneven_band(900'000);
  const Vector values = random_vector(matrix.columns);
  for (const bool solves : {false, true}) {
    const OwnedMat A = make_mat(MATAIJSPTC, matrix);
    OK(MatSetOptionsPrefix(A, "own_"));
    OK(MatSetFromOptions(A));
    const OwnedVec x = right_vec(A, values);
    const OwnedVec y = left_vec(A, {});
    Owned<KSP, KSPDestroy> solver;
    OK(KSPCreate(PETSC_COMM_WORLD, solver.out()));
    OK(KSPSetOperators(solver, A, A));
    OK(KSPSetFromOptions(solver));
    if (solves) OK(KSPSolve(solver, x, y));
    for (int product = 0; product < 1100; ++product) OK(MatMult(A, x, y));
    EXPECT_TRUE(keeps_contract(matrix, values, gathered(y), sptc::Precision::fp64));
    if (!testing::Value(viewed(A), testing::ContainsRegex("NVIDIA (A100|H100|H200)")))
      GTEST_SKIP() << "needs fp64 tensor cores";
    EXPECT_THAT(viewed(A), HasSubstr(solves ? "method sliced" : "method strips"));
  }
}

TEST(Products, TakeHostVectors) {
  const Matrix matrix = with_lengths(std::vector<int>(40, 9), 31);
  const OwnedMat A = make_mat(MATAIJSPTC, matrix);
  expect_same_products(A, make_mat(MATAIJ, matrix), with_ghosts);
  EXPECT_EQ(viewed(A).find("copied their operands") != std::string::npos, on_gpu());
}

TEST(Products, KeepPetscsGpuVectorsThere) {
  if (!has_cuda_types()) GTEST_SKIP() << "needs a GPU, and a PETSc with CUDA";
  const Matrix matrix = with_lengths(std::vector<int>(40, 9), 31);
  const OwnedMat plain = make_mat(MATAIJ, matrix);
  for (VecType kind : device_vec_types()) {
    const ScopedOptions options(std::string("-vec_type ") + kind);
    const OwnedMat A = make_mat(MATAIJSPTC, matrix);
    OwnedMat derived;
    OK(MatTransposeMatMult(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, derived.out()));
    for (Mat each : {Mat{A}, Mat{derived}}) {
      VecType type = nullptr;
      const OwnedVec x = right_vec(each, {});
      OK(VecGetType(x, &type));
      EXPECT_THAT(type, testing::EndsWith(kind));
    }
    expect_same_products(A, plain, kind);
    EXPECT_THAT(viewed(A), testing::Not(testing::HasSubstr("copied their")));
  }
}

TEST(Products, OverwriteAnOldNan) {
  const OwnedMat A = make_mat(MATAIJSPTC, from_rows({{1, 2, 0}, {0, 0, 0}, {0, 0, 3}}));
  EXPECT_EQ(product(A, {1, 2, 3}), (Vector{5, 0, 9}));
  EXPECT_EQ(product(A, {1, 2, 3}, true), (Vector{1, 2, 9}));
}

TEST(Products, WorkWithoutEntriesOrColumns) {
  for (const int columns : {2, 0}) {
    const OwnedMat A = make_mat(MATAIJSPTC, with_lengths({0, 0}, columns));
    const Vector x(columns, 1.0);
    EXPECT_EQ(product(A, x), (Vector{0, 0}));
    const OwnedVec y = left_vec(A, {7, 7});
    OK(MatMultAdd(A, right_vec(A, x), y, y));
    EXPECT_EQ(gathered(y), (Vector{7, 7}));
  }
}

TEST(Products, WorkWithAnEmptyOffDiagonalBlock) {
  EXPECT_EQ(product(make_mat(MATAIJSPTC, identity(6)), ramp(6)), ramp(6));
}

TEST(Products, SpreadAnInfinityOnlyOverATile) {
  Vector x(16, 1.0);
  x[0] = INFINITY;
  const Vector y = product(make_mat(MATAIJSPTC, identity(16)), x);
  EXPECT_FALSE(std::isfinite(y[0]));
  const int first_clean = asks_for_tensor_cores() ? 4 : 1;
  EXPECT_THAT(Vector(y.begin() + first_clean, y.end()), testing::Each(1));
}

TEST(Products, GoOnAfterTheMatrixWasBoundToTheHost) {
  const Matrix matrix = with_lengths(std::vector<int>(20, 4), 20);
  const OwnedMat A = make_mat(MATAIJSPTC, matrix);
  const OwnedMat plain = make_mat(MATAIJ, matrix);
  expect_same_products(A, plain);
  OK(MatBindToCPU(A, PETSC_TRUE));
  for (Mat each : {Mat{A}, Mat{plain}}) OK(MatScale(each, 2));
  EXPECT_THAT(product(A, ramp(20)),
              testing::Pointwise(testing::DoubleNear(1e-12), product(plain, ramp(20))));
  OK(MatBindToCPU(A, PETSC_FALSE));
  expect_same_products(A, plain);
}

TEST(Products, WorkOnASubcommunicator) {
  const Matrix matrix = with_lengths(std::vector<int>(20, 4), 20);
  expect_same_products(make_mat(MATAIJSPTC, matrix, PETSC_COMM_SELF),
                       make_mat(MATAIJ, matrix, PETSC_COMM_SELF));
}

TEST(Products, SumLongRowsExactly) {
  for (const int length : {255, 256, 257, 4097, 65537}) {
    const OwnedMat A = make_mat(MATAIJSPTC, from_rows({Vector(length, 1.0)}));
    EXPECT_EQ(product(A, ramp(length))[0], 0.5 * length * (length + 1));
  }
}

TEST(Products, DoNotRoundUnasked) {
  const OwnedMat A = make_mat(MATAIJSPTC, from_rows({{1 + 0x1p-40, -1}, {0, 1e5}}));
  EXPECT_EQ(product(A, {1, 1}), (Vector{0x1p-40, 1e5}));
  EXPECT_THAT(viewed(A), HasSubstr(", precision fp64"));
}

TEST(Options, ANarrowPrecisionRoundsAndWarns) {
  const ScopedOptions options("-mat_sptc_precision f16");
  const OwnedMat A = make_mat(MATAIJSPTC, from_rows({{1 + 0x1p-40, 0}, {0, 0x1p100}}));
  EXPECT_EQ(product(A, {1, 1}), (Vector{1, 0x1p100}));
  EXPECT_THAT(viewed(A), HasSubstr("precision f16"));
  EXPECT_THAT(viewed(A), HasSubstr("rounds the operator that is solved"));
}

TEST(Products, KeepStoredZerosAndHidePadding) {
  Matrix matrix = with_lengths({3, 40, 5, 1}, 50);
  matrix.values[1] = 0;
  const OwnedMat A = make_mat(MATAIJSPTC, matrix);
  product(A, ramp(50));
  MatInfo info;
  OK(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  EXPECT_EQ(info.nz_used, 49);
}

/// Columns of three rows in storage for five, whose padding holds `padding`.
OwnedMat padded_dense(Vector& storage, int columns, double padding) {
  storage.assign(std::size_t{5} * columns, padding);
  for (int i = 0; i < 3 * columns; ++i) storage[i / 3 * 5 + i % 3] = 1 + i;
  OwnedMat dense;
  OK(MatCreateSeqDense(PETSC_COMM_SELF, 3, columns, storage.data(), dense.out()));
  OK(MatDenseSetLDA(dense, 5));
  assemble(dense);
  return dense;
}

TEST(Products, HonourTheLeadingDimensionOfDenseOperands) {
  // All these numbers are exact in f16.
  const ScopedOptions options(method_asked(true) == "matched" ? "-mat_sptc_precision f16" : "");
  const OwnedMat A =
      make_mat(MATAIJSPTC, from_rows({{1, 0, 2}, {0, 3, 0}, {4, 0, 5}}), PETSC_COMM_SELF);
  for (const int width : {1, 2, 7, 9, 17}) {
    Vector b;
    Vector c;
    const OwnedMat B = padded_dense(b, width, NAN);
    OwnedMat C = padded_dense(c, width, 99);
    OK(MatMatMult(A, B, MAT_REUSE_MATRIX, PETSC_DEFAULT, C.out()));
    Vector expected;
    for (int j = 0; j < width; ++j)
      expected.insert(expected.end(), {7. + 9 * j, 6. + 9 * j, 19. + 27 * j, 99, 99});
    EXPECT_EQ(c, expected);

    // The last column begins at an odd element if the width is even.
    Vec column = nullptr;
    OK(MatDenseGetColumnVecWrite(C, width - 1, &column));
    OK(MatMult(A, right_vec(A, {1, 1, 1}), column));
    OK(MatDenseRestoreColumnVecWrite(C, width - 1, &column));
    EXPECT_EQ(Vector(c.end() - 5, c.end()), (Vector{3, 3, 9, 99, 99}));
  }
}

TEST(Products, SeeVectorsThatAreStillBeingWritten) {
  // On a GPU, the long vector keeps the stream busy, so x is not yet written when the product
  // begins.
  const OwnedMat A = make_mat(MATAIJSPTC, from_rows({{0, 1}, {1, 0}}));
  VecType kind = has_cuda_types() ? VECCUDA : nullptr;
  const OwnedVec step = right_vec(A, {1, -1}, kind);
  const OwnedVec x = right_vec(A, {0, 0}, kind);
  const OwnedVec y = left_vec(A, {0, 0});
  OwnedVec busy;
  OK(VecCreate(PETSC_COMM_SELF, busy.out()));
  OK(VecSetSizes(busy, has_cuda_types() ? 1 << 25 : 1, PETSC_DETERMINE));
  OK(VecSetType(busy, has_cuda_types() ? VECCUDA : VECSTANDARD));
  for (int k = 1; k <= (has_cuda_types() ? 1000 : 10); ++k) {
    OK(VecShift(busy, 1));
    OK(VecAXPY(x, 1, step));
    OK(MatMult(A, x, y));
    ASSERT_EQ(gathered(y), (Vector{-1.0 * k, 1.0 * k}));
  }
}

TEST(Options, AutoLeavesASmallMatrixToPetscAndSaysWhy) {
  if (on_gpu()) GTEST_SKIP() << "-sptc_device takes any size";
  const OwnedMat A = make_mat(MATAIJSPTC, identity(6));
  const ScopedOptions options("-first_mat_sptc_method auto");
  OK(MatSetOptionsPrefix(A, "first_"));
  OK(MatSetFromOptions(A));
  EXPECT_EQ(product(A, ramp(6)), ramp(6));
  PetscInt64 ours = -1;
  PetscInt64 theirs = -1;
  OK(MatSptcGetProductCounts(A, &ours, &theirs));
  EXPECT_EQ(ours, 0);
  EXPECT_EQ(theirs, 1);
  EXPECT_THAT(viewed(A), HasSubstr("method csr"));
  EXPECT_THAT(viewed(A), HasSubstr("would not repay"));
}

TEST(Options, AutoFindsRepeatingRowsOnceTheMatrixIsUsed) {
  const ScopedOptions options("-first_mat_sptc_method auto");
  const Matrix matrix = laplacian(400, 260 * ranks());
  const OwnedMat A = make_mat(MATAIJSPTC, matrix);
  OK(MatSetOptionsPrefix(A, "first_"));
  OK(MatSetFromOptions(A));
  const OwnedVec x = right_vec(A, random_vector(matrix.columns));
  const OwnedVec y = left_vec(A, Vector(matrix.rows));
  OK(MatMult(A, x, y));
  const Vector by_petsc = gathered(y);
  for (int i = 0; i < 40; ++i) OK(MatMult(A, x, y));
  EXPECT_THAT(gathered(y), testing::Pointwise(testing::DoubleNear(1e-14), by_petsc));
  EXPECT_THAT(viewed(A), HasSubstr("method patterns"));
}

TEST(Options, EachScalarMethodAndTuneFollowChanges) {
  const Matrix matrix = laplacian(30, 20, true);
  for (const char* method : {"sliced", "patterns", "tune"}) {
    const ScopedOptions options(std::string("-first_mat_sptc_method ") + method);
    const OwnedMat A = make_mat(MATAIJSPTC, matrix);
    const OwnedMat plain = make_mat(MATAIJ, matrix);
    OK(MatSetOptionsPrefix(A, "first_"));
    OK(MatSetFromOptions(A));
    for (int round = 0; round < 3; ++round) {
      for (const bool transposed : {false, true}) {
        EXPECT_THAT(
            product(A, ramp(600), transposed),
            testing::Pointwise(testing::DoubleNear(1e-10), product(plain, ramp(600), transposed)))
            << method << round;
      }
      for (Mat each : {Mat{A}, Mat{plain}})
        OK(round == 0 ? MatShift(each, 0.3)
                      : MatDiagonalScale(each, left_vec(each, random_vector(600)), nullptr));
    }
    EXPECT_THAT(viewed(A), HasSubstr(method[0] == 't' ? "csr took" : method));
  }
}

TEST(Options, AMatrixHasAReportBeforeItsFirstProduct) {
  EXPECT_THAT(viewed(make_mat(MATAIJSPTC, identity(6))), HasSubstr("method strips"));
}

TEST(Options, BadValuesAreRefusedWithTheGoodOnes) {
  const ScopedOptions options("-a_mat_sptc_method fast -b_mat_sptc_precision half");
  const auto set_type = [](const char* prefix) {
    const OwnedMat A = empty_mat(MATAIJ, 1, 1);
    OK(MatSetOptionsPrefix(A, prefix));
    return MatSetType(A, MATAIJSPTC);
  };
  EXPECT_THAT(error_of([&] { return set_type("a_"); }),
              HasSubstr("'fast'; the valid values are auto, csr, strips, sliced, patterns, "));
  EXPECT_THAT(error_of([&] { return set_type("b_"); }), HasSubstr("fp64, fp32, tf32, f16, bf16"));
}

}  // namespace
}  // namespace test
