// Jacobians by coloured finite differences are aij's, bit for bit.
#include <petsc/private/matimpl.h>

#include "plugin/support.hpp"

namespace test {
namespace {

/// Each row's function is the square of its product, so every entry of the Jacobian differs.
PetscErrorCode squared_product(void* /*solver*/, Vec x, Vec f, void* matrix) {
  OK(MatMult(static_cast<Mat>(matrix), x, f));
  OK(VecPointwiseMult(f, f, f));
  return PetscErrorCode{};
}

/// The columns take the colours in turn.
Vector jacobian_entries(const char* type, const Matrix& matrix, int color_count) {
  const OwnedMat A = make_mat(MATAIJ, matrix, PETSC_COMM_SELF);
  const OwnedMat J = make_mat(type, matrix, PETSC_COMM_SELF);
  const auto columns = static_cast<PetscInt>(matrix.columns);
  std::vector<ISColoringValue> of_columns(columns);
  for (PetscInt c = 0; c < columns; ++c)
    of_columns[c] = static_cast<ISColoringValue>(c % color_count);
  Owned<ISColoring, ISColoringDestroy> colors;
  Owned<MatFDColoring, MatFDColoringDestroy> coloring;
  OK(ISColoringCreate(PETSC_COMM_SELF, color_count, columns, of_columns.data(), PETSC_COPY_VALUES,
                      colors.out()));
  OK(MatFDColoringCreate(J, colors, coloring.out()));
  MatFDColoring {
    coloring
    } -> f = reinterpret_cast<decltype(MatFDColoring { coloring } -> f)>(
        reinterpret_cast<void (*)()>(squared_product));
  MatFDColoring { coloring } -> fctx = Mat{A};
  OK(MatFDColoringSetFromOptions(coloring));
  OK(MatFDColoringSetUp(J, colors, coloring));
  OK(MatFDColoringApply(J, coloring, right_vec(A, random_vector(columns)), nullptr));
  const PetscScalar* values = nullptr;
  OK(MatSeqAIJGetArrayRead(J, &values));
  Vector entries(values, values + matrix.entries());
  OK(MatSeqAIJRestoreArrayRead(J, &values));
  return entries;
}

TEST(Coloring, GivesTheEntriesOfAij) {
  // Columns of a row are less than 180 apart.
  const Matrix matrix = uneven_band(17'000);
  for (const auto& [option, is_ours] : {std::pair("", true),
                                        {"-mat_fd_coloring_bcols 7", true},
                                        {"-mat_fd_coloring_bcols 180", true},
                                        {"-mat_fd_coloring_bcols 1", false},
                                        {"-mat_fd_type ds", false},
                                        {"-sptc_solvers never", false}}) {
    const ScopedOptions options(option);
    const int before = count_of_event("SptcColoring");
    const Vector expected = jacobian_entries(MATAIJ, matrix, 180);
    EXPECT_NE(expected, matrix.values);
    EXPECT_TRUE(jacobian_entries(MATAIJSPTC, matrix, 180) == expected) << option;
    EXPECT_EQ(count_of_event("SptcColoring") - before, is_ours ? 1 : 0) << option;
  }
}

}  // namespace
}  // namespace test
