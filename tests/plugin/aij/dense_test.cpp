// MatMatMult and MatTransposeMatMult with dense matrices.
#include <cmath>
#include <map>

#include "plugin/support.hpp"
#include "support/reference.hpp"

namespace test {
namespace {

using sptc::Precision;
using testing::HasSubstr;

/// Where the sparse matrix is, unless it is to be `on_host`.
OwnedMat make_dense(const Columns& columns, bool on_host = false) {
  const auto count = static_cast<PetscInt>(columns.size());
  OwnedMat dense = empty_mat(has_cuda_types() && !on_host ? "densecuda" : MATDENSE,
                             static_cast<PetscInt>(columns[0].size()), count);
  PetscInt first = 0;
  PetscInt end = 0;
  OK(MatSetUp(dense));
  OK(MatGetOwnershipRange(dense, &first, &end));
  for (PetscInt c = 0; c < count; ++c) {
    for (PetscInt row = first; row < end; ++row)
      OK(MatSetValue(dense, row, c, columns[c][row], INSERT_VALUES));
  }
  assemble(dense);
  return dense;
}

Columns columns_of(Mat dense) {
  PetscInt count = 0;
  OK(MatGetSize(dense, nullptr, &count));
  Columns columns(count);
  for (PetscInt c = 0; c < count; ++c) {
    Vec column = nullptr;
    OK(MatDenseGetColumnVecRead(dense, c, &column));
    columns[c] = gathered(column);
    OK(MatDenseRestoreColumnVecRead(dense, c, &column));
  }
  return columns;
}

void multiply(Mat A, bool transposed, Mat B, OwnedMat& C) {
  const MatReuse reuse = Mat(C) == nullptr ? MAT_INITIAL_MATRIX : MAT_REUSE_MATRIX;
  OK((transposed ? MatTransposeMatMult : MatMatMult)(A, B, reuse, PETSC_DEFAULT, C.out()));
}

void expect_product(const Matrix& matrix, const Columns& x, Mat C,
                    Precision precision = Precision::fp64) {
  const Columns y = columns_of(C);
  ASSERT_EQ(y.size(), x.size());
  for (std::size_t c = 0; c < x.size(); ++c)
    EXPECT_TRUE(keeps_contract(matrix, x[c], y[c], precision)) << "column " << c;
}

void expect_both_products(const Matrix& matrix, Mat A, int count,
                          Precision precision = Precision::fp64, bool on_host = false) {
  for (const bool transposed : {false, true}) {
    const Columns x = random_columns(transposed ? matrix.rows : matrix.columns, count);
    OwnedMat C;
    multiply(A, transposed, make_dense(x, on_host), C);
    expect_product(transposed ? transpose(matrix) : matrix, x, C, precision);
  }
}

const Matrix& rectangle() {
  static const Matrix matrix =
      with_lengths({9, 0, 30, 4, 4, 4, 1, 0, 0, 17, 40, 2, 2, 8, 8, 8, 3, 3, 25, 1, 6}, 45);
  return matrix;
}

TEST(Dense, EachMethodAgreesWithThePlainProduct) {
  const std::map<Precision, std::string> names{
      {Precision::fp64, "fp64"}, {Precision::tf32, "tf32"}, {Precision::f16, "f16"}};
  for (const auto& [method, precision] : {std::pair("sliced", Precision::fp64),
                                          {"patterns", Precision::fp64},
                                          {"rows", Precision::fp64},
                                          {"tiles", Precision::fp64},
                                          {"condensed", Precision::tf32},
                                          {"matched", Precision::f16}}) {
    SCOPED_TRACE(method);
    const ScopedOptions options(std::string("-mat_sptc_spmm_method ") + method +
                                " -mat_sptc_precision " + names.at(precision));
    const OwnedMat A = make_mat(MATAIJSPTC, rectangle());
    for (const int count : {1, 3, 8, 33}) expect_both_products(rectangle(), A, count, precision);
    EXPECT_EQ(own_products(A), 8);
    EXPECT_THAT(viewed(A), HasSubstr(std::string("method ") + method));
    EXPECT_THAT(viewed(A), HasSubstr("transposed dense products"));
    if (std::string(method) != "patterns") {
      EXPECT_EQ(viewed(A).find("emulated") != std::string::npos, !on_real_gpu());
    }
    EXPECT_EQ(viewed(A).find("copied") != std::string::npos, device() == "emulated");
  }
}

TEST(Dense, AutoAndCsrAreRightAndReported) {
  const Matrix matrix = laplacian(20, 15);
  for (const std::string method : {"auto", "csr", "tune"}) {
    const ScopedOptions options("-mat_sptc_spmm_method " + method);
    const OwnedMat A = make_mat(MATAIJSPTC, matrix);
    for (int i = 0; i < 10; ++i) expect_both_products(matrix, A, 32);
    EXPECT_THAT(viewed(A),
                testing::ContainsRegex("dense products, on rank 0:([^\n]*\n){4} *products 10,"));
    if (method != "tune") {
      EXPECT_EQ(own_products(A) > 0, on_real_gpu() && method == "auto");
    }
  }
}

TEST(Dense, AReusedResultFollowsValuesPatternAndFactor) {
  const ScopedOptions options("-mat_sptc_spmm_method tiles");
  for (const bool transposed : {false, true}) {
    std::vector<Vector> rows(6, Vector(6));
    for (int i = 0; i < 6; ++i) rows[i][i] = 1 + i;
    rows[0][5] = 7;
    const OwnedMat A = make_mat(MATAIJSPTC, from_rows(rows));
    OwnedMat C = make_dense(Columns(3, Vector(6, NAN)));
    const auto check = [&](Mat sparse) {
      const Columns x = random_columns(6, 3);
      multiply(sparse, transposed, make_dense(x), C);
      expect_product(transposed ? transpose(from_rows(rows)) : from_rows(rows), x, C);
    };
    check(A);
    OK(MatDestroy(C.out()));
    check(A);
    OK(MatShift(A, 2));
    for (int i = 0; i < 6; ++i) rows[i][i] += 2;
    check(A);
    // Only the last rank gets a new ghost column.
    OK(MatSetValue(A, 5, 1, rows[5][1] = 9, INSERT_VALUES));
    assemble(A);
    check(A);
    EXPECT_EQ(own_products(A), 4);
    rows[2][2] = -1;
    check(make_mat(MATAIJ, from_rows(rows)));
  }
}

TEST(Dense, AFactorOfATripleProduct) {
  const ScopedOptions options("-mat_sptc_spmm_method tiles");
  const Matrix matrix = with_lengths(std::vector<int>(12, 4), 12);
  const OwnedMat A = make_mat(MATAIJSPTC, matrix);
  const OwnedMat plain = make_mat(MATAIJ, matrix);
  OwnedMat middle;
  OwnedMat C;
  OK(MatConvert(plain, MATDENSE, MAT_INITIAL_MATRIX, middle.out()));
  for (const MatReuse reuse : {MAT_INITIAL_MATRIX, MAT_REUSE_MATRIX})
    OK(MatMatMatMult(A, middle, plain, reuse, PETSC_DEFAULT, C.out()));
  EXPECT_THAT(product(C, ramp(12)),
              testing::Pointwise(testing::DoubleNear(1e-10),
                                 product(plain, product(plain, product(plain, ramp(12))))));
  EXPECT_EQ(own_products(A), 2);
}

TEST(Dense, RanksMayBeEmpty) {
  const ScopedOptions options("-mat_sptc_spmm_method condensed");
  for (const Matrix& matrix :
       {from_rows({{0, 0}, {0, 0}}), identity(2), from_rows({{1, 2, 3, 4, 5}})})
    expect_both_products(matrix, make_mat(MATAIJSPTC, matrix), 2);
}

TEST(Dense, MatricesOnTheHostAreCopiedAndTheReportSaysSo) {
  const ScopedOptions options("-mat_sptc_spmm_method rows -mat_sptc_reorder");
  const OwnedMat A = make_mat(MATAIJSPTC, rectangle());
  expect_both_products(rectangle(), A, 5, Precision::fp64, true);
  EXPECT_EQ(viewed(A).find("densecuda") != std::string::npos, on_gpu());
}

TEST(Dense, AnotherTypeGetsItsOwnProductBack) {
  const ScopedOptions options("-mat_sptc_spmm_method rows");
  OwnedMat A = make_mat(MATAIJSPTC, rectangle());
  OK(MatConvert(A, MATBAIJ, MAT_INPLACE_MATRIX, A.out()));
  OK(MatConvert(A, MATAIJ, MAT_INPLACE_MATRIX, A.out()));
  expect_both_products(rectangle(), A, 2, Precision::fp64, true);
  EXPECT_EQ(own_products(A), 0);
}

TEST(Dense, BadOptionsNameTheGoodOnes) {
  {
    const ScopedOptions options("-mat_sptc_spmm_method banded");
    const OwnedMat A = empty_mat(MATAIJ, 2, 2, PETSC_COMM_SELF);
    EXPECT_THAT(error_of([&] { return MatSetType(A, MATAIJSPTC); }),
                HasSubstr("tiles, condensed, matched"));
  }
  const ScopedOptions options("-mat_sptc_spmm_method matched");
  const OwnedMat A = make_mat(MATAIJSPTC, identity(6));
  const OwnedMat B = make_dense(random_columns(6, 2));
  OwnedMat C;
  EXPECT_THAT(
      error_of([&] { return MatMatMult(A, B, MAT_INITIAL_MATRIX, PETSC_DEFAULT, C.out()); }),
      HasSubstr("the methods that can are"));
}

}  // namespace
}  // namespace test
