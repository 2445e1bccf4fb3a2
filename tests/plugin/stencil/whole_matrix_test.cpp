// Whatever a program may do with a DMDA's aij matrix, it may do with a stencilsptc one.
#include <petscsnes.h>

#include "plugin/stencil/grids.hpp"

namespace test {
namespace {

using testing::HasSubstr;

constexpr PetscInt order = 14 * 10;

class WholeMatrix : public testing::Test {
 protected:
  /// Does the same to both kinds, and returns the view of ours.
  std::string compare(const std::function<void(Mat)>& change) {
    const OwnedMat ours = assembled_on(da_, MATSTENCILSPTC, Medium::inclusion);
    const OwnedMat plain = assembled_on(da_, MATAIJ, Medium::inclusion);
    product(ours, ramp(order));
    change(ours);
    change(plain);
    for (const bool transposed : {false, true}) {
      EXPECT_THAT(
          product(ours, ramp(order), transposed),
          testing::Pointwise(testing::DoubleNear(1e-9), product(plain, ramp(order), transposed)));
    }
    return viewed(ours);
  }

  OwnedDM da_ = make_da({{14, 10}, {periodic, none}, 1, 1, DMDA_STENCIL_STAR, false});
};

void add_to_diagonal_from_all_ranks(Mat A) {
  for (PetscInt row = 0; row < order; ++row) OK(MatSetValue(A, row, row, 1, ADD_VALUES));
  assemble(A);
}

TEST_F(WholeMatrix, HeedsTheOptionsThatChangeValues) {
  const auto stays = HasSubstr("type: stencilsptc");
  EXPECT_THAT(compare([](Mat A) {
                OK(MatSetOption(A, MAT_IGNORE_OFF_PROC_ENTRIES, PETSC_TRUE));
                add_to_diagonal_from_all_ranks(A);
              }),
              stays);
  EXPECT_THAT(compare([](Mat A) {
                OK(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
                for (const PetscInt column : {PetscInt{3}, order - 9})
                  OK(MatSetValue(A, 0, column, 5, ADD_VALUES));
                add_to_diagonal_from_all_ranks(A);
              }),
              stays);
}

TEST_F(WholeMatrix, TakesEntriesBeyondItsWidthIfAllowed) {
  EXPECT_THAT(compare([](Mat A) {
                OK(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
                for (int twice = 0; twice < 2; ++twice)
                  OK(MatSetValue(A, 0, order - 9, 5, ADD_VALUES));
                add_to_diagonal_from_all_ranks(A);
                add_to_diagonal_from_all_ranks(A);
              }),
              HasSubstr("became aijsptc for entries beyond"));
}

TEST_F(WholeMatrix, SeesEditsOfItsDiagonalBlock) {
  EXPECT_THAT(compare([](Mat A) {
                Mat block = nullptr;
                const PetscInt row = 2;
                if (PetscGlobalRank == 0) {
                  OK(MatGetDiagonalBlock(A, &block));
                  OK(MatShift(block, 10));
                }
                product(A, ramp(order));
                OK(MatScale(A, 3));
                if (block != nullptr) OK(MatZeroRows(block, 1, &row, 7, nullptr, nullptr));
              }),
              HasSubstr("type: stencilsptc"));
}

TEST_F(WholeMatrix, MixesWithAij) {
  const auto with_mass = [](const auto& operation) {
    return [operation](Mat A) {
      PetscInt rows = 0;
      OwnedMat mass;
      OK(MatGetLocalSize(A, &rows, nullptr));
      OK(MatCreateAIJ(PETSC_COMM_WORLD, rows, rows, order, order, 1, nullptr, 0, nullptr,
                      mass.out()));
      OK(MatDiagonalSet(mass, left_vec(A, ramp(order)), INSERT_VALUES));
      assemble(mass);
      OK(operation(A, mass));
    };
  };
  EXPECT_THAT(
      compare(with_mass([](Mat A, Mat B) { return MatAXPY(A, 2, B, SUBSET_NONZERO_PATTERN); })),
      HasSubstr("type: stencilsptc"));
  EXPECT_THAT(
      compare(with_mass([](Mat A, Mat B) { return MatAXPY(A, 2, B, DIFFERENT_NONZERO_PATTERN); })),
      HasSubstr("became aijsptc for a sum"));
  compare(with_mass([](Mat A, Mat B) { return MatCopy(B, A, DIFFERENT_NONZERO_PATTERN); }));
}

TEST_F(WholeMatrix, StoresValuesAndMultipliesSparseMatrices) {
  compare([](Mat A) {
    OK(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
    OK(MatStoreValues(A));
    OK(MatScale(A, 2));
    OK(MatRetrieveValues(A));
  });
  EXPECT_THAT(compare([](Mat A) {
                OwnedMat square;
                OK(MatMatMult(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, square.out()));
                const OwnedVec diagonal = left_vec(A, {});
                OK(MatGetDiagonal(square, diagonal));
                OK(MatDiagonalSet(A, diagonal, ADD_VALUES));
              }),
              HasSubstr("became aijsptc for a product of sparse matrices"));
}

TEST_F(WholeMatrix, KeepsItsNullSpaceAndItsGridThroughAConversion) {
  const std::vector<std::function<void(Mat)>> conversions{
      [](Mat A) { OK(MatConvert(A, MATAIJ, MAT_INPLACE_MATRIX, &A)); },
      [](Mat A) {
        OK(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
        OK(MatStoreValues(A));
      }};
  for (const auto& convert : conversions) {
    compare([&](Mat A) {
      Owned<MatNullSpace, MatNullSpaceDestroy> constants;
      MatNullSpace found = nullptr;
      OK(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, nullptr, constants.out()));
      OK(MatSetNullSpace(A, constants));
      convert(A);
      OK(MatGetNullSpace(A, &found));
      EXPECT_EQ(found, constants);
      OK(MatZeroEntries(A));
      fill(da_, Medium::rough, A);
    });
  }
}

TEST_F(WholeMatrix, TakesAJacobianByColouring) {
  const auto squares = [](SNES, Vec u, Vec f, void*) { return VecPointwiseMult(f, u, u); };
  const OwnedMat J = assembled_on(da_, MATSTENCILSPTC, Medium::constant);
  const OwnedVec u = right_vec(J, Vector(order, 3));
  Owned<SNES, SNESDestroy> snes;
  OK(SNESCreate(PETSC_COMM_WORLD, snes.out()));
  OK(SNESSetFunction(snes, left_vec(J, {}), squares, nullptr));
  OK(SNESSetJacobian(snes, J, J, SNESComputeJacobianDefaultColor, nullptr));
  OK(SNESSolve(snes, left_vec(J, Vector(order, 4)), u));
  EXPECT_THAT(gathered(u), testing::Each(testing::DoubleNear(2, 1e-7)));
  EXPECT_THAT(viewed(J), HasSubstr("became aijsptc for a Jacobian by colouring"));
}

TEST(BlockFills, LimitThePattern) {
  const OwnedDM da = make_da({{16}, {none}, 3, 1, DMDA_STENCIL_STAR, false});
  const std::array<PetscInt, 9> within{1, 1, 0, 0, 1, 0, 0, 1, 1};
  const std::array<PetscInt, 9> between{1, 0, 0, 0, 1, 0, 0, 0, 1};
  OK(DMDASetBlockFills(da, within.data(), between.data()));
  OK(DMSetMatType(da, MATSTENCILSPTC));
  OwnedMat A;
  MatInfo info;
  OK(DMCreateMatrix(da, A.out()));
  OK(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  EXPECT_EQ(info.nz_used, 16 * 5 + 2 * 15 * 3);
}

TEST(Stencilsptc, RefusesToDoWithoutADmda) {
  const OwnedMat A = empty_mat(MATSTENCILSPTC, 4, 4);
  EXPECT_THAT(error_of([&] { return MatSetUp(A); }), HasSubstr("needs a DMDA"));
}

}  // namespace
}  // namespace test
