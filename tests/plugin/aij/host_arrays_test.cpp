// Writes to a matrix's values on the host that PETSc does not see.
#include <array>
#include <numeric>

#include "plugin/support.hpp"

namespace test {
namespace {

constexpr int own_rows = 6;

const std::vector<std::function<PetscErrorCode(Mat)>> changes_by_petsc{
    [](Mat /*A*/) { return PetscErrorCode{0}; },
    [](Mat A) { return MatZeroEntries(A); },
    [](Mat A) { return MatScale(A, 3); },
    [](Mat A) { return MatShift(A, 5); },
    [](Mat A) {
      OwnedMat X;
      OK(MatDuplicate(A, MAT_COPY_VALUES, X.out()));
      return MatAXPY(A, 2, X, SAME_NONZERO_PATTERN);
    },
    [](Mat A) { return MatDiagonalScale(A, left_vec(A, ramp(own_rows * ranks())), nullptr); },
    [](Mat A) { return MatDiagonalSet(A, left_vec(A, ramp(own_rows * ranks())), ADD_VALUES); },
};

/// Its blocks are diagonal, and their arrays are its own. Each rank's ghosts are the next's rows.
struct LendingProgram {
  LendingProgram() {
    int rank = 0;
    MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
    std::iota(starts.begin(), starts.end(), 0);
    std::iota(columns.begin(), columns.end(), 0);
    std::iota(ghost_starts.begin(), ghost_starts.end(), 0);
    std::iota(ghosts.begin(), ghosts.end(), own_rows * ((rank + 1) % ranks()));
    OK(ranks() == 1 ? MatCreateSeqAIJWithArrays(PETSC_COMM_WORLD, own_rows, own_rows, starts.data(),
                                                columns.data(), values.data(), A.out())
                    : MatCreateMPIAIJWithSplitArrays(
                          PETSC_COMM_WORLD, own_rows, own_rows, PETSC_DECIDE, PETSC_DECIDE,
                          starts.data(), columns.data(), values.data(), ghost_starts.data(),
                          ghosts.data(), values.data() + own_rows, A.out()));
  }

  std::vector<PetscInt> starts = std::vector<PetscInt>(own_rows + 1);
  std::vector<PetscInt> ghost_starts = starts;
  std::vector<PetscInt> columns = std::vector<PetscInt>(own_rows);
  std::vector<PetscInt> ghosts = columns;
  Vector values = ramp(2 * own_rows);
  OwnedMat A;
};

TEST(HostArrays, ThoseThatWereLentHoldTheValues) {
  LendingProgram ours;
  LendingProgram plain;
  OK(MatSetType(ours.A, MATAIJSPTC));
  for (const auto& change : changes_by_petsc) {
    for (LendingProgram* program : {&ours, &plain}) OK(change(program->A));
    EXPECT_THAT(ours.values, testing::Pointwise(testing::DoubleEq(), plain.values));
    expect_same_products(ours.A, plain.A);
    for (const bool assembles : {true, false}) {
      for (LendingProgram* program : {&ours, &plain}) {
        for (double& value : program->values) value = 1 - value / 2;
        if (assembles) assemble(program->A);
      }
      expect_same_products(ours.A, plain.A);
    }
  }
}

TEST(HostArrays, LentColumnsMayChangeToo) {
  LendingProgram ours;
  LendingProgram plain;
  OK(MatSetType(ours.A, MATAIJSPTC));
  expect_same_products(ours.A, plain.A);
  for (LendingProgram* program : {&ours, &plain})
    std::swap(program->columns[0], program->columns[1]);
  expect_same_products(ours.A, plain.A);
}

TEST(HostArrays, AWriteThroughAPointerIsSeen) {
  for (const int way : {0, 1, 2}) {
    SCOPED_TRACE(way);
    const std::array matrices{make_mat(MATAIJSPTC, laplacian(9, 4)),
                              make_mat(MATAIJ, laplacian(9, 4))};
    std::array<Mat, 2> blocks{};
    std::array<PetscScalar*, 2> values{};
    expect_same_products(matrices[0], matrices[1]);
    for (int i = 0; i < 2; ++i) {
      blocks[i] = matrices[i];
      if (ranks() > 1)
        OK(MatMPIAIJGetSeqAIJ(matrices[i], way == 1 ? nullptr : &blocks[i],
                              way == 1 ? &blocks[i] : nullptr, nullptr));
      OK(way == 0   ? MatSeqAIJGetCSRAndMemType(blocks[i], nullptr, nullptr, &values[i], nullptr)
         : way == 1 ? MatSeqAIJGetArray(blocks[i], &values[i])
                    : MatSeqAIJGetArrayWrite(blocks[i], &values[i]));
    }
    for (const double value : {7.0, -7.0, 0.25}) {
      for (PetscScalar* array : values) array[1] = value;
      for (int i = 0; i < 2 && value == 0.25 && way > 0; ++i)
        OK((way == 1 ? MatSeqAIJRestoreArray : MatSeqAIJRestoreArrayWrite)(blocks[i], &values[i]));
      expect_same_products(matrices[0], matrices[1]);
    }
  }
}

TEST(HostArrays, ManyMayBeOnLoanAtOnce) {
  std::array<OwnedMat, 6> matrices;
  std::array<PetscScalar*, 6> values{};
  const Vector x = ramp(36);
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    matrices[i] = make_mat(MATAIJSPTC, laplacian(9, 4), PETSC_COMM_SELF);
    OK(MatSeqAIJGetArray(matrices[i], &values[i]));
  }
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    const double before = product(matrices[i], x)[0];
    values[i][1] += 2;
    EXPECT_NEAR(product(matrices[i], x)[0], before + 2 * x[1], 1e-12);
    OK(MatSeqAIJRestoreArray(matrices[i], &values[i]));
  }
}

