// What aij can do, aijsptc does alike, also where it is built on a GPU type that does not.
#include <array>

#include "support.hpp"

namespace test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

constexpr int order = 24;

/// On a GPU, the host's values are out of date: zeros, with a pattern of their own.
OwnedMat changed_on_the_gpu(const char* type, MPI_Comm comm = PETSC_COMM_WORLD) {
  const OwnedMat source = make_mat(type, in_blocks(laplacian(4, 3), 2), comm);
  OK(MatShift(source, 20));
  OwnedMat A;
  OK(MatDuplicate(source, MAT_DO_NOT_COPY_VALUES, A.out()));
  OK(MatAXPY(A, 1, source, SAME_NONZERO_PATTERN));
  return A;
}

Vector times_ramp(Mat A) {
  PetscInt columns = 0;
  OK(MatGetSize(A, nullptr, &columns));
  return product(A, ramp(columns));
}

void expect_alike(const std::function<Vector(Mat)>& result_of, MPI_Comm comm = PETSC_COMM_WORLD) {
  const Vector expected = result_of(changed_on_the_gpu(MATAIJ, comm));
  EXPECT_THAT(result_of(changed_on_the_gpu(MATAIJSPTC, comm)),
              Pointwise(DoubleNear(1e-8), expected));
}

TEST(Inherited, ColumnNormsAreOfTheNewestValues) {
  expect_alike([](Mat A) {
    Vector norms(order);
    OK(MatGetColumnNorms(A, NORM_1, norms.data()));
    return norms;
  });
}

