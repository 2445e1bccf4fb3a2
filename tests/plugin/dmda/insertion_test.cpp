// MatSetValuesLocal does what it does for aij, whether or not the entries are written directly.
#include <petsc/private/matimpl.h>

#include <numeric>
#include <random>

#include "plugin/dmda/comparison.hpp"

namespace test {
namespace {

const Shape insertion_grid{{14, 11}, {periodic, ghosted}, 2, 1, DMDA_STENCIL_BOX, false};

/// A row of the rank's own, and the columns of its stencil, in local numbers.
struct LocalRow {
  PetscInt row;
  std::vector<PetscInt> columns;

  LocalRow(DM da, PetscInt place) {
    DMDALocalInfo info;
    OK(DMDAGetLocalInfo(da, &info));
    const PetscInt point = place / info.dof % (info.xm * info.ym);
    const PetscInt centre =
        info.xs - info.gxs + point % info.xm + info.gxm * (info.ys - info.gys + point / info.xm);
    row = centre * info.dof + place % info.dof;
    for (const PetscInt line : {centre - info.gxm, centre, centre + info.gxm}) {
      for (PetscInt k = 0; k < 3 * info.dof; ++k) columns.push_back((line - 1) * info.dof + k);
    }
  }

  PetscErrorCode set(Mat A, InsertMode mode, double first_value = 1) const {
    Vector values(columns.size());
    std::iota(values.begin(), values.end(), first_value);
    return MatSetValuesLocal(A, 1, &row, static_cast<PetscInt>(columns.size()), columns.data(),
                             values.data(), mode);
  }
};

/// Rows in any order, with columns that are shuffled, repeated, left out or negative.
void set_random_rows(DM da, Mat A, InsertMode mode, unsigned seed) {
  std::mt19937 random(seed);
  for (int call = 0; call < 200; ++call) {
    LocalRow local(da, static_cast<PetscInt>(random() % 1000));
    if (call % 2 == 0) std::shuffle(local.columns.begin(), local.columns.end(), random);
    if (call % 3 == 0) local.columns.resize(1 + random() % local.columns.size());
    if (call % 5 == 0) local.columns.push_back(local.columns.front());
    if (call % 7 == 0) local.columns[random() % local.columns.size()] = -1;
    if (call % 31 == 0) local.row = -1;
    OK(local.set(A, mode, call));
  }
}

template <class Change>
void expect_same_after(const Change& change) {
  const OwnedDM da = make_da(insertion_grid);
  const std::array both{grid_matrix(da, MATAIJSPTC), grid_matrix(da, MATAIJ)};
  for (const InsertMode mode : {INSERT_VALUES, ADD_VALUES}) {
    for (Mat A : both) {
      set_random_rows(da, A, mode, 1);
      change(da, A, mode);
      set_random_rows(da, A, mode, 2);
      assemble(A);
    }
    expect_identical(both[0], both[1]);
  }
}

TEST(Insertion, KnownEntriesAreWrittenDirectly) {
  const OwnedDM da = make_da({{40, 40}, {none, none}, 2, 1, DMDA_STENCIL_BOX, false});
  const OwnedMat owned = grid_matrix(da, MATAIJSPTC);
  Mat A = owned;
  DMDALocalInfo info;
  OK(DMDAGetLocalInfo(da, &info));
  const LocalRow local(da, 2 * (info.xm + 1));
  const Vector values(local.columns.size(), 1);
  ASSERT_NE(A->ops->setvalueslocal, nullptr);
  OK(A->ops->setvalueslocal(A, 1, &local.row, static_cast<PetscInt>(values.size()),
                            local.columns.data(), values.data(), ADD_VALUES));
  // MatSetValues would have cleared it.
  EXPECT_TRUE(A->assembled);
  assemble(A);
  double norm = 0;
  OK(MatNorm(A, NORM_INFINITY, &norm));
  EXPECT_EQ(norm, 18);
  EXPECT_EQ(static_cast<Mat>(grid_matrix(da, MATAIJ))->ops->setvalueslocal, nullptr);
}

TEST(Insertion, ProductsSeeTheNewValues) {
  const OwnedDM da = make_da(insertion_grid);
  const std::array both{grid_matrix(da, MATAIJSPTC), grid_matrix(da, MATAIJ)};
  for (const Medium medium : {Medium::constant, Medium::rough}) {
    for (Mat A : both) fill(da, medium, A);
    expect_same_products(both[0], both[1]);
  }
}

TEST(Insertion, AStencilTakesColumnsInAnyOrderAndSingly) {
  const OwnedDM da = make_da(insertion_grid);
  const std::array both{grid_matrix(da, MATSTENCILSPTC), grid_matrix(da, MATAIJ)};
  for (Mat A : both) {
    set_random_rows(da, A, ADD_VALUES, 4);
    for (PetscInt place = 0; place < A->rmap->n; ++place) {
      const LocalRow local(da, place);
      for (const PetscInt column : local.columns)
        OK(MatSetValueLocal(A, local.row, column, column % 7, ADD_VALUES));
    }
    assemble(A);
  }
  expect_same_matrix(both[0], both[1]);
}

TEST(Insertion, NewEntriesFollowTheOptions) {
  for (const MatOption option : {MAT_NEW_NONZERO_LOCATION_ERR, MAT_NEW_NONZERO_LOCATIONS}) {
    expect_same_after([&](DM da, Mat A, InsertMode mode) {
      LocalRow local(da, mode == ADD_VALUES ? 1 : 0);
      local.columns.insert(local.columns.begin() + 9, LocalRow(da, 4).row);
      OK(MatSetOption(A, option, PETSC_FALSE));
      OK(local.set(A, mode));
    });
  }
}

TEST(Insertion, RowsThatWereEmptiedFillAgain) {
  expect_same_after([](DM /*da*/, Mat A, InsertMode /*mode*/) {
    assemble(A);
    OK(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
    const std::array rows{A->rmap->rstart, A->rmap->rstart + 5};
    OK(MatZeroRows(A, 2, rows.data(), 1, nullptr, nullptr));
  });
}

TEST(Insertion, TakesBlocksAndTheRowsOfOtherRanks) {
  for (const PetscBool by_rows : {PETSC_TRUE, PETSC_FALSE}) {
    expect_same_after([&](DM da, Mat A, InsertMode mode) {
      const LocalRow local(da, 0);
      const std::array element{local.row, local.row - 1, local.row + 1};
      Vector values(9);
      std::iota(values.begin(), values.end(), 1);
      OK(MatSetOption(A, MAT_ROW_ORIENTED, by_rows));
      OK(MatSetValuesLocal(A, 3, element.data(), 3, element.data(), values.data(), mode));
      OK(MatSetValuesLocal(A, 1, &element[1], 3, element.data(), values.data(), mode));
      OK(MatSetValuesLocal(A, 1, element.data(), 1, &element[2], nullptr, mode));
      OK(MatAssemblyBegin(A, MAT_FLUSH_ASSEMBLY));
      OK(MatAssemblyEnd(A, MAT_FLUSH_ASSEMBLY));
    });
  }
}

TEST(Insertion, OutlastsAChangeOfType) {
  for (const MatType type : {MATAIJPERM, MATBAIJ}) {
    const OwnedDM da = make_da(insertion_grid);
    std::array both{grid_matrix(da, MATAIJSPTC), grid_matrix(da, MATAIJ)};
    ISLocalToGlobalMapping mapping = nullptr;
    OK(DMGetLocalToGlobalMapping(da, &mapping));
    for (OwnedMat& A : both) {
      OK(MatConvert(A, type, MAT_INPLACE_MATRIX, A.out()));
      OK(MatSetLocalToGlobalMapping(A, mapping, mapping));
      set_random_rows(da, A, ADD_VALUES, 3);
      assemble(A);
    }
    expect_identical(both[0], both[1]);
  }
}

TEST(Insertion, RefusesWhatAijRefuses) {
  const OwnedDM da = make_da(insertion_grid);
  for (int variant = 0; variant < 3; ++variant) {
    LocalRow local(da, 0);
    (variant == 0 ? local.row : local.columns[9]) = variant < 2 ? 100000 : LocalRow(da, 4).row;
    const auto error_with = [&](MatType type) {
      const OwnedMat A = grid_matrix(da, type);
      return error_of([&] { return local.set(A, INSERT_VALUES); });
    };
    EXPECT_EQ(error_with(MATAIJSPTC), error_with(MATAIJ));
  }
}

}  // namespace
}  // namespace test
