// SOR, ILU(0) and ICC(0) give what aij's do.
#include <petsc/private/pcimpl.h>
#include <petsc/private/vecimpl.h>

#include "plugin/support.hpp"

namespace test {
namespace {

using Setting = std::function<void(Mat)>;

/// With a dominant diagonal, unless the shift takes that away.
OwnedMat swept_matrix(const char* type, int block, double shift = 0) {
  OwnedMat A = make_mat(type, in_blocks(laplacian(9, 8), block));
  OK(MatShift(A, 8.0 * block + shift));
  return A;
}

Owned<PC, PCDestroy> pc_from_options(Mat A) {
  Owned<PC, PCDestroy> pc;
  OK(PCCreate(PetscObjectComm(reinterpret_cast<PetscObject>(A)), pc.out()));
  OK(PCSetOperators(pc, A, A));
  OK(PCSetFromOptions(pc));
  return pc;
}

/// What the preconditioner of these options makes of a vector, and its transpose too if it has one.
Vector applied_twice(Mat A, const std::string& text, const Setting& change = nullptr) {
  const ScopedOptions options("-sptc_solvers always " + text);
  PetscInt rows = 0;
  Vector all;
  OK(MatGetSize(A, &rows, nullptr));
  const auto pc = pc_from_options(A);
  for (int round = 0; round < 2; ++round) {
    if (round == 1) change ? change(A) : void(MatShift(A, 0.25));
    OK(PCSetUp(pc));
    OK(PCSetUpOnBlocks(pc));
    const bool has_transpose =
        PC(pc)->ops->applytranspose != nullptr && text.find("sor") == std::string::npos;
    for (const auto apply : {PCApply, PCApplyTranspose}) {
      if (apply == PCApplyTranspose && !has_transpose) continue;
      const OwnedVec x = right_vec(A, {});
      OK(apply(pc, left_vec(A, random_vector(rows)), x));
      for (const double value : gathered(x)) all.push_back(value);
    }
  }
  return all;
}

void expect_close(const Vector& ours, const Vector& stock) {
  double largest = 0;
  for (const double value : stock) largest = std::max(largest, std::fabs(value));
  EXPECT_THAT(ours, testing::Pointwise(testing::DoubleNear(1e-9 * largest), stock));
}

void expect_swept_alike(const std::function<OwnedMat(const char*)>& make, const std::string& text,
                        const Setting& change = nullptr) {
  SCOPED_TRACE(text);
  const int before = count_of_event("SptcSweep");
  expect_close(applied_twice(make(MATAIJSPTC), text, change),
               applied_twice(make(MATAIJ), text, change));
  EXPECT_GE(count_of_event("SptcSweep"), before + 2);
}

TEST(Sweeps, SorIsAijs) {
  const ScopedOptions options("-sptc_solvers always");
  for (const int block : {1, 2, 3, 6}) {
    for (const MatSORType direction :
         {SOR_LOCAL_FORWARD_SWEEP, SOR_LOCAL_BACKWARD_SWEEP, SOR_LOCAL_SYMMETRIC_SWEEP}) {
      for (const auto& [omega, shift, outer, inner] : {std::tuple(1.0, 0.0, 1, 1),
                                                       {1.0, 0.0, 2, 2},
                                                       {1.0, -0.5, 1, 1},
                                                       {1.3, 0.0, 1, 1},
                                                       {0.8, 0.5, 3, 2}}) {
        for (const int guess : {0, int{SOR_ZERO_INITIAL_GUESS}}) {
          const int before = count_of_event("SptcSweep");
          std::vector<Vector> results;
          for (const char* type : {MATAIJSPTC, MATAIJ}) {
            const OwnedMat A = swept_matrix(type, block);
            const OwnedVec x = right_vec(A, random_vector(72 * block, 2));
            if (guess != 0) OK(VecZeroEntries(x));
            OK(MatSOR(A, left_vec(A, random_vector(72 * block)), omega,
                      MatSORType(direction | guess), shift, outer, inner, x));
            results.push_back(gathered(x));
          }
          SCOPED_TRACE(testing::PrintToString(std::tuple(block, direction, omega, outer, guess)));
          expect_close(results[0], results[1]);
          EXPECT_GT(count_of_event("SptcSweep"), before);
        }
      }
    }
  }
}

TEST(Sweeps, SorFollowsTheMatrixAndItsInodes) {
  const auto blocked = [](const char* type) { return swept_matrix(type, 3); };
  expect_swept_alike(blocked, "-pc_type sor");
  expect_swept_alike(blocked, "-pc_type sor",
                     [](Mat A) { OK(MatSetOption(A, MAT_USE_INODES, PETSC_FALSE)); });
  // aij keeps the sizes of its old blocks when an entry splits an inode, so it starts afresh here.
  const auto split = [](Mat A) {
    if (PetscGlobalRank == 0) OK(MatSetValue(A, 1, 50, 0.5, INSERT_VALUES));
    assemble(A);
  };
  const OwnedMat stock = blocked(MATAIJ);
  split(stock);
  OwnedMat transposed;
  OwnedMat afresh;
  OK(MatTranspose(stock, MAT_INITIAL_MATRIX, transposed.out()));
  OK(MatTranspose(transposed, MAT_INITIAL_MATRIX, afresh.out()));
  const Vector ours = applied_twice(blocked(MATAIJSPTC), "-pc_type sor", split);
  const Vector expected = applied_twice(afresh, "-pc_type sor");
  expect_close({ours.begin() + 216, ours.end()}, {expected.begin(), expected.begin() + 216});
}

TEST(Sweeps, IncompleteFactorsAreAijs) {
  for (const int block : {1, 3, 7}) {
    for (const char* text :
         {"-pc_type bjacobi", "-pc_type bjacobi -sub_pc_type icc", "-pc_type asm -sub_pc_type ilu",
          "-pc_type bjacobi -pc_bjacobi_local_blocks 2"})
      expect_swept_alike([&](const char* type) { return swept_matrix(type, block); }, text);
  }
}

TEST(Sweeps, ShiftsAreAijs) {
  const auto indefinite = [](const char* type) { return swept_matrix(type, 1, -7.7); };
  for (const char* text : {"icc", "ilu -sub_pc_factor_shift_type positive_definite",
                           "ilu -sub_pc_factor_shift_type nonzero -sub_pc_factor_zeropivot 0.2 "
                           "-sub_pc_factor_shift_amount 0.01",
                           "ilu -sub_pc_factor_shift_type inblocks -sub_pc_factor_zeropivot 0.5 "
                           "-sub_pc_factor_shift_amount 3"})
    expect_swept_alike(indefinite, std::string("-pc_type bjacobi -sub_pc_type ") + text);
}

TEST(Sweeps, ZeroPivotsAreReportedAsByAij) {
  for (const char* text : {"-pc_type bjacobi", "-pc_type sor"}) {
    const ScopedOptions options(std::string("-sptc_solvers always ") + text);
    std::vector<std::vector<KSPConvergedReason>> reasons(2);
    for (const bool ours : {false, true}) {
      const OwnedMat A = make_mat(ours ? MATAIJSPTC : MATAIJ, in_blocks(laplacian(5, 4), 2));
      Owned<KSP, KSPDestroy> ksp;
      OK(MatScale(A, 0));
      OK(KSPCreate(PETSC_COMM_WORLD, ksp.out()));
      OK(KSPSetFromOptions(ksp));
      for (int round = 0; round < (text[9] == 'b' ? 2 : 1); ++round) {
        OK(KSPSetOperators(ksp, A, A));
        OK(KSPSolve(ksp, left_vec(A, ramp(40)), right_vec(A, {})));
        OK(KSPGetConvergedReason(ksp, &reasons[ours ? 1 : 0].emplace_back()));
        OK(MatShift(A, 2));
      }
    }
    EXPECT_LT(reasons[1][0], 0);
    EXPECT_EQ(reasons[1], reasons[0]);
  }
}

TEST(Sweeps, FactorsAnswerWhatOnlyPetscsCan) {
  const ScopedOptions options("-sptc_solvers always");
  std::vector<Vector> halves;
  for (const char* type : {MATAIJSPTC, MATAIJ}) {
    const OwnedMat A = make_mat(type, laplacian(6, 5), PETSC_COMM_SELF);
    const OwnedVec x = right_vec(A, {});
    Owned<PC, PCDestroy> pc;
    OK(PCCreate(PETSC_COMM_SELF, pc.out()));
    OK(PCSetType(pc, PCICC));
    OK(PCSetOperators(pc, A, A));
    OK(PCSetUp(pc));
    OK(PCApplySymmetricLeft(pc, left_vec(A, ramp(30)), x));
    halves.push_back(gathered(x));
  }
  expect_close(halves[0], halves[1]);
}

TEST(Sweeps, FactorsSolveForSeveralColumnsAndAdd) {
  for (const std::string type : {"ilu", "icc"}) {
    const ScopedOptions options("-sptc_solvers always -pc_type " + type);
    std::vector<Vector> results;
    for (const char* kind : {MATAIJSPTC, MATAIJ}) {
      const OwnedMat A = make_mat(kind, laplacian(6, 5), PETSC_COMM_SELF);
      const OwnedVec x = right_vec(A, {});
      Vector columns = random_vector(60);
      Vector& result = results.emplace_back(60);
      OwnedMat B;
      OwnedMat X;
      Mat factors = nullptr;
      OK(MatCreateSeqDense(PETSC_COMM_SELF, 30, 2, columns.data(), B.out()));
      OK(MatCreateSeqDense(PETSC_COMM_SELF, 30, 2, result.data(), X.out()));
      const auto pc = pc_from_options(A);
      OK(PCMatApply(pc, B, X));
      OK(PCFactorGetMatrix(pc, &factors));
      for (const auto solve : {MatSolveAdd, MatSolveTransposeAdd}) {
        OK(solve(factors, left_vec(A, ramp(30)), right_vec(A, ramp(30)), x));
        for (const double value : gathered(x)) results.back().push_back(value);
      }
    }
    expect_close(results[0], results[1]);
  }
}

TEST(Sweeps, FillAndOrderingsAreAijs) {
  for (const int block : {1, 3}) {
    for (const std::string type : {"ilu", "icc"}) {
      for (const char* text : {"levels 1", "levels 3", "mat_ordering_type rcm",
                               "mat_ordering_type nd -sub_pc_factor_levels 2"})
        expect_swept_alike([&](const char* kind) { return swept_matrix(kind, block); },
                           "-pc_type bjacobi -sub_pc_type " + type + " -sub_pc_factor_" + text);
    }
  }
}

TEST(Sweeps, FactorsWithFillHaveAijsSize) {
  for (const std::string type : {"ilu", "icc"}) {
    const ScopedOptions options("-sptc_solvers always -pc_factor_levels 2 -pc_type " + type);
    std::vector<double> entries;
    for (const char* kind : {MATAIJSPTC, MATAIJ}) {
      const OwnedMat A = make_mat(kind, laplacian(9, 8), PETSC_COMM_SELF);
      Mat factors = nullptr;
      MatInfo info;
      const auto pc = pc_from_options(A);
      OK(PCSetUp(pc));
      OK(PCFactorGetMatrix(pc, &factors));
      OK(MatGetInfo(factors, MAT_LOCAL, &info));
      entries.push_back(info.nz_used);
    }
    EXPECT_EQ(entries[0], entries[1]) << type;
  }
}

TEST(Sweeps, PointBlocksAreAijs) {
  if (!on_gpu()) GTEST_SKIP() << "PETSc applies them on a host";
  for (const int block : {1, 3, 8}) {
    const auto make = [&](const char* type) {
      OwnedMat A = make_mat(type, in_blocks(laplacian(12, 8), block));
      PetscInt rows = 0;
      OK(MatShift(A, 8.0 * block));
      OK(MatSetBlockSize(A, block));
      OK(MatGetLocalSize(A, &rows, nullptr));
      std::vector<PetscInt> sizes;
      for (; rows > 0; rows -= sizes.back())
        sizes.push_back(std::min(rows, 1 + static_cast<PetscInt>(sizes.size() % 7)));
      OK(MatSetVariableBlockSizes(A, static_cast<PetscInt>(sizes.size()), sizes.data()));
      return A;
    };
    expect_swept_alike(make, "-pc_type pbjacobi");
    expect_swept_alike(make, "-pc_type vpbjacobi");
  }
}

TEST(Sweeps, BlocksCanBeSetUpAgainAndAgain) {
  for (const std::string type : {"bjacobi", "pbjacobi"}) {
    const ScopedOptions options("-sptc_solvers always -pc_sptc -pc_type " + type);
    const OwnedMat A = make_mat(MATAIJSPTC, identity(24));
    const OwnedVec x = right_vec(A, {});
    const auto pc = pc_from_options(A);
    for (int diagonal = 2; diagonal < 60; ++diagonal) {
      OK(MatShift(A, 1));
      OK(PCApply(pc, left_vec(A, Vector(24, diagonal)), x));
      expect_close(gathered(x), Vector(24, 1));
    }
  }
}

TEST(Sweeps, JacobiIsAijs) {
  const auto indefinite = [](const char* type) { return swept_matrix(type, 1, -8); };
  for (const char* text : {"-pc_type jacobi", "-pc_type jacobi -pc_jacobi_abs"})
    expect_close(applied_twice(indefinite(MATAIJSPTC), text),
                 applied_twice(indefinite(MATAIJ), text));
}

TEST(Sweeps, BlockJacobiKeepsItsVectorsOnTheGpu) {
  if (!on_gpu()) GTEST_SKIP() << "there is no GPU";
  for (const std::string blocks : {"1", "3"}) {
    const ScopedOptions options("-sptc_solvers always -pc_type bjacobi -pc_bjacobi_local_blocks " +
                                blocks);
    const OwnedMat A = swept_matrix(MATAIJSPTC, 2);
    const OwnedVec b = left_vec(A, ramp(144));
    const OwnedVec x = right_vec(A, {});
    const auto pc = pc_from_options(A);
    OK(PCApply(pc, b, x));
    OK(PCApply(pc, x, b));
    EXPECT_EQ(**static_cast<PetscScalar**>(Vec(x)->data), 0.0)
        << "the host's array has been written";
    EXPECT_NE(gathered(x)[0], 0.0);
  }
}

}  // namespace
}  // namespace test
