#include "aij/coo_list.hpp"

#include <algorithm>
#include <numeric>

#include <sptc/halo/row_copies.hpp>
#include <sptc/sparse/csr_copy.hpp>

#include "aij/host_arrays.hpp"
#include "petsc/ranks.hpp"
#include "report/events.hpp"
#include "vec/algebra.hpp"

namespace sptc::plugin {
namespace {

constexpr std::int64_t value_bytes = sizeof(PetscScalar);

detail::ValueArray as_values(const void* array) {
  return detail::ValueArray(static_cast<const KernelScalar*>(array));
}

}  // namespace

CooList::~CooList() { static_cast<void>(PetscSFDestroy(&forest_)); }

/// Untouched, so that several threads can share the first use of its pages.
std::array<PetscInt*, 2> CooList::room_for_indices() {
  given_.reset(new PetscInt[2 * count_]);
  return {given_.get(), given_.get() + count_};
}

void CooList::forget_indices() {
  given_.reset();
  has_indices_ = false;
  rows_ = std::vector<PetscInt>();
  columns_ = std::vector<PetscInt>();
}

void CooList::release_memory() {
  sums_ = {};
  sent_items_ = sent_values_ = received_values_ = block_values_ = {};
}

PetscErrorCode CooList::connect(Mat A) {
  PetscLayout layout = A->rmap;
  std::vector<PetscInt> sent_rows;
  std::vector<PetscInt> sent_columns;
  const PetscInt* arrivals = nullptr;

  PetscFunctionBegin;
  for (PetscCount item = 0; item < count_ && !ignores_remote_entries_; ++item) {
    const PetscInt row = rows_[item];
    if (row < 0 || columns_[item] < 0 || (row >= layout->rstart && row < layout->rend)) continue;
    sent_.push_back(item);
    sent_rows.push_back(row);
    sent_columns.push_back(columns_[item]);
  }
  PetscCall(PetscSFCreate(PetscObjectComm(object(A)), &forest_));
  PetscCall(PetscSFSetType(forest_, PETSCSFBASIC));
  PetscCall(PetscSFSetGraphLayout(forest_, layout, static_cast<PetscInt>(sent_.size()), nullptr,
                                  PETSC_COPY_VALUES, sent_rows.data()));
  PetscCall(PetscSFComputeDegreeBegin(forest_, &arrivals));
  PetscCall(PetscSFComputeDegreeEnd(forest_, &arrivals));
  for (PetscInt i = 0; i < layout->n; ++i)
    rows_.insert(rows_.end(), arrivals[i], layout->rstart + i);
  columns_.resize(rows_.size());
  PetscCall(PetscSFGatherBegin(forest_, MPIU_INT, sent_columns.data(), columns_.data() + count_));
  PetscCall(PetscSFGatherEnd(forest_, MPIU_INT, sent_columns.data(), columns_.data() + count_));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CooList::plan_sums(Mat A, Mat block, bool is_diagonal, std::string* failure) {
  const auto items = static_cast<std::int64_t>(rows_.size());
  const PetscInt* ghosts = nullptr;
  detail::Csr csr;
  // The rows, and then the columns, in the block's own numbers; negative if they are not in it.
  std::vector<PetscInt> local(2 * items, -1);

  PetscFunctionBegin;
  PetscCall(host_csr(block, &csr));
  if (std::max(items, csr.pattern.entries) > detail::CooSums::most_items) {
    *failure = "there are too many";
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (!is_diagonal) PetscCall(MatMPIAIJGetSeqAIJ(A, nullptr, nullptr, &ghosts));
  for (std::int64_t item = 0; item < items; ++item) {
    const PetscInt row = rows_[item];
    const PetscInt column = columns_[item];
    const bool is_own = column >= A->cmap->rstart && column < A->cmap->rend;
    if (row < A->rmap->rstart || row >= A->rmap->rend || column < 0 || is_own != is_diagonal)
      continue;
    local[item] = row - A->rmap->rstart;
    local[items + item] = static_cast<PetscInt>(
        is_own ? column - A->cmap->rstart
               : std::lower_bound(ghosts, ghosts + block->cmap->n, column) - ghosts);
  }
  entries_[is_diagonal ? 0 : 1] = csr.pattern.entries;
  PetscCall(with_executor(true, [&](const Executor& executor) {
    try {
      detail::CsrCopy copy;
      copy.update(executor, csr);
      const auto there = executor.allocate(local.size() * sizeof(PetscInt), local.data());
      const auto* indices = static_cast<const PetscInt*>(there.get());
      sums_[is_diagonal ? 0 : 1].emplace(space_of(true), copy.arrays().await_pattern(),
                                         detail::IndexArray(indices),
                                         detail::IndexArray(indices + items), items);
    } catch (const std::exception& error) {
      *failure = error.what();
    }
    return PetscErrorCode{PETSC_SUCCESS};
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Few values concern other ranks, so they travel from host to host.
PetscErrorCode CooList::exchange(const PetscScalar* values) {
  const auto count = static_cast<std::int64_t>(sent_.size());
  std::vector<std::int64_t> items = sent_;
  std::vector<PetscScalar> sent(count);
  std::vector<PetscScalar> received(rows_.size() - count_);

  PetscFunctionBegin;
  // Each has one place in the buffer.
  items.resize(2 * count + 1);
  std::iota(items.begin() + count, items.end(), 0);
  PetscCall(copy_to_gpu(sent_items_.data(), items.data(), (2 * count + 1) * sizeof(items[0])));
  PetscCall(logged(true, [&] {
    const auto* listed = static_cast<const std::int64_t*>(sent_items_.data());
    detail::spmm::copy_rows(space_of(true), {value_bytes, 1, count, listed, listed + count},
                            {const_cast<PetscScalar*>(values)}, {sent_values_.data()});
  }));
  PetscCall(copy_from_gpu(sent.data(), sent_values_.data(), count * value_bytes));
  PetscCall(PetscSFGatherBegin(forest_, MPIU_SCALAR, sent.data(), received.data()));
  PetscCall(PetscSFGatherEnd(forest_, MPIU_SCALAR, sent.data(), received.data()));
  PetscCall(copy_to_gpu(received_values_.data(), received.data(), received.size() * value_bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CooList::sum_into(Mat A, const PetscScalar* values, bool adds, bool* done) {
  Blocks blocks;
  std::string failure;

  PetscFunctionBegin;
  PetscCall(start_kokkos());
  PetscCall(find_blocks(A, &blocks));
  PetscCall(guarded([&] {
    if (!given_) return;
    rows_.assign(given_.get(), given_.get() + count_);
    columns_.assign(given_.get() + count_, given_.get() + 2 * count_);
    given_.reset();
  }));
  const std::array parts{blocks.diagonal, blocks.off_diagonal};
  const int count = blocks.off_diagonal != nullptr ? 2 : 1;
  if (count == 2 && forest_ == nullptr) PetscCall(connect(A));
  for (int b = 0; b < count; ++b) {
    MatInfo info;
    // The program may have added or removed entries since.
    PetscCall(MatGetInfo(parts[b], MAT_LOCAL, &info));
    if (!sums_[b] || entries_[b] != static_cast<std::int64_t>(info.nz_used))
      PetscCall(plan_sums(A, parts[b], b == 0, &failure));
    PetscCall(block_values_.reserve(true, entries_[b], value_bytes, &failure));
  }
  const auto sent = static_cast<std::int64_t>(sent_.size());
  PetscCall(sent_items_.reserve(true, 2 * sent + 1, sizeof(std::int64_t), &failure));
  PetscCall(sent_values_.reserve(true, sent, value_bytes, &failure));
  PetscCall(received_values_.reserve(true, rows_.size() - count_, value_bytes, &failure));
  *done = failure.empty();
  PetscCall(on_all_ranks(A, done));
  if (!*done) {
    release_memory();
    forget_indices();
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(during(Event::coo_sums, [&] { return sum_blocks(blocks, values, adds); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CooList::sum_blocks(const Blocks& blocks, const PetscScalar* values, bool adds) {
  const std::array parts{blocks.diagonal, blocks.off_diagonal};

  PetscFunctionBegin;
  if (forest_ != nullptr) PetscCall(exchange(values));
  for (int b = 0; b < 2 && parts[b] != nullptr; ++b) {
    const std::int64_t bytes = entries_[b] * value_bytes;
    PetscScalar* entries = nullptr;
    PetscCall(MatSeqAIJGetArray(parts[b], &entries));
    if (adds) PetscCall(copy_to_gpu(block_values_.data(), entries, bytes));
    PetscCall(logged(true, [&] {
      sums_[b]->apply(space_of(true),
                      {as_values(values), count_, as_values(received_values_.data())}, adds,
                      block_values_.data());
    }));
    PetscCall(copy_from_gpu(entries, block_values_.data(), bytes));
    PetscCall(MatSeqAIJRestoreArray(parts[b], &entries));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
