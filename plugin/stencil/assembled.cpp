// Single rows of a stencilsptc matrix, its conversions, and its aij copies.
#include "aij/aijsptc.hpp"
#include "petscsptc.h"
#include "stencil/rows.hpp"

namespace sptc::plugin {
namespace {

/// Preallocated, but empty. Its prefix keeps it from the options that are meant for A.
PetscErrorCode create_aij(Mat A, const StencilMatrix& matrix, bool block, Mat* made) {
  const PetscInt rows = A->rmap->n;
  const PlainScope plain;

  PetscFunctionBegin;
  PetscCall(MatCreate(block ? PETSC_COMM_SELF : comm_of(A), made));
  PetscCall(MatSetOptionsPrefix(*made, "sptc_assembled_"));
  PetscCall(MatSetSizes(*made, rows, rows, block ? rows : A->rmap->N, block ? rows : A->rmap->N));
  PetscCall(MatSetBlockSizesFromMats(*made, A, A));
  PetscCall(MatSetType(*made, MATAIJ));
  PetscCall(preallocate_rows(matrix, block, *made));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode update_copy(Mat A, bool block, Mat* borrowed) {
  StencilMatrix& matrix = stencil_of(A);
  AssembledCopy& copy = block ? matrix.diagonal_block : matrix.whole;

  PetscFunctionBegin;
  if (copy.matrix == nullptr) {
    PetscCall(create_aij(A, matrix, block, &copy.matrix));
  } else if (copy.couplings != matrix.pattern.size()) {
    // In place, since a preconditioner may still refer to it.
    Mat wider = nullptr;
    const PetscObjectState old_state = copy.matrix->nonzerostate;
    PetscCall(create_aij(A, matrix, block, &wider));
    PetscCall(MatHeaderReplace(copy.matrix, &wider));
    copy.matrix->nonzerostate = old_state + 1;
  }
  // For its sweeps. The options of a stencil mean nothing to it.
  if (may_use_gpu()) PetscCall(adopt(copy.matrix, {}, Past::none));
  if (copy.version != matrix.version) {
    // The program may have dropped entries from a block.
    PetscCall(MatSetOption(copy.matrix, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    PetscCall(set_rows(matrix, block, copy.matrix));
    PetscCall(MatSetOption(copy.matrix, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_TRUE));
  }
  PetscCall(MatPropagateSymmetryOptions(A, copy.matrix));
  copy.state = object(copy.matrix)->state;
  copy.version = matrix.version;
  copy.couplings = matrix.pattern.size();
  *borrowed = copy.matrix;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode get_row(Mat A, PetscInt row, PetscInt* count, PetscInt** columns,
                       PetscScalar** values) {
  StencilMatrix& matrix = stencil_of(A);

  PetscFunctionBegin;
  RowReader(matrix, false).read(row - A->rmap->rstart, matrix.row_columns, matrix.row_values);
  if (count != nullptr) *count = static_cast<PetscInt>(matrix.row_columns.size());
  if (columns != nullptr) *columns = matrix.row_columns.data();
  if (values != nullptr) *values = matrix.row_values.data();
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode get_values(Mat A, PetscInt m, const PetscInt rows[], PetscInt n,
                          const PetscInt wanted[], PetscScalar found[]) {
  RowReader reader(stencil_of(A), false);
  std::vector<PetscInt> columns;
  std::vector<PetscScalar> values;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < m; ++i) {
    if (rows[i] < 0) continue;
    PetscCheck(rows[i] >= A->rmap->rstart && rows[i] < A->rmap->rend, PETSC_COMM_SELF,
               PETSC_ERR_SUP, "The row %" PetscInt_FMT " is not this rank's", rows[i]);
    reader.read(rows[i] - A->rmap->rstart, columns, values);
    for (PetscInt j = 0; j < n; ++j) {
      const auto at = std::find(columns.begin(), columns.end(), wanted[j]);
      if (wanted[j] >= 0) found[i * n + j] = at == columns.end() ? 0 : values[at - columns.begin()];
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode copy_matrix(Mat A, Mat B, MatStructure /*structure*/) {
  PetscFunctionBegin;
  PetscCall(share_block_edits(A));
  PetscCall(MatZeroEntries(B));
  if (is_stencilsptc(B) && stencil_of(B).grid.matches(stencil_of(A).grid)) {
    stencil_of(B).reach = std::max(stencil_of(B).reach, stencil_of(A).reach);
    stencil_of(B).entries = stencil_of(A).entries;
    PetscCall(MatAssemblyBegin(B, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(B, MAT_FINAL_ASSEMBLY));
  } else {
    PetscCall(set_rows(stencil_of(A), false, B));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Hands over a new matrix that stands for A, as MatConvert is asked to.
PetscErrorCode hand_over(Mat A, Mat made, MatReuse reuse, Mat* converted) {
  DM da = nullptr;

  PetscFunctionBegin;
  PetscCall(MatGetDM(A, &da));
  PetscCall(MatSetDM(made, da));
  PetscCall(MatSetOptionsPrefix(made, object(A)->prefix));
  if (made->rmap->mapping == nullptr)
    PetscCall(MatSetLocalToGlobalMapping(made, A->rmap->mapping, A->cmap->mapping));
  if (A->stencil.dim > 0) made->stencil = A->stencil;
  if (reuse == MAT_INPLACE_MATRIX) {
    std::swap(made->nullsp, A->nullsp);
    std::swap(made->transnullsp, A->transnullsp);
    std::swap(made->nearnullsp, A->nearnullsp);
    PetscCall(MatHeaderReplace(A, &made));
  } else {
    *converted = made;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode convert_to(Mat A, MatType type, MatReuse reuse, Mat* converted) {
  Mat made = nullptr;

  PetscFunctionBegin;
  if (reuse == MAT_REUSE_MATRIX) {
    PetscCall(MatCopy(A, *converted, SAME_NONZERO_PATTERN));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(share_block_edits(A));
  PetscCall(create_aij(A, stencil_of(A), false, &made));
  PetscCall(set_rows(stencil_of(A), false, made));
  PetscCall(MatSetOptionsPrefix(made, object(A)->prefix));
  PetscCall(MatConvert(made, type, MAT_INPLACE_MATRIX, &made));
  PetscCall(hand_over(A, made, reuse, converted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode convert_from(Mat A, MatType /*type*/, MatReuse reuse, Mat* converted) {
  DM da = nullptr;
  Grid grid;
  Mat made = reuse == MAT_REUSE_MATRIX ? *converted : nullptr;

  PetscFunctionBegin;
  if (made == nullptr) {
    PetscCall(MatGetDM(A, &da));
    PetscCall(read_grid(comm_of(A), da, &grid));
    PetscCall(create_on(da, &made));
  }
  PetscCall(MatZeroEntries(made));
  PetscCall(MatAXPY(made, 1, A, SUBSET_NONZERO_PATTERN));
  if (reuse != MAT_REUSE_MATRIX) PetscCall(hand_over(A, made, reuse, converted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode get_assembled(Mat A, Mat* copy) {
  const PetscErrorCode status = share_block_edits(A);
  return status != PETSC_SUCCESS ? status : update_copy(A, false, copy);
}

PetscErrorCode get_assembled_block(Mat A, Mat* copy) {
  *copy = A;
  return A->rmap->size == 1 ? PETSC_SUCCESS : update_copy(A, true, copy);
}

void install_conversions(MatOps ops) {
  ops->getrow = get_row;
  ops->getvalues = get_values;
  ops->copy = copy_matrix;
  ops->convert = convert_to;
  ops->convertfrom = convert_from;
  ops->getdiagonalblock = get_assembled_block;
}

}  // namespace sptc::plugin
