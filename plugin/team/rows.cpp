#include "team/rows.hpp"

#include <algorithm>

#include "aij/aijsptc.hpp"
#include "aij/blocks.hpp"
#include "aij/host_arrays.hpp"
#include "aij/resident.hpp"
#include "petsc/ranks.hpp"

namespace sptc::plugin {
namespace {

/// Hands out consecutive arrays, or only counts their bytes.
struct Shelves {
  char* memory;
  std::int64_t used = 0;

  template <class T>
  T* take(std::int64_t count) {
    const std::int64_t at =
        std::exchange(used, used + detail::divide_up<std::int64_t>(count * sizeof(T), 64) * 64);
    return memory != nullptr ? reinterpret_cast<T*>(memory + at) : nullptr;
  }
};

/// A rank's rows, with the columns of a stand-in.
struct RenumberedRows {
  PetscErrorCode read(const Team& team, Mat A, bool only_blocks) {
    const TeamNumbering numbering(team, A->cmap);
    const PetscInt* wanted = nullptr;
    Blocks blocks;

    PetscFunctionBegin;
    PetscCall(find_blocks(A, &blocks));
    PetscCall(host_arrays(blocks.diagonal, &own));
    first = numbering.first;
    end = first + numbering.count;
    own_place = numbering.own_place;
    if (blocks.off_diagonal == nullptr || only_blocks) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(host_arrays(blocks.off_diagonal, &others));
    PetscCall(MatMPIAIJGetSeqAIJ(A, nullptr, nullptr, &wanted));
    for (PetscInt j = 0; j < blocks.off_diagonal->cmap->n; ++j)
      ghosts.push_back(numbering.of_row(wanted[j]));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  bool is_of_team(PetscInt number) const { return number >= first && number < end; }

  /// Those of the off-diagonal block, ascending.
  void list_others(PetscInt row, std::vector<std::pair<PetscInt, PetscScalar>>& entries) const {
    entries.clear();
    if (ghosts.empty()) return;
    for (PetscInt e = others.offsets[row]; e < others.offsets[row + 1]; ++e)
      entries.emplace_back(ghosts[others.indices[e]], others.values[e]);
    std::sort(entries.begin(), entries.end(),
              [](const auto& a, const auto& b) { return a.first < b.first; });
  }

  HostArrays own{};
  HostArrays others{};
  std::vector<PetscInt> ghosts;
  PetscInt first = 0;
  PetscInt end = 0;
  PetscInt own_place = 0;
};

PetscErrorCode copy_rows_to_host(Mat A, std::int64_t* offsets, PetscInt* columns, double* values) {
  PetscFunctionBegin;
  if (has_rows_on_gpu(A) && sizeof(PetscInt) == sizeof(std::int32_t)) {
    const detail::SharedCsr& rows = resident_of(A).rows.local;
    PetscCall(copy_from_gpu(offsets, rows.own_offsets.data(), rows.own_offsets.bytes()));
    PetscCall(copy_from_gpu(columns, rows.own_indices.data(), rows.own_indices.bytes()));
    PetscCall(copy_from_gpu(values, rows.own_values.data(), rows.own_values.bytes()));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  *offsets = 0;
  for (PetscInt row = A->rmap->rstart; row < A->rmap->rend; ++row, ++offsets) {
    PetscInt count = 0;
    const PetscInt* own_columns = nullptr;
    const PetscScalar* own_values = nullptr;
    PetscCall(MatGetRow(A, row, &count, &own_columns, &own_values));
    std::copy_n(own_columns, count, columns + *offsets);
    std::copy_n(reinterpret_cast<const double*>(own_values), count, values + *offsets);
    offsets[1] = *offsets + count;
    PetscCall(MatRestoreRow(A, row, &count, &own_columns, &own_values));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode GatheredRows::gather(const Team& team, Mat A, bool only_blocks, bool* fit) {
  const PetscInt rows = TeamNumbering(team, A->rmap).count;
  RenumberedRows from;
  std::array<std::int64_t, 2> own{};
  std::array<std::int64_t, 2> through{};
  std::array<std::int64_t, 2> totals{};

  PetscFunctionBegin;
  PetscCall(from.read(team, A, only_blocks));
  own[0] = from.own.offsets[A->rmap->n];
  for (PetscInt e = 0; !from.ghosts.empty() && e < from.others.offsets[A->rmap->n]; ++e)
    ++own[from.is_of_team(from.ghosts[from.others.indices[e]]) ? 0 : 1];
  PetscCallMPI(MPI_Scan(own.data(), through.data(), 2, MPI_INT64_T, MPI_SUM, team.members));
  PetscCallMPI(MPI_Allreduce(own.data(), totals.data(), 2, MPI_INT64_T, MPI_SUM, team.members));
  const auto lay_out = [&](char* memory) {
    Shelves shelves{memory};
    for (std::size_t p = 0; p < parts_.size(); ++p) {
      parts_[p] = {shelves.take<PetscInt>(rows + 1), shelves.take<PetscInt>(totals[p]),
                   shelves.take<PetscScalar>(totals[p]), through[p] - own[p]};
    }
    return shelves.used;
  };
  memory_.reset();
  if (std::max(totals[0], totals[1]) <= std::numeric_limits<PetscInt>::max())
    memory_ = std::make_unique<SharedMemory>(team.members, lay_out(nullptr));
  *fit = memory_ && memory_->data() != nullptr;
  PetscCall(on_all_ranks(A, fit));
  if (!*fit) PetscFunctionReturn(PETSC_SUCCESS);
  lay_out(memory_->data());
  PetscCall(write(team, A, only_blocks, true));

  // Only sweeps depend on inodes, and seeking them takes a pass over the columns.
  Blocks blocks;
  PetscInt inodes = 0;
  PetscInt* sizes = nullptr;
  PetscCall(find_blocks(A, &blocks));
  PetscCall(MatInodeGetInodeSizes(blocks.diagonal, &inodes, &sizes, nullptr));
  needs_inodes_ = sizes != nullptr && (only_blocks || A->rmap->size == 1);
  PetscCall(on_any_rank(A, &needs_inodes_));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GatheredRows::gather_values(const Team& team, Mat A, bool only_blocks) {
  return write(team, A, only_blocks, false);
}

PetscErrorCode GatheredRows::write(const Team& team, Mat A, bool only_blocks,
                                   bool with_pattern) const {
  const PetscInt first_row = TeamNumbering(team, A->rmap).own_place;
  std::array<std::int64_t, 2> next{parts_[0].first, parts_[1].first};
  std::vector<std::pair<PetscInt, PetscScalar>> others;
  RenumberedRows from;
  const auto put = [&](std::size_t part, PetscInt column, PetscScalar value) {
    if (with_pattern) parts_[part].columns[next[part]] = column;
    parts_[part].values[next[part]++] = value;
  };

  PetscFunctionBegin;
  PetscCall(from.read(team, A, only_blocks));
  for (PetscInt row = 0; row < A->rmap->n; ++row) {
    from.list_others(row, others);
    auto other = others.begin();
    const auto put_others_below = [&](PetscInt end) {
      for (; other != others.end() && other->first < end; ++other) {
        const bool is_near = from.is_of_team(other->first);
        put(is_near ? 0 : 1, other->first - (is_near ? from.first : 0), other->second);
      }
    };
    put_others_below(from.first + from.own_place);
    for (PetscInt e = from.own.offsets[row]; e < from.own.offsets[row + 1]; ++e)
      put(0, from.own_place + from.own.indices[e], from.own.values[e]);
    put_others_below(A->cmap->N);
    for (std::size_t p = 0; p < parts_.size() && with_pattern; ++p)
      parts_[p].offsets[first_row + row + 1] = static_cast<PetscInt>(next[p]);
  }
  if (team.leads()) parts_[0].offsets[0] = parts_[1].offsets[0] = 0;
  PetscCall(team.meet());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GatheredRows::make_matrix(const Team& team, Mat A, Mat* made) const {
  const PetscInt rows = TeamNumbering(team, A->rmap).count;
  const PetscInt columns = TeamNumbering(team, A->cmap).count;
  const auto& [near, far] = parts_;
  int leaders = 0;
  Blocks blocks;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(team.leaders, &leaders));
  PetscCall(without_options([&, &near = near, &far = far] {
    if (!needs_inodes_) PetscCall(PetscOptionsSetValue(nullptr, "-mat_no_inode", nullptr));
    return leaders == 1
               ? MatCreateSeqAIJWithArrays(team.leaders, rows, columns, near.offsets, near.columns,
                                           near.values, made)
               : MatCreateMPIAIJWithSplitArrays(team.leaders, rows, columns, A->rmap->N, A->cmap->N,
                                                near.offsets, near.columns, near.values,
                                                far.offsets, far.columns, far.values, made);
  }));
  PetscCall(MatSetOptionsPrefix(*made, stand_in_prefix));
  PetscCall(MatSetBlockSizes(*made, std::abs(A->rmap->bs), std::abs(A->cmap->bs)));
  PetscCall(adopt(*made, {}, Past::none));
  PetscCall(find_blocks(*made, &blocks));
  for (Mat block : {blocks.diagonal, blocks.off_diagonal}) {
    if (block != nullptr) PetscCall(mark_arrays_as_own(block));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode scatter_rows(const Team& team, Mat stand_in, PetscLayout rows, PetscLayout columns,
                            HostRows* own, bool* fit) {
  const TeamNumbering of_rows(team, rows);
  const TeamNumbering of_columns(team, columns);
  struct SharedRows {
    std::int64_t* offsets;
    PetscInt* columns;
    double* values;
  } shared{};
  std::int64_t entries = 0;
  char* memory = nullptr;
  const auto lay_out = [&] {
    Shelves shelves{memory};
    shared = {shelves.take<std::int64_t>(of_rows.count + 1), shelves.take<PetscInt>(entries),
              shelves.take<double>(entries)};
    return shelves.used;
  };
  MatInfo info{};

  PetscFunctionBegin;
  if (team.leads()) PetscCall(MatGetInfo(stand_in, MAT_LOCAL, &info));
  entries = static_cast<std::int64_t>(info.nz_used);
  PetscCall(team.share(&entries));
  PetscCall(team.scratch(lay_out(), &memory));
  *fit = memory != nullptr;
  if (!*fit) PetscFunctionReturn(PETSC_SUCCESS);
  lay_out();
  PetscCall(team.lead(
      [&] { return copy_rows_to_host(stand_in, shared.offsets, shared.columns, shared.values); }));
  PetscCall(team.meet());

  const std::int64_t* offsets = shared.offsets + of_rows.own_place;
  own->offsets.resize(rows->n + 1);
  own->columns.assign(shared.columns + offsets[0], shared.columns + offsets[rows->n]);
  own->values.assign(shared.values + offsets[0], shared.values + offsets[rows->n]);
  for (PetscInt row = 0; row <= rows->n; ++row)
    own->offsets[row] = static_cast<PetscInt>(offsets[row] - offsets[0]);
  if (of_columns.keeps_order()) PetscFunctionReturn(PETSC_SUCCESS);
  for (PetscInt& column : own->columns) column = of_columns.to_row(column);
  for (PetscInt row = 0; row < rows->n; ++row) {
    const PetscInt first = own->offsets[row];
    PetscCall(
        PetscSortIntWithScalarArray(own->offsets[row + 1] - first, own->columns.data() + first,
                                    reinterpret_cast<PetscScalar*>(own->values.data()) + first));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