TEST(Inherited, TheNewestValuesAreStored) {
  expect_alike([](Mat A) {
    OK(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
    OK(MatStoreValues(A));
    OK(MatZeroEntries(A));
    OK(MatRetrieveValues(A));
    return times_ramp(A);
  });
}

#if PETSC_VERSION_GE(3, 20, 0)
TEST(Inherited, OnlyZerosAreEliminated) {
  expect_alike([](Mat A) {
    OK(MatEliminateZeros(A, PETSC_FALSE));
    return times_ramp(A);
  });
}
#endif

TEST(Inherited, AHermitianTransposeIsJudgedByTheNewestValues) {
  if (PETSC_VERSION_LT(3, 24, 0)) GTEST_SKIP() << "this PETSc refuses two matrices of one type";
  const OwnedMat A = changed_on_the_gpu(MATAIJSPTC, PETSC_COMM_SELF);
  PetscBool equal = PETSC_TRUE;
  OK(MatIsHermitianTranspose(A, A, 0, &equal));
  EXPECT_EQ(equal, PETSC_FALSE);
}

TEST(Inherited, ABlockOfRanksHasTheNewestValues) {
  expect_alike([](Mat A) {
    OwnedMat block;
    OK(MatGetMultiProcBlock(A, PETSC_COMM_WORLD, MAT_INITIAL_MATRIX, block.out()));
    return times_ramp(block);
  });
}

/// With the preconditioner that the options name; again after a change to the matrix, if asked.
Vector preconditioned(Mat A, bool again) {
  Owned<PC, PCDestroy> pc;
  OK(PCCreate(PetscObjectComm(reinterpret_cast<PetscObject>(A)), pc.out()));
  OK(PCSetOperators(pc, A, A));
  OK(PCSetFromOptions(pc));
  const OwnedVec b = left_vec(A, ramp(order));
  const OwnedVec x = right_vec(A, {});
  OK(PCApply(pc, b, x));
  if (again) {
    OK(MatScale(A, 3));
    OK(PCApply(pc, b, x));
  }
  return gathered(x);
}

TEST(Inherited, PreconditionersTakeTheNewestValues) {
  for (const std::string type : {"sor", "sor -pc_sor_omega 1.2", "jacobi -pc_jacobi_type rowmax",
                                 "pbjacobi", "kaczmarz", "asm", "redundant"}) {
    SCOPED_TRACE(type);
    const ScopedOptions options("-pc_type " + type);
    for (const bool again : {false, true})
      expect_alike([again](Mat A) { return preconditioned(A, again); });
  }
}

TEST(Inherited, JacobiSumsWholeRows) {
  if (PETSC_VERSION_LT(3, 21, 0)) GTEST_SKIP() << "this PETSc has no rowl1";
  const ScopedOptions options("-pc_type jacobi -pc_jacobi_type rowl1");
  expect_alike([](Mat A) { return preconditioned(A, true); });
}

TEST(Inherited, RedistributionSolvesTheRowsThatItSetsAside) {
  const ScopedOptions options("-pc_type redistribute -redistribute_ksp_rtol 1e-12");
  expect_alike([](Mat A) {
    const std::array<PetscInt, 2> fixed{1, order - 2};
    OK(MatSetOption(A, MAT_KEEP_NONZERO_PATTERN, PETSC_FALSE));
    OK(MatZeroRows(A, fixed.size(), fixed.data(), 2, nullptr, nullptr));
    return preconditioned(A, true);
  });
}

TEST(Inherited, PackagesOnTheHostFactorTheNewestValues) {
  for (const std::string package :
       {MATSOLVERPETSC, MATSOLVERKLU, MATSOLVERSUPERLU, MATSOLVERUMFPACK}) {
    SCOPED_TRACE(package);
    PetscBool available = PETSC_TRUE;
    if (package != MATSOLVERPETSC) {
      OK(MatGetFactorAvailable(changed_on_the_gpu(MATAIJ, PETSC_COMM_SELF), package.c_str(),
                               MAT_FACTOR_LU, &available));
    }
    if (available == PETSC_FALSE) continue;
    const ScopedOptions options("-pc_type lu -pc_factor_mat_solver_type " + package);
    for (const bool again : {false, true})
      expect_alike([again](Mat A) { return preconditioned(A, again); }, PETSC_COMM_SELF);
  }
}

TEST(Inherited, FactorsInPlace) {
  for (const auto factor : {MatLUFactor, MatILUFactor}) {
    const auto solve = [factor](Mat A) {
      const OwnedVec b = left_vec(A, ramp(order));
      const OwnedVec x = right_vec(A, {});
      std::array<Owned<IS, ISDestroy>, 2> orderings;
      MatFactorInfo info;
      OK(MatFactorInfoInitialize(&info));
      info.fill = 1;
      OK(MatGetOrdering(A, MATORDERINGNATURAL, orderings[0].out(), orderings[1].out()));
      OK(factor(A, orderings[0], orderings[1], &info));
      OK(MatSolve(A, b, x));
      return gathered(x);
    };
    expect_alike(solve, PETSC_COMM_SELF);
  }
}

TEST(Inherited, SumsAndTransposesKeepTheirBlockSizesAndNames) {
  OwnedMat A = changed_on_the_gpu(MATAIJSPTC);
  OK(MatSetBlockSizes(A, 2, 4));
  OK(MatSetOptionsPrefix(A, "mass_"));
  OK(PetscObjectSetName(reinterpret_cast<PetscObject>(*A.out()), "mass"));
  OK(MatAXPY(A, 1, make_mat(MATAIJSPTC, laplacian(order, 1, true)), DIFFERENT_NONZERO_PATTERN));
  const char* prefix = nullptr;
  const char* name = nullptr;
  OK(MatGetOptionsPrefix(A, &prefix));
  OK(PetscObjectGetName(reinterpret_cast<PetscObject>(*A.out()), &name));
  EXPECT_STREQ(prefix, "mass_");
  EXPECT_STREQ(name, "mass");
  OwnedMat transposed;
  OK(MatTranspose(A, MAT_INITIAL_MATRIX, transposed.out()));
  std::array<PetscInt, 2> sizes{};
  OK(MatGetBlockSizes(transposed, &sizes[0], &sizes[1]));
  EXPECT_THAT(sizes, testing::ElementsAre(4, 2));
}

TEST(Inherited, AMatrixIsDuplicatedBeforeItsFirstAssembly) {
  std::array<OwnedMat, 2> duplicates;
  for (int i = 0; i < 2; ++i) {
    const OwnedMat A = empty_mat(i == 0 ? MATAIJSPTC : MATAIJ, order, order);
    OK(MatSetUp(A));
    // Earlier, a parallel matrix had to be assembled for this.
    if (PETSC_VERSION_LT(3, 20, 0)) assemble(A);
    OK(MatDuplicate(A, MAT_DO_NOT_COPY_VALUES, duplicates[i].out()));
    OK(MatSetOption(duplicates[i], MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
    OK(MatZeroEntries(duplicates[i]));
    for (PetscInt row = 0; row < order; ++row)
      OK(MatSetValue(duplicates[i], row, (7 * row) % order, 1.0 + row, INSERT_VALUES));
    assemble(duplicates[i]);
  }
  expect_same_products(duplicates[0], duplicates[1]);
}

TEST(Inherited, AProductGetsADiagonalIfAsked) {
  if (std::string(own_vec_type()) == VECCUDA) GTEST_SKIP() << "aijcusparse has its own limits";
  std::vector<Vector> rows(order, Vector(order));
  for (int i = 0; i < order; ++i) rows[i][(i + 1) % order] = 1;
  const OwnedMat A = make_mat(MATAIJSPTC, from_rows(rows));
  OwnedMat C;
  OK(MatProductCreate(A, A, nullptr, C.out()));
  OK(MatProductSetType(C, MATPRODUCT_AB));
  OK(MatSetOption(C, MAT_FORCE_DIAGONAL_ENTRIES, PETSC_TRUE));
  OK(MatProductSetFromOptions(C));
  OK(MatProductSymbolic(C));
  OK(MatProductNumeric(C));
  MatInfo info;
  OK(MatGetInfo(C, MAT_GLOBAL_SUM, &info));
  EXPECT_EQ(info.nz_used, 2 * order);
}

OwnedMat other_factor(const std::string& type) {
  const bool interpolates = type == MATMAIJ;
  OwnedMat plain = interpolates ? make_mat(MATAIJ, with_lengths(std::vector<int>(order / 2, 2), 6))
                                : make_mat(MATAIJ, with_lengths(std::vector<int>(order, 3), order));
  OwnedMat other;
  OK(interpolates ? MatCreateMAIJ(plain, 2, other.out())
                  : MatConvert(plain, type.c_str(), MAT_INITIAL_MATRIX, other.out()));
  return other;
}

struct MixedProduct {
  const char* name;
  const char* other_type;
  bool in_parallel;
  std::function<PetscErrorCode(Mat ours, Mat other, MatReuse, Mat*)> make;
};

constexpr PetscReal any_fill = PETSC_DEFAULT;

const std::vector<MixedProduct> mixed_products{
    {"A B", MATAIJ, true,
     [](Mat A, Mat B, MatReuse r, Mat* C) { return MatMatMult(A, B, r, any_fill, C); }},
    {"B A", MATAIJ, true,
     [](Mat A, Mat B, MatReuse r, Mat* C) { return MatMatMult(B, A, r, any_fill, C); }},
    {"B' A", MATAIJ, true,
     [](Mat A, Mat B, MatReuse r, Mat* C) { return MatTransposeMatMult(B, A, r, any_fill, C); }},
    {"B' A B", MATAIJ, true,
     [](Mat A, Mat B, MatReuse r, Mat* C) { return MatPtAP(A, B, r, any_fill, C); }},
    {"B A A", MATAIJ, true,
     [](Mat A, Mat B, MatReuse r, Mat* C) { return MatMatMatMult(B, A, A, r, any_fill, C); }},
    {"A A B", MATAIJ, true,
     [](Mat A, Mat B, MatReuse r, Mat* C) { return MatMatMatMult(A, A, B, r, any_fill, C); }},
    {"B' A B", MATMAIJ, true,
     [](Mat A, Mat B, MatReuse r, Mat* C) { return MatPtAP(A, B, r, any_fill, C); }},
    {"B A", MATDENSE, false,
     [](Mat A, Mat B, MatReuse r, Mat* C) { return MatMatMult(B, A, r, any_fill, C); }},
    {"A B'", MATDENSE, false,
     [](Mat A, Mat B, MatReuse r, Mat* C) { return MatMatTransposeMult(A, B, r, any_fill, C); }},
};

TEST(Inherited, ProductsTakeFactorsOfOtherTypes) {
  if (std::string(own_vec_type()) == VECCUDA) GTEST_SKIP() << "aijcusparse has its own limits";
  for (const MixedProduct& each : mixed_products) {
    SCOPED_TRACE(std::string(each.name) + ", B of the type " + each.other_type);
    if (!each.in_parallel && ranks() > 1) continue;
    expect_alike([&](Mat A) {
      const OwnedMat B = other_factor(each.other_type);
      OwnedMat C;
      OK(each.make(A, B, MAT_INITIAL_MATRIX, C.out()));
      Vector results = times_ramp(C);
      OK(MatScale(A, -0.5));
      OK(each.make(A, B, MAT_REUSE_MATRIX, C.out()));
      for (const double value : times_ramp(C)) results.push_back(value);
      return results;
    });
  }
}

}  // namespace
}  // namespace test
