#include "dmda/row_lengths.hpp"

#include <algorithm>
#include <numeric>

namespace sptc::plugin {
namespace {

/// Inserts the columns 0, 1, ... into each row, in one call for many rows of the same length.
PetscErrorCode insert_placeholders(Mat block, const std::vector<PetscInt>& lengths) {
  constexpr std::size_t batch = 2048;
  const PetscInt longest = *std::max_element(lengths.begin(), lengths.end());
  std::vector<PetscInt> columns(longest);
  std::vector<std::vector<PetscInt>> rows_by_length(longest + 1);

  PetscFunctionBegin;
  std::iota(columns.begin(), columns.end(), 0);
  for (std::size_t first = 0; first < lengths.size(); first += batch) {
    for (std::size_t row = first; row < std::min(first + batch, lengths.size()); ++row)
      rows_by_length[lengths[row]].push_back(static_cast<PetscInt>(row));
    for (PetscInt length = 0; length <= longest; ++length) {
      std::vector<PetscInt>& rows = rows_by_length[length];
      if (length > 0 && !rows.empty()) {
        PetscCall(block->ops->setvalues(block, static_cast<PetscInt>(rows.size()), rows.data(),
                                        length, columns.data(), nullptr, INSERT_VALUES));
      }
      rows.clear();
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

/// PETSc has no call that sets the lengths. But inserting whole sorted rows does, and under these
/// two flags it copies neither their columns nor their values.
PetscErrorCode set_row_lengths(Mat block, const std::vector<PetscInt>& lengths) {
  PetscFunctionBegin;
  PetscCall(MatSetOption(block, MAT_SORTED_FULL, PETSC_TRUE));
  PetscCall(with_value(block->was_assembled, PETSC_TRUE, [&] {
    return with_value(block->structure_only, PETSC_TRUE,
                      [&] { return insert_placeholders(block, lengths); });
  }));
  PetscCall(MatSetOption(block, MAT_SORTED_FULL, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
