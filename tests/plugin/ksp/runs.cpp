#include "plugin/ksp/runs.hpp"

#include <cmath>

namespace test {

Matrix diffusion(int side, double wind) {
  const int n = side * side;
  std::vector<Vector> rows(n, Vector(n));
  for (int i = 0; i < n; ++i) {
    rows[i][i] += 0.05;
    for (const int j : {(i + 1) % side == 0 ? n : i + 1, i + side}) {
      if (j >= n) continue;
      const double weight = 1 + 0.5 * std::sin(i + 2.0 * j);
      rows[i][j] = -weight;
      rows[j][i] = -weight - wind;
      rows[i][i] += weight;
      rows[j][j] += weight + wind;
    }
  }
  return from_rows(rows);
}

Solved run(const char* type, const Case& which, const std::string& more) {
  const ScopedOptions options("-ksp_rtol 1e-9 -sptc_solvers always " + which.options + " " + more);
  OwnedMat A = make_mat(std::string(type) == MATAIJSPTC ? type : MATAIJ, which.matrix);
  if (std::string(type) == MATSBAIJ) OK(MatSetOption(A, MAT_SYMMETRIC, PETSC_TRUE));
  OK(MatConvert(A, type, MAT_INPLACE_MATRIX, A.out()));
  const Vector slope = ramp(which.matrix.rows);
  const OwnedVec b = left_vec(A, which.b.empty() ? slope : which.b);
  const OwnedVec x = right_vec(A, slope);
  Owned<KSP, KSPDestroy> ksp;
  Solved result;
  OK(KSPCreate(PETSC_COMM_WORLD, ksp.out()));
  OK(KSPSetOperators(ksp, A, A));
  OK(KSPSetFromOptions(ksp));
  if (which.keeps_history) OK(KSPSetResidualHistory(ksp, nullptr, 2000, PETSC_FALSE));
  if (which.prepare) which.prepare(ksp, A);
  OK(KSPSetUp(ksp));
  const int before = count_of_event("SptcKrylov");
  if (which.solve) {
    which.solve(ksp, A, b, x);
  } else {
    OK(KSPSolve(ksp, b, x));
  }
  result.own_solves = count_of_event("SptcKrylov") - before;
  const PetscReal* history = nullptr;
  PetscInt length = 0;
  OK(KSPGetResidualHistory(ksp, &history, &length));
  OK(KSPGetIterationNumber(ksp, &result.iterations));
  OK(KSPGetConvergedReason(ksp, &result.reason));
  result.history.assign(history, history + length);
  // Some versions note the residual at a restart twice.
  if (which.options.find("fgmres") != std::string::npos) {
    const auto repeats = [](double u, double v) { return std::fabs(u - v) <= 1e-7 * u; };
    result.history.erase(std::unique(result.history.begin(), result.history.end(), repeats),
                         result.history.end());
  }
  result.x = gathered(x);
  return result;
}

void expect_same(const Solved& ours, const Solved& stock, double tolerance) {
  EXPECT_EQ(ours.reason, stock.reason);
  EXPECT_EQ(ours.iterations, stock.iterations);
  for (const auto part : {&Solved::history, &Solved::x}) {
    double largest = 0;
    for (const double value : stock.*part)
      if (std::isfinite(value)) largest = std::max(largest, std::fabs(value));
    EXPECT_THAT(ours.*part, testing::Pointwise(testing::NanSensitiveDoubleNear(tolerance * largest),
                                               stock.*part));
  }
}

Solved expect_own_and_same(const Case& which, double tolerance) {
  SCOPED_TRACE(which.options);
  // Ours comes first, so that it finds nothing of PETSc's in memory that is used again.
  Solved ours = run(MATAIJSPTC, which);
  const Solved stock = run(MATAIJ, which, "-sptc_solvers never");
  EXPECT_EQ(stock.own_solves, 0);
  EXPECT_GE(ours.own_solves, 1);
  expect_same(ours, stock, tolerance);
  return ours;
}

}  // namespace test
