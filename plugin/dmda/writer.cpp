#include "dmda/writer.hpp"

#include <algorithm>

#include <sptc/core/host_threads.hpp>

#include "aij/blocks.hpp"
#include "dmda/row_lengths.hpp"
#include "petsc/ranks.hpp"

namespace sptc::plugin {
namespace {

/// With fewer, a thread would take longer to start than to write them.
constexpr std::int64_t least_entries_of_a_thread = 1 << 18;

/// Calls `single` with each place in a line that does not repeat, and `repeats` in its turn.
template <class Single, class Repeats>
void along_line(const GridRows& rows, const Single& single, const Repeats& repeats) {
  PetscInt place = 0;
  if (rows.repeats.first < rows.repeats.end) {
    for (; place < rows.repeats.first; ++place) single(place);
    repeats();
    place = rows.repeats.end;
  }
  for (; place < rows.line_length; ++place) single(place);
}

/// Each item from `first` up to `end` becomes the one `distance` before it, plus `shift`.
template <class T>
void continue_sequence(T* items, PetscInt first, PetscInt end, PetscInt distance, T shift) {
  // Doubling the stretch that is copied keeps it apart from its source, which lets it be
  // vectorised.
  for (; first < end; first += distance, distance *= 2, shift += shift) {
    const T* source = items + first - distance;
    std::transform(source, source + std::min(distance, end - first), items + first,
                   [=](T item) { return item + shift; });
    if (end - first <= distance) break;
  }
}

}  // namespace

PetscErrorCode GridWriter::prepare(PetscObject owner, std::optional<GridRows> rows,
                                   std::optional<GridWriter>* writer) {
  GridWriter made;
  bool is_regular = false;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm(owner), &made.ranks_));
  if (rows) {
    made.rows_ = std::move(*rows);
    PetscCall(guarded([&] { is_regular = made.count(); }));
  }
  PetscCall(on_all_ranks(owner, &is_regular));
  writer->reset();
  if (is_regular) *writer = std::move(made);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GridWriter::write(Mat A, bool may_have_inodes) const {
  const std::array<PetscInt, 2> room = rows_.room.value_or(std::array<PetscInt, 2>{});
  const auto lengths = [&](int which) {
    return rows_.room || which >= blocks() ? nullptr : lengths_[which].data();
  };
  Blocks made;

  PetscFunctionBegin;
  PetscCall(MatSeqAIJSetPreallocation(A, room[0], lengths(0)));
  PetscCall(MatMPIAIJSetPreallocation(A, room[0], lengths(0), room[1], lengths(1)));
  PetscCall(find_blocks(A, &made));
  if (!may_have_inodes) PetscCall(MatSetOption(made.diagonal, MAT_USE_INODES, PETSC_FALSE));
  for (int which = 0; which < blocks(); ++which)
    PetscCall(fill(which == 0 ? made.diagonal : made.off_diagonal, which));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool GridWriter::count() {
  const GridRows::Repeats& repeats = rows_.repeats;
  Entries entries;
  bool is_regular = true;

  for (int which = 0; which < blocks(); ++which)
    lengths_[which].resize(rows_.lines * rows_.line_length);
  for (PetscInt line = 0; line < rows_.lines && is_regular; ++line) {
    const PetscInt start = line * rows_.line_length;
    const auto count_row = [&](PetscInt place) {
      std::array<PetscInt, 2> length{};
      PetscInt previous = -1;
      find_row(line, place, entries);
      for (const GridRows::Entry& entry : entries) {
        if (entry.column <= std::exchange(previous, entry.column)) is_regular = false;
        ++length[block_of(entry.column)];
      }
      for (int which = 0; which < blocks(); ++which) {
        lengths_[which][start + place] = length[which];
        if (rows_.room && length[which] > (*rows_.room)[which]) is_regular = false;
      }
    };
    along_line(rows_, count_row, [&] {
      for (int which = 0; which < blocks(); ++which) {
        continue_sequence<PetscInt>(lengths_[which].data() + start, repeats.first, repeats.end,
                                    repeats.period, 0);
      }
    });
  }
  return is_regular;
}

void GridWriter::find_row(PetscInt line, PetscInt place, Entries& entries) const {
  const auto by_column = [](const auto& a, const auto& b) { return a.column < b.column; };
  entries.clear();
  rows_.rule(line, place, entries);
  if (!std::is_sorted(entries.begin(), entries.end(), by_column))
    std::sort(entries.begin(), entries.end(), by_column);
}

int GridWriter::block_of(PetscInt column) const {
  return column >= rows_.first_column && column - rows_.first_column < rows_.columns ? 0 : 1;
}

PetscErrorCode GridWriter::fill(Mat block, int which) const {
  HostArrays arrays;

  PetscFunctionBegin;
  PetscCall(host_arrays(block, &arrays));
  const PetscInt entries = arrays.offsets[block->rmap->n];
  if (entries == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(set_row_lengths(block, lengths_[which]));
  PetscCall(guarded([&] {
    const std::int64_t threads = std::min<std::int64_t>(entries / least_entries_of_a_thread,
                                                        detail::usable_cores() / ranks_);
    detail::share_among_threads(rows_.lines, threads, [&](int /*thread*/, auto first, auto end) {
      Entries row;
      for (auto line = first; line < end; ++line) fill_line(arrays, which, line, row);
    });
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void GridWriter::fill_line(const HostArrays& arrays, int which, PetscInt line, Entries& row) const {
  const GridRows::Repeats& repeats = rows_.repeats;
  const PetscInt* offsets = arrays.offsets + line * rows_.line_length;
  // Until the first assembly, the off-diagonal block has global columns.
  const PetscInt origin = which == 0 ? rows_.first_column : 0;

  const auto fill_row = [&](PetscInt place) {
    PetscInt k = offsets[place];
    if (k == offsets[place + 1]) return;
    find_row(line, place, row);
    for (const GridRows::Entry& entry : row) {
      if (block_of(entry.column) != which) continue;
      arrays.indices[k] = entry.column - origin;
      arrays.values[k++] = entry.value;
    }
    // Room that is left over is copied with the rest.
    std::fill(arrays.indices + k, arrays.indices + offsets[place + 1], 0);
    std::fill(arrays.values + k, arrays.values + offsets[place + 1], 0);
  };
  along_line(rows_, fill_row, [&] {
    const PetscInt first = offsets[repeats.first];
    const PetscInt distance = first - offsets[repeats.first - repeats.period];
    continue_sequence(arrays.indices, first, offsets[repeats.end], distance, repeats.shift);
    continue_sequence<PetscScalar>(arrays.values, first, offsets[repeats.end], distance, 0);
  });
}

}  // namespace sptc::plugin