/// Has enough rows that repeat for `auto` to take it on the host too.
struct LentLaplacian {
  LentLaplacian() {
    OK(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, order, order, offsets.data(), columns.data(),
                                 matrix.values.data(), A.out()));
  }

  static constexpr PetscInt order = 200 * 200;
  Matrix matrix = laplacian(200, 200);
  std::vector<PetscInt> offsets{matrix.offsets.begin(), matrix.offsets.end()};
  std::vector<PetscInt> columns{matrix.indices.begin(), matrix.indices.end()};
  OwnedMat A;
};

/// After 60 iterations.
Vector iterate(KSP solver, Mat A) {
  const OwnedVec x = right_vec(A, {});
  OK(KSPSolve(solver, left_vec(A, ramp(LentLaplacian::order)), x));
  return gathered(x);
}

TEST(HostArrays, AutoReadsThemOnceForASolveAndLeavesLoneProductsToPetsc) {
  const ScopedOptions own(
      "-lent_mat_sptc_method auto -ksp_type gmres -ksp_rtol 0 -ksp_max_it 60 -pc_type none");
  std::array<LentLaplacian, 2> programs;
  std::array<Owned<KSP, KSPDestroy>, 2> solvers;
  Mat ours = programs[0].A;
  OK(MatSetOptionsPrefix(ours, "lent_"));
  OK(MatSetType(ours, MATAIJSPTC));
  for (int i = 0; i < 2; ++i) {
    OK(KSPCreate(PETSC_COMM_SELF, solvers[i].out()));
    OK(KSPSetOperators(solvers[i], programs[i].A, programs[i].A));
    OK(KSPSetFromOptions(solvers[i]));
  }
  for (int round = 0; round < 3; ++round) {
    const PetscInt64 before = own_products(ours);
    EXPECT_THAT(iterate(solvers[0], ours),
                testing::Pointwise(testing::DoubleNear(1e-3), iterate(solvers[1], programs[1].A)));
    EXPECT_GT(own_products(ours) - before, 30);
    for (LentLaplacian& program : programs) {
      for (double& value : program.matrix.values) value *= round == 0 ? 1 : 2;
    }
  }
  if (ranks() > 1) return;
  EXPECT_THAT(viewed(ours), testing::HasSubstr("analyses 1, refreshes 1"));
  const PetscInt64 before = own_products(ours);
  EXPECT_EQ(product(ours, ramp(LentLaplacian::order)),
            product(programs[1].A, ramp(LentLaplacian::order)));
  EXPECT_EQ(own_products(ours), before);
  EXPECT_THAT(viewed(ours), testing::HasSubstr("can write to its values unseen"));
}

TEST(HostArrays, AFusedCycleSeesWritesToThem) {
  const ScopedOptions options(
      "-lent_mat_sptc_method auto -ksp_type preonly -pc_type sptc -pc_sptc_type jacobi "
      "-pc_sptc_degree 3 -pc_sptc_ksp_chebyshev_eigenvalues 0.5,3");
  std::array<LentLaplacian, 2> programs;
  std::array<Owned<KSP, KSPDestroy>, 2> solvers;
  for (int i = 0; i < 2; ++i) {
    const ScopedOptions fuse(i == 0 ? "" : "-pc_sptc_fuse false");
    OK(MatSetOptionsPrefix(programs[i].A, "lent_"));
    OK(KSPCreate(PETSC_COMM_SELF, solvers[i].out()));
    OK(KSPSetOperators(solvers[i], programs[i].A, programs[i].A));
    OK(KSPSetFromOptions(solvers[i]));
  }
  Vector before;
  for (int round = 0; round < 2; ++round) {
    const Vector x = iterate(solvers[0], programs[0].A);
    EXPECT_THAT(x,
                testing::Pointwise(testing::DoubleNear(1e-8), iterate(solvers[1], programs[1].A)));
    EXPECT_NE(std::exchange(before, x), x);
    for (LentLaplacian& program : programs) program.matrix.values[1] = -0.5;
  }
  if (ranks() == 1) {
    EXPECT_THAT(viewed([&](PetscViewer viewer) { return KSPView(solvers[0], viewer); }),
                testing::HasSubstr("the cycle is fused"));
  }
}

using OwnedColouring = Owned<MatFDColoring, MatFDColoringDestroy>;

OwnedColouring colouring_of(Mat A) {
  Owned<MatColoring, MatColoringDestroy> method;
  Owned<ISColoring, ISColoringDestroy> colours;
  OwnedColouring colouring;
  OK(MatColoringCreate(A, method.out()));
  OK(MatColoringSetType(method, MATCOLORINGNATURAL));
  OK(MatColoringApply(method, colours.out()));
  OK(MatFDColoringCreate(A, colours, colouring.out()));
  OK(MatFDColoringSetUp(A, colours, colouring));
  return colouring;
}

TEST(HostArrays, AColouringWritesToThem) {
  const int rows = own_rows * ranks();
  const OwnedMat ours = make_mat(MATAIJSPTC, laplacian(rows, 1));
  const OwnedMat plain = make_mat(MATAIJ, laplacian(rows, 1));
  const OwnedColouring our_colouring = colouring_of(ours);
  const OwnedColouring plain_colouring = colouring_of(plain);
  Vector compressed = ramp(own_rows * rows);
  for (const auto& change : changes_by_petsc) {
    OK(change(ours));
    OK(change(plain));
    expect_same_products(ours, plain);
    for (double& value : compressed) value += 1;
    OK(MatFDColoringSetValues(ours, our_colouring, compressed.data()));
    OK(MatFDColoringSetValues(plain, plain_colouring, compressed.data()));
    expect_same_products(ours, plain);
  }
}

}  // namespace
}  // namespace test
