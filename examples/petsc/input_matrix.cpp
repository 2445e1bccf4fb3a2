#include "input_matrix.hpp"

#include <array>
#include <cstdio>

#include <sptc/io/host_csr.hpp>

namespace {

/// This rank's rows.
struct Entries {
  PetscInt first = 0;
  PetscInt end = 0;
  std::vector<PetscInt> rows, columns;
  std::vector<PetscScalar> values;

  void add(PetscInt row, PetscInt column, double value) {
    rows.push_back(row);
    columns.push_back(column);
    values.emplace_back(value);
  }
};

PetscErrorCode set_size(Mat A, PetscInt rows, PetscInt columns, Entries* mine) {
  PetscInt count = PETSC_DECIDE;

  PetscFunctionBeginUser;
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &count, &rows));
  PetscCallMPI(MPI_Scan(&count, &mine->end, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
  mine->first = mine->end - count;
  PetscCall(MatSetSizes(A, count, PETSC_DECIDE, rows, columns));
  PetscCall(MatSetFromOptions(A));
  PetscFunctionReturn(PetscErrorCode{});
}

PetscErrorCode assemble(Mat A, Entries& mine) {
  PetscFunctionBeginUser;
  PetscCall(MatSetPreallocationCOO(A, static_cast<PetscCount>(mine.rows.size()), mine.rows.data(),
                                   mine.columns.data()));
  PetscCall(MatSetValuesCOO(A, mine.values.data(), INSERT_VALUES));
  PetscFunctionReturn(PetscErrorCode{});
}

PetscErrorCode fill_from_grid(Mat A, PetscInt side) {
  Entries mine;

  PetscFunctionBeginUser;
  PetscCheck(side >= 1 && side <= 400, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE,
             "-n must be from 1 to 400");
  PetscCall(set_size(A, side * side * side, side * side * side, &mine));
  for (PetscInt row = mine.first; row < mine.end; ++row) {
    for (PetscInt n = 0; n < 27; ++n) {
      const PetscInt i = row % side + n % 3 - 1;
      const PetscInt j = row / side % side + n / 3 % 3 - 1;
      const PetscInt k = row / side / side + n / 9 - 1;
      if (i < 0 || j < 0 || k < 0 || i >= side || j >= side || k >= side) continue;
      mine.add(row, (k * side + j) * side + i, n == 13 ? 26 : -1);
    }
  }
  PetscCall(assemble(A, mine));
  PetscFunctionReturn(PetscErrorCode{});
}

/// If any rank cannot read the file, the first of them says why, and none goes on.
PetscErrorCode fill_from_matrix_market(Mat A, const char* path, bool* failed) {
  sptc::detail::HostCsr<double> file;
  std::string error;
  Entries mine;

  PetscFunctionBeginUser;
  try {
    file = sptc::detail::read_host_csr<double>(path);
  } catch (const std::exception& refusal) {
    error = refusal.what();
  }
  int first_failure = error.empty() ? PetscGlobalSize : PetscGlobalRank;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &first_failure, 1, MPI_INT, MPI_MIN, PETSC_COMM_WORLD));
  if (first_failure == PetscGlobalRank) std::fprintf(stderr, "%s\n", error.c_str());
  *failed = first_failure < PetscGlobalSize;
  if (*failed) PetscFunctionReturn(PetscErrorCode{});

  PetscCall(
      set_size(A, static_cast<PetscInt>(file.rows), static_cast<PetscInt>(file.columns), &mine));
  for (PetscInt row = mine.first; row < mine.end; ++row) {
    for (auto e = file.offsets[row]; e < file.offsets[row + 1]; ++e)
      mine.add(row, file.indices[e], file.values[e]);
  }
  PetscCall(assemble(A, mine));
  PetscFunctionReturn(PetscErrorCode{});
}

}  // namespace

PetscErrorCode fill_from_options(Mat A, bool* failed) {
  std::array<char, PETSC_MAX_PATH_LEN> path{};
  PetscBool given = PETSC_FALSE;
  PetscInt side = 48;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(nullptr, nullptr, "-f", path.data(), path.size(), &given));
  if (given == PETSC_TRUE) PetscFunctionReturn(fill_from_matrix_market(A, path.data(), failed));
  PetscCall(
      PetscOptionsGetString(nullptr, nullptr, "-petsc_binary", path.data(), path.size(), &given));
  if (given == PETSC_TRUE) {
    PetscViewer viewer = nullptr;
    PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path.data(), FILE_MODE_READ, &viewer));
    PetscCall(MatSetFromOptions(A));
    PetscCall(MatLoad(A, viewer));
    PetscCall(PetscViewerDestroy(&viewer));
  } else {
    PetscCall(PetscOptionsGetInt(nullptr, nullptr, "-n", &side, nullptr));
    PetscCall(fill_from_grid(A, side));
  }
  PetscFunctionReturn(PetscErrorCode{});
}
