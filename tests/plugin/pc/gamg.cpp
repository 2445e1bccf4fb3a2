#include "plugin/pc/gamg.hpp"

#include <array>

namespace test {
namespace {

std::array<PetscInt, 3> point_of(PetscInt node, int side) {
  return {node % side, node / side % side, node / side / side};
}

/// A spring pulls along its direction only.
void add_spring(Mat A, PetscInt from, PetscInt to, const std::array<PetscInt, 3>& direction) {
  const std::array<PetscInt, 2> ends{from, to};
  std::array<PetscScalar, 36> stiffness{};
  for (int i = 0; i < 36; ++i) {
    const int row = i / 6;
    const int column = i % 6;
    stiffness[i] = (row / 3 == column / 3 ? 1.0 : -1.0) *
                   (1 + 0.1 * static_cast<double>(from % 7)) *
                   static_cast<double>(direction[row % 3] * direction[column % 3]);
  }
  OK(MatSetValuesBlocked(A, 2, ends.data(), 2, ends.data(), stiffness.data(), ADD_VALUES));
}

void add_springs_of(Mat A, PetscInt node, int side) {
  const auto point = point_of(node, side);
  for (PetscInt neighbour = 14; neighbour < 27; ++neighbour) {
    auto direction = point_of(neighbour, 3);
    bool is_inside = true;
    for (int d = 0; d < 3; ++d) {
      direction[d] -= 1;
      is_inside = is_inside && point[d] + direction[d] >= 0 && point[d] + direction[d] < side;
    }
    if (is_inside)
      add_spring(A, node, node + direction[0] + side * (direction[1] + side * direction[2]),
                 direction);
  }
  for (PetscInt row = 3 * node; row < 3 * node + 3 && point[0] == 0; ++row)
    OK(MatSetValue(A, row, row, 5, ADD_VALUES));
}

void set_rigid_body_modes(Mat A, int side) {
  const std::vector<PetscReal> coordinates = coordinates_of_springs(A, side);
  OwnedVec points;
  Owned<MatNullSpace, MatNullSpaceDestroy> modes;
  OK(VecCreateMPIWithArray(PETSC_COMM_WORLD, 3, static_cast<PetscInt>(coordinates.size()),
                           PETSC_DETERMINE, coordinates.data(), points.out()));
  OK(MatNullSpaceCreateRigidBody(points, modes.out()));
  OK(MatSetNearNullSpace(A, modes));
}

void expect_same_matrix(Mat ours, Mat stock, double tolerance) {
  std::array<PetscInt, 4> sizes{};
  std::array<PetscInt, 4> blocks{};
  std::array<MatInfo, 2> info{};
  OK(MatGetSize(ours, sizes.data(), &sizes[1]));
  OK(MatGetSize(stock, &sizes[2], &sizes[3]));
  ASSERT_EQ(std::pair(sizes[0], sizes[1]), std::pair(sizes[2], sizes[3]));
  OK(MatGetBlockSizes(ours, blocks.data(), &blocks[1]));
  OK(MatGetBlockSizes(stock, &blocks[2], &blocks[3]));
  EXPECT_EQ(std::pair(blocks[0], blocks[1]), std::pair(blocks[2], blocks[3]));
  OK(MatGetInfo(ours, MAT_GLOBAL_SUM, info.data()));
  OK(MatGetInfo(stock, MAT_GLOBAL_SUM, &info[1]));
  EXPECT_EQ(info[0].nz_used, info[1].nz_used);
  const Vector x = random_vector(sizes[1]);
  EXPECT_THAT(product(ours, x),
              testing::Pointwise(testing::DoubleNear(tolerance), product(stock, x)));
}

}  // namespace

MatrixMaker maker_of(const Matrix& matrix) {
  return [matrix](const char* type) { return make_mat(type, matrix); };
}

Matrix rough_diffusion(int width, int height) {
  Matrix matrix = laplacian(width, height);
  const Vector random = random_vector(2 * matrix.rows);
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    double sum = 0.01;
    double* diagonal = &sum;
    for (auto e = matrix.offsets[row]; e < matrix.offsets[row + 1]; ++e) {
      const std::int64_t column = matrix.indices[e];
      const double root = random[2 * std::min(row, column) + (std::abs(row - column) == 1 ? 0 : 1)];
      matrix.values[e] = -std::pow(root, 4);
      if (column == row) diagonal = &matrix.values[e];
      if (column != row) sum -= matrix.values[e];
    }
    *diagonal = sum;
  }
  return matrix;
}

