#include "aij/sparse/result.hpp"

#include <algorithm>

#include "aij/blocks.hpp"
#include "aij/host_arrays.hpp"

namespace sptc::plugin {
namespace {

/// The casts are no conversions, since only a PETSc of doubles has such results.
PetscScalar* as_scalars(const double* values) {
  return reinterpret_cast<PetscScalar*>(const_cast<double*>(values));
}

PetscErrorCode fill_sequential(Mat C, const HostRows& rows) {
  std::vector<PetscInt> lengths(C->rmap->n);
  PetscScalar* values = nullptr;

  PetscFunctionBegin;
  std::transform(rows.offsets.begin() + 1, rows.offsets.end(), rows.offsets.begin(),
                 lengths.begin(), std::minus<>());
  PetscCall(MatSeqAIJSetPreallocation(C, 0, lengths.data()));
  if (!rows.columns.empty())
    PetscCall(MatSeqAIJSetColumnIndices(C, const_cast<PetscInt*>(rows.columns.data())));
  PetscCall(MatSeqAIJGetArrayWrite(C, &values));
  std::fill_n(values, rows.values.empty() ? rows.columns.size() : 0, 0);
  std::copy(rows.values.begin(), rows.values.end(), values);
  PetscCall(MatSeqAIJRestoreArrayWrite(C, &values));
  PetscCall(C->ops->assemblyend(C, MAT_FINAL_ASSEMBLY));
  C->assembled = PETSC_TRUE;
  C->ass_nonzerostate = C->nonzerostate;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// As in the results of PETSc's own products.
PetscErrorCode allow_new_entries(Mat C) {
  PetscFunctionBegin;
  PetscCall(MatSetOption(C, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
  PetscCall(MatSetOption(C, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// A row's entries are those of the off-diagonal block that lie before the diagonal one, that
/// one's, and the others.
PetscErrorCode share_between_blocks(Mat C, const Blocks& blocks, const double* values,
                                    PetscScalar* own, PetscScalar* others) {
  detail::Csr diagonal;
  detail::Csr off_diagonal;
  const PetscInt* ghosts = nullptr;

  PetscFunctionBegin;
  PetscCall(host_csr(blocks.diagonal, &diagonal));
  PetscCall(host_csr(blocks.off_diagonal, &off_diagonal));
  PetscCall(MatMPIAIJGetSeqAIJ(C, nullptr, nullptr, &ghosts));
  const detail::Pattern& b = off_diagonal.pattern;
  for (PetscInt row = 0; row < C->rmap->n; ++row) {
    std::int64_t e = b.offsets[row];
    for (; e < b.offsets[row + 1] && ghosts[b.indices[e]] < C->cmap->rstart; ++e)
      others[e] = *values++;
    own = std::copy_n(values, diagonal.pattern.length(row), own);
    values += diagonal.pattern.length(row);
    for (; e < b.offsets[row + 1]; ++e) others[e] = *values++;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Lends the values of the diagonal block, and of the other if there is one.
PetscErrorCode write_blocks(
    Mat C, const std::function<PetscErrorCode(const Blocks&, PetscScalar*, PetscScalar*)>& write) {
  Blocks blocks;
  PetscScalar* own = nullptr;
  PetscScalar* others = nullptr;

  PetscFunctionBegin;
  PetscCall(find_blocks(C, &blocks));
  PetscCall(MatSeqAIJGetArrayWrite(blocks.diagonal, &own));
  if (blocks.off_diagonal != nullptr)
    PetscCall(MatSeqAIJGetArrayWrite(blocks.off_diagonal, &others));
  PetscCall(write(blocks, own, others));
  if (blocks.off_diagonal != nullptr)
    PetscCall(MatSeqAIJRestoreArrayWrite(blocks.off_diagonal, &others));
  PetscCall(MatSeqAIJRestoreArrayWrite(blocks.diagonal, &own));
  // This drops what PETSc derives from the values, such as SOR's inverse diagonal.
  PetscCall(MatAssemblyBegin(C, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(C, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

HostRows::HostRows(const detail::Space& space, const detail::RankRows& rows) {
  const detail::SharedCsr& local = rows.local;
  if (local.pattern.entries > std::numeric_limits<PetscInt>::max())
    throw std::length_error("sptc: the result has more entries on one rank than PetscInt counts");
  const std::vector<std::int64_t> wide = local.own_offsets.on_host(space);
  offsets.assign(wide.begin(), wide.end());
  columns.resize(local.pattern.entries);
  // They arrive at the start of their array, and are widened from its end.
  detail::copy_to_host(space, columns.data(), local.own_indices.data(), local.own_indices.bytes());
  const detail::LocalNumbers numbers = rows.columns.on_host();
  if (sizeof(PetscInt) > sizeof(std::int32_t) || numbers.own < rows.columns.total()) {
    for (std::size_t e = columns.size(); e-- > 0;) {
      std::int32_t column = 0;
      std::memcpy(&column, reinterpret_cast<const char*>(columns.data()) + 4 * e, sizeof column);
      columns[e] = static_cast<PetscInt>(numbers.global(column));
    }
  }
  values.resize(local.has_values() ? columns.size() : 0);
  detail::copy_to_host(space, values.data(), local.own_values.data(),
                       8 * static_cast<std::int64_t>(values.size()));
}

std::int64_t HostRows::bytes() const {
  return static_cast<std::int64_t>(8 * (offsets.size() + values.size()) + 4 * columns.size());
}

PetscErrorCode fill_matrix(Mat C, const HostRows& rows) {
  PetscBool parallel = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare(object(C), MATMPIAIJ, &parallel));
  if (parallel == PETSC_TRUE) {
    PetscCall(MatMPIAIJSetPreallocationCSR(
        C, rows.offsets.data(), rows.columns.data(),
        rows.values.empty() ? nullptr : as_scalars(rows.values.data())));
    PetscCall(MatSetOption(C, MAT_NO_OFF_PROC_ENTRIES, PETSC_FALSE));
  } else {
    PetscCall(fill_sequential(C, rows));
  }
  PetscCall(allow_new_entries(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_around(MPI_Comm comm, HostRows rows, PetscInt columns, Mat* made) {
  auto held = std::make_unique<HostRows>(std::move(rows));

  PetscFunctionBegin;
  PetscCall(MatCreateSeqAIJWithArrays(comm, static_cast<PetscInt>(held->offsets.size() - 1),
                                      columns, held->offsets.data(), held->columns.data(),
                                      as_scalars(held->values.data()), made));
  PetscCall(keep(object(*made), "sptc_host_rows", held.release()));
  PetscCall(allow_new_entries(*made));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode write_values(Mat C, const detail::Space& space, const double* values) {
  MatInfo info;
  std::vector<double> mixed;

  PetscFunctionBegin;
  PetscCall(MatGetInfo(C, MAT_LOCAL, &info));
  const auto entries = static_cast<std::int64_t>(info.nz_used);
  PetscCall(write_blocks(C, [&](const Blocks& blocks, PetscScalar* own, PetscScalar* others) {
    const bool is_mixed = blocks.off_diagonal != nullptr;
    const PetscErrorCode status = guarded([&] {
      mixed.resize(is_mixed ? entries : 0);
      detail::copy_to_host(space, is_mixed ? static_cast<void*>(mixed.data()) : own, values,
                           8 * entries);
    });
    return status != PETSC_SUCCESS || !is_mixed
               ? status
               : share_between_blocks(C, blocks, mixed.data(), own, others);
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode write_host_values(Mat C, const double* values) {
  return write_blocks(C, [&](const Blocks& blocks, PetscScalar* own, PetscScalar* others) {
    return share_between_blocks(C, blocks, values, own, others);
  });
}

PetscErrorCode copy_entries(Mat from, Mat C) {
  PetscFunctionBegin;
  PetscCall(MatZeroEntries(C));
  for (PetscInt row = from->rmap->rstart; row < from->rmap->rend; ++row) {
    PetscInt count = 0;
    const PetscInt* columns = nullptr;
    const PetscScalar* values = nullptr;
    PetscCall(MatGetRow(from, row, &count, &columns, &values));
    PetscCall(MatSetValues(C, 1, &row, count, columns, values, INSERT_VALUES));
    PetscCall(MatRestoreRow(from, row, &count, &columns, &values));
  }
  PetscCall(MatAssemblyBegin(C, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(C, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
