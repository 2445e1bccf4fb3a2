// Products of sparse matrices give what aij's do.
#include <map>

#include "plugin/support.hpp"

namespace test {
namespace {

constexpr int tall = 90;
constexpr int wide = 37;

Matrix ragged(int rows, int columns) {
  std::vector<int> lengths(rows);
  for (int row = 0; row < rows; ++row) lengths[row] = row * 7 % 9;
  return with_lengths(lengths, columns);
}

/// A is square, P is tall and R is wide.
struct SparseFactors {
  explicit SparseFactors(const char* type)
      : A(make_mat(type, ragged(tall, tall))),
        P(make_mat(type, ragged(tall, wide))),
        R(make_mat(type, ragged(wide, tall))) {}

  OwnedMat A;
  OwnedMat P;
  OwnedMat R;
};

using Multiplication = std::function<PetscErrorCode(const SparseFactors&, MatReuse, Mat*)>;

std::map<std::string, Multiplication> multiplications() {
  using F = const SparseFactors&;
  std::map<std::string, Multiplication> all{
      {"A A", [](F f, MatReuse r, Mat* C) { return MatMatMult(f.A, f.A, r, PETSC_DEFAULT, C); }},
      {"A P", [](F f, MatReuse r, Mat* C) { return MatMatMult(f.A, f.P, r, PETSC_DEFAULT, C); }},
      {"Pt A",
       [](F f, MatReuse r, Mat* C) { return MatTransposeMatMult(f.P, f.A, r, PETSC_DEFAULT, C); }},
      {"Pt A P", [](F f, MatReuse r, Mat* C) { return MatPtAP(f.A, f.P, r, PETSC_DEFAULT, C); }},
      {"R A Rt", [](F f, MatReuse r, Mat* C) { return MatRARt(f.A, f.R, r, PETSC_DEFAULT, C); }},
      {"R A P",
       [](F f, MatReuse r, Mat* C) { return MatMatMatMult(f.R, f.A, f.P, r, PETSC_DEFAULT, C); }}};
  if (ranks() == 1) {
    all["A Rt"] = [](F f, MatReuse r, Mat* C) {
      return MatMatTransposeMult(f.A, f.R, r, PETSC_DEFAULT, C);
    };
  }
  return all;
}

/// Each of this rank's entries, as its row, its column and its value.
Vector listed_entries(Mat C) {
  PetscInt first = 0;
  PetscInt end = 0;
  Vector all;
  OK(MatGetOwnershipRange(C, &first, &end));
  for (PetscInt row = first; row < end; ++row) {
    PetscInt count = 0;
    const PetscInt* columns = nullptr;
    const PetscScalar* values = nullptr;
    OK(MatGetRow(C, row, &count, &columns, &values));
    for (PetscInt k = 0; k < count; ++k)
      all.insert(all.end(), {static_cast<double>(row), static_cast<double>(columns[k]), values[k]});
    OK(MatRestoreRow(C, row, &count, &columns, &values));
  }
  return all;
}

void expect_same_action(Mat ours, Mat stock) {
  PetscInt columns = 0;
  OK(MatGetSize(stock, nullptr, &columns));
  const Vector x = random_vector(columns);
  EXPECT_THAT(product(ours, x), testing::Pointwise(testing::DoubleNear(1e-10), product(stock, x)));
}

TEST(SparseProducts, AreAijsAlsoWhenReused) {
  const ScopedOptions options("-sptc_solvers always");
  for (const auto& [name, multiply] : multiplications()) {
    SCOPED_TRACE(name);
    const SparseFactors ours(MATAIJSPTC);
    const SparseFactors stock(MATAIJ);
    const int before = count_of_event("SptcSparseProduct");
    OwnedMat C;
    OwnedMat expected;
    OK(multiply(ours, MAT_INITIAL_MATRIX, C.out()));
    OK(multiply(stock, MAT_INITIAL_MATRIX, expected.out()));
    EXPECT_THAT(listed_entries(C),
                testing::Pointwise(testing::DoubleNear(1e-12), listed_entries(expected)));
    expect_same_action(C, expected);
    for (const SparseFactors* factors : {&ours, &stock}) {
      for (Mat factor : {Mat(factors->A), Mat(factors->P), Mat(factors->R)})
        OK(MatScale(factor, -1.5));
    }
    OK(multiply(ours, MAT_REUSE_MATRIX, C.out()));
    OK(multiply(stock, MAT_REUSE_MATRIX, expected.out()));
    expect_same_action(C, expected);
    // Other matrices with the same patterns.
    const SparseFactors others(MATAIJSPTC);
    OK(multiply(others, MAT_REUSE_MATRIX, C.out()));
    expected = {};
    OK(multiply(SparseFactors(MATAIJ), MAT_INITIAL_MATRIX, expected.out()));
    expect_same_action(C, expected);
    EXPECT_EQ(count_of_event("SptcSparseProduct"), before + 4);
  }
}

TEST(SparseProducts, KeepEntriesThatCancel) {
  const ScopedOptions options("-sptc_solvers always");
  const OwnedMat A = make_mat(MATAIJSPTC, from_rows({{1, 1, 0}, {1, -1, 0}, {0, 0, 2}}));
  OwnedMat C;
  MatInfo info;
  OK(MatMatMult(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, C.out()));
  OK(MatGetInfo(C, MAT_GLOBAL_SUM, &info));
  EXPECT_EQ(info.nz_used, 5);
  EXPECT_EQ(product(C, {1, 2, 3}), Vector({2, 4, 12}));
}

TEST(SparseProducts, AReuseSurvivesOtherPatterns) {
  const ScopedOptions options("-sptc_solvers always");
  const OwnedMat A = make_mat(MATAIJSPTC, laplacian(6, 5));
  const OwnedMat thinner = make_mat(MATAIJSPTC, identity(30));
  OwnedMat C;
  OK(MatMatMult(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, C.out()));
  OK(MatMatMult(A, thinner, MAT_REUSE_MATRIX, PETSC_DEFAULT, C.out()));
  expect_same_action(C, A);
  if (PetscGlobalRank == 0) OK(MatSetValue(C, 0, 29, 7, INSERT_VALUES));
  assemble(C);
  OK(MatMatMult(A, A, MAT_REUSE_MATRIX, PETSC_DEFAULT, C.out()));
  EXPECT_THAT(product(C, ramp(30)),
              testing::Pointwise(testing::DoubleNear(1e-10), product(A, product(A, ramp(30)))));
}

TEST(SparseProducts, AReusedResultForgetsItsOldDiagonal) {
  const ScopedOptions options("-sptc_solvers always");
  std::vector<Vector> sweeps;
  for (const char* type : {MATAIJ, MATAIJSPTC}) {
    const OwnedMat A = make_mat(type, laplacian(6, 5));
    const OwnedVec x = right_vec(A, {});
    OwnedMat C;
    for (const MatReuse reuse : {MAT_INITIAL_MATRIX, MAT_REUSE_MATRIX}) {
      OK(MatShift(A, 1));
      OK(MatMatMult(A, A, reuse, PETSC_DEFAULT, C.out()));
      OK(MatSOR(C, left_vec(A, ramp(30)), 1,
                MatSORType(SOR_LOCAL_FORWARD_SWEEP | SOR_ZERO_INITIAL_GUESS), 0, 1, 1, x));
    }
    sweeps.push_back(gathered(x));
  }
  EXPECT_THAT(sweeps[1], testing::Pointwise(testing::DoubleNear(1e-12), sweeps[0]));
}

TEST(SparseProducts, AreLeftToPetscWhereTheyWouldNotPay) {
  for (const char* text : {"-sptc_solvers never", "-sptc_solvers auto"}) {
    const ScopedOptions options(text);
    const OwnedMat A = make_mat(MATAIJSPTC, laplacian(6, 5));
    const int before = count_of_event("SptcSparseProduct");
    OwnedMat C;
    OK(MatMatMult(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, C.out()));
    const bool is_taken = on_gpu() && std::string(text) == "-sptc_solvers auto";
    EXPECT_EQ(count_of_event("SptcSparseProduct") - before, is_taken ? 2 : 0);
  }
}

}  // namespace
}  // namespace test