std::vector<PetscReal> coordinates_of_springs(Mat A, int side) {
  PetscInt first = 0;
  PetscInt end = 0;
  std::vector<PetscReal> coordinates;
  OK(MatGetOwnershipRange(A, &first, &end));
  // Off the lattice, so that no mode is zero by chance and leaves a sign to round-off.
  for (PetscInt i = first; i < end; ++i)
    coordinates.push_back(static_cast<double>(point_of(i / 3, side)[i % 3]) +
                          0.01 * std::sin(static_cast<double>(i * i)));
  return coordinates;
}

MatrixMaker springs(int side, bool with_modes) {
  return [=](const char* type) {
    const PetscInt unknowns = 3 * side * side * side;
    PetscInt first = 0;
    PetscInt end = 0;
    OwnedMat A = empty_mat(type, unknowns, unknowns);
    OK(MatSetBlockSize(A, 3));
    OK(MatSeqAIJSetPreallocation(A, 81, nullptr));
    OK(MatMPIAIJSetPreallocation(A, 81, nullptr, 81, nullptr));
    OK(MatGetOwnershipRange(A, &first, &end));
    for (PetscInt node = first / 3; node < end / 3; ++node) add_springs_of(A, node, side);
    assemble(A);
    OK(MatSetOption(A, MAT_SPD, PETSC_TRUE));
    if (with_modes) set_rigid_body_modes(A, side);
    return A;
  };
}

GamgSolve::GamgSolve(const char* type, const MatrixMaker& make, const std::string& text,
                     const std::function<void(PC, Mat)>& configure)
    : options("-pc_type gamg -sptc_solvers always -ksp_rtol 1e-9 " + text), A(make(type)) {
  OK(KSPCreate(PETSC_COMM_WORLD, ksp.out()));
  OK(KSPSetOperators(ksp, A, A));
  OK(KSPSetFromOptions(ksp));
  if (configure) configure(pc(), A);
  solve();
}

PetscInt GamgSolve::solve() {
  PetscInt rows = 0;
  OK(MatGetSize(A, &rows, nullptr));
  OK(KSPSolve(ksp, left_vec(A, product(A, random_vector(rows))), right_vec(A, {})));
  OK(KSPGetIterationNumber(ksp, &iterations));
  OK(KSPGetConvergedReason(ksp, &reason));
  return iterations;
}

PC GamgSolve::pc() const {
  PC own = nullptr;
  OK(KSPGetPC(ksp, &own));
  return own;
}

PetscInt GamgSolve::levels() const {
  PetscInt count = 0;
  OK(PCMGGetLevels(pc(), &count));
  return count;
}

Mat GamgSolve::matrix(PetscInt level) const {
  KSP smoother = nullptr;
  Mat found = nullptr;
  OK(PCMGGetSmoother(pc(), level, &smoother));
  OK(KSPGetOperators(smoother, nullptr, &found));
  return found;
}

Mat GamgSolve::interpolation(PetscInt level) const {
  Mat found = nullptr;
  OK(PCMGGetInterpolation(pc(), level, &found));
  return found;
}

std::string GamgSolve::view() const {
  return viewed([&](PetscViewer viewer) { return KSPView(ksp, viewer); });
}

void expect_levels_like(const GamgSolve& ours, const GamgSolve& stock) {
  // An exact solve may end by either tolerance.
  EXPECT_EQ(std::min<int>(ours.reason, 1), std::min<int>(stock.reason, 1));
  if (ranks() > 1) {
    EXPECT_LE(ours.iterations, 1.1 * stock.iterations + 1);
    return expect_galerkin_levels(ours);
  }
  EXPECT_EQ(ours.iterations, stock.iterations);
  ASSERT_EQ(ours.levels(), stock.levels());
  for (PetscInt level = 1; level < ours.levels(); ++level) {
    expect_same_matrix(ours.interpolation(level), stock.interpolation(level), 1e-9);
    expect_same_matrix(ours.matrix(level - 1), stock.matrix(level - 1), 1e-8);
  }
}

void expect_galerkin_levels(const GamgSolve& solve) {
  for (PetscInt level = 1; level < solve.levels(); ++level) {
    PetscInt rows = 0;
    Mat P = solve.interpolation(level);
    OK(MatGetSize(P, nullptr, &rows));
    const Vector x = random_vector(rows);
    EXPECT_THAT(product(solve.matrix(level - 1), x),
                testing::Pointwise(testing::DoubleNear(1e-10),
                                   product(P, product(solve.matrix(level), product(P, x)), true)));
  }
}

}  // namespace test
