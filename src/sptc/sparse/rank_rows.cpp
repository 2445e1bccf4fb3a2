#include <sptc/sparse/rank_rows.hpp>

#include <algorithm>

namespace sptc::detail {
namespace {

/// As it travels, with global numbers.
struct GlobalEntry {
  std::int64_t row;
  std::int64_t column;
  double value;
};

/// Of the listed rows; if there is no list, those of all rows that lie in ghost columns.
std::vector<GlobalEntry> entries_to_send(const Space& space, const RankRows& matrix,
                                         const Pooled<std::int64_t>& listed) {
  const Csr a = matrix.local;
  const LocalNumbers columns = matrix.columns.in_space();
  const std::int64_t first_row = matrix.rows.on_host().first;
  const std::int64_t* list = listed.data();
  const std::int64_t count = list != nullptr ? listed.size() : a.pattern.rows;
  const Offsets offsets = offsets_of(
      space, "sptc::ranks::count_sent", count, KOKKOS_LAMBDA(std::int64_t i) {
        if (list != nullptr) return a.pattern.length(list[i]);
        return a.pattern.length(i) - (place_in_row(a.pattern, i, columns.below + columns.own) -
                                      place_in_row(a.pattern, i, columns.below));
      });
  const Pooled<GlobalEntry> entries(space, offsets.total);
  const std::int64_t* at = offsets.at.data();
  GlobalEntry* all = entries.data();
  for_each(
      space, "sptc::ranks::gather_sent", count, KOKKOS_LAMBDA(std::int64_t i) {
        const std::int64_t row = list != nullptr ? list[i] : i;
        for (std::int64_t e = a.pattern.offsets[row], to = at[i]; to < at[i + 1]; ++e) {
          if (list == nullptr && columns.owns(a.pattern.indices[e])) continue;
          all[to++] = {first_row + row, columns.global(a.pattern.indices[e]),
                       a.values.data() != nullptr ? a.values[e] : 0};
        }
      });
  return entries.on_host(space);
}

/// Puts the entries that have arrived, which ascend, around the own rows.
RankRows stacked(const Space& space, const RankRows& matrix, const Numbering& rows,
                 const std::vector<GlobalEntry>& arrived) {
  std::vector<std::int64_t> known = matrix.columns.ghosts();
  std::vector<std::int64_t> starts{0};
  for (const GlobalEntry& entry : arrived) known.push_back(entry.column);
  for (const std::int64_t ghost : rows.ghosts()) {
    const auto is_before = [&](const GlobalEntry& entry) { return entry.row <= ghost; };
    starts.push_back(std::partition_point(arrived.begin(), arrived.end(), is_before) -
                     arrived.begin());
  }
  RankRows result{{}, rows, matrix.columns.with_ghosts(space, std::move(known))};
  const Pooled<GlobalEntry> entries(space, arrived);
  const Pooled<std::int64_t> entry_starts(space, starts);
  const GlobalEntry* foreign = entries.data();
  const std::int64_t* start = entry_starts.data();
  const Csr a = matrix.local;
  const LocalNumbers row_numbers = rows.in_space();
  const LocalNumbers from = matrix.columns.in_space();
  const LocalNumbers to = result.columns.in_space();
  const std::int64_t below = row_numbers.below;
  const std::int64_t before_own = starts[below];

  const Offsets offsets{{space, rows.size() + 1}, a.pattern.entries + starts.back()};
  std::int64_t* at = offsets.at.data();
  for_each(
      space, "sptc::ranks::stack_offsets", rows.size() + 1, KOKKOS_LAMBDA(std::int64_t row) {
        at[row] = row < below             ? start[row]
                  : row_numbers.owns(row) ? before_own + a.pattern.offsets[row - below]
                                          : a.pattern.entries + start[row - row_numbers.own];
      });
  result.local = {space, offsets, to.size()};
  std::int32_t* indices = result.local.own_indices.data();
  double* values = matrix.local.has_values() ? result.local.new_values(space) : nullptr;
  for_each(
      space, "sptc::ranks::stack_entries", offsets.total, KOKKOS_LAMBDA(std::int64_t e) {
        const std::int64_t own = e - before_own;
        const GlobalEntry entry = own >= 0 && own < a.pattern.entries
                                      ? GlobalEntry{0, from.global(a.pattern.indices[own]),
                                                    values != nullptr ? a.values[own] : 0}
                                      : foreign[own < 0 ? e : e - a.pattern.entries];
        indices[e] = static_cast<std::int32_t>(to.local(entry.column));
        if (values != nullptr) values[e] = entry.value;
      });
  return result;
}

/// One term of a sum, with what its columns mean.
struct Summand {
  Csr matrix;
  LocalNumbers columns;

  KOKKOS_FUNCTION std::int64_t column(std::int64_t entry, std::int64_t end) const {
    return entry < end ? columns.global(matrix.pattern.indices[entry]) : INT64_MAX;
  }
};

/// Merges a row of each, and returns its length. It writes to those arrays that are not null.
KOKKOS_FUNCTION std::int32_t merge_row(const Summand& a, const Summand& b, std::int64_t row,
                                       const LocalNumbers& columns, std::int32_t* indices,
                                       double* values) {
  std::int64_t e = a.matrix.pattern.offsets[row];
  std::int64_t f = b.matrix.pattern.offsets[row];
  const std::int64_t a_end = a.matrix.pattern.offsets[row + 1];
  const std::int64_t b_end = b.matrix.pattern.offsets[row + 1];
  std::int32_t length = 0;
  for (; e < a_end || f < b_end; ++length) {
    const std::int64_t column = smaller(a.column(e, a_end), b.column(f, b_end));
    const bool in_a = a.column(e, a_end) == column;
    const bool in_b = b.column(f, b_end) == column;
    if (indices != nullptr) indices[length] = static_cast<std::int32_t>(columns.local(column));
    if (values != nullptr)
      values[length] = (in_a ? a.matrix.values[e] : 0) + (in_b ? b.matrix.values[f] : 0);
    e += in_a ? 1 : 0;
    f += in_b ? 1 : 0;
  }
  return length;
}

SharedCsr merged(const Space& space, const Summand& a, const Summand& b,
                 const LocalNumbers& columns, bool has_values) {
  const std::int64_t rows = a.matrix.pattern.rows;
  const Pooled<std::int32_t> lengths(space, rows);
  std::int32_t* length = lengths.data();
  for_each(
      space, "sptc::sum::count", rows, KOKKOS_LAMBDA(std::int64_t row) {
        length[row] = merge_row(a, b, row, columns, nullptr, nullptr);
      });
  SharedCsr sum(space, offsets_of(space, lengths), columns.size());
  const std::int64_t* at = sum.own_offsets.data();
  std::int32_t* indices = sum.own_indices.data();
  double* values = has_values ? sum.new_values(space) : nullptr;
  for_each(
      space, "sptc::sum::merge", rows, KOKKOS_LAMBDA(std::int64_t row) {
        merge_row(a, b, row, columns, indices + at[row],
                  values != nullptr ? values + at[row] : nullptr);
      });
  return sum;
}

template <class Narrow, class Wide>
KOKKOS_FUNCTION void overwrite(const EitherArray<Narrow, Wide>& array, std::int64_t i, Wide value) {
  void* data = const_cast<void*>(array.data());
  if (array.wide()) static_cast<Wide*>(data)[i] = value;
  if (!array.wide()) static_cast<Narrow*>(data)[i] = static_cast<Narrow>(value);
}

}  // namespace

RankRows join_blocks(const Space& space, const Numbering& rows, const Numbering& columns,
                     const Csr& diagonal, const Csr& off_diagonal,
                     const std::vector<std::int64_t>& ghosts, int block) {
  const Numbering exact = columns.with_ghosts(space, ghosts);
  const Numbering whole = exact.regrouped(space, block, block);
  const LocalNumbers own{columns.on_host().first, columns.own()};
  // To these numbers every column is a ghost.
  const LocalNumbers others{0, 0, 0, exact.in_space().ghost_count, exact.in_space().ghosts};
  return {merged(space, {diagonal, own}, {off_diagonal, others}, whole.in_space(), true), rows,
          whole};
}

void write_diagonal_block(const Space& space, const RankRows& a, const Csr& block) {
  const Csr whole = a.local;
  const Csr to = block;
  const std::int64_t below = a.columns.on_host().below;
  const std::int64_t own = a.columns.own();
  const Offsets offsets = offsets_of(
      space, "sptc::ranks::count_own", whole.pattern.rows, KOKKOS_LAMBDA(std::int64_t row) {
        return place_in_row(whole.pattern, row, below + own) -
               place_in_row(whole.pattern, row, below);
      });
  if (offsets.total != block.pattern.entries)
    throw std::logic_error("sptc: the diagonal block has other entries than the rows");
  const std::int64_t* at = offsets.at.data();
  for_each(
      space, "sptc::ranks::copy_own", whole.pattern.rows + 1, KOKKOS_LAMBDA(std::int64_t row) {
        overwrite(to.pattern.offsets, row, at[row]);
        if (row == whole.pattern.rows) return;
        std::int64_t from = place_in_row(whole.pattern, row, below);
        for (std::int64_t e = at[row]; e < at[row + 1]; ++e, ++from) {
          overwrite(to.pattern.indices, e, whole.pattern.indices[from] - below);
          overwrite(to.values, e, whole.values[from]);
        }
      });
}

RankRows renumbered(const Space& space, const RankRows& a, const Numbering& columns) {
  RankRows result{a.local, a.rows, columns};
  const IndexArray before = a.local.pattern.indices;
  const LocalNumbers from = a.columns.in_space();
  const LocalNumbers to = columns.in_space();
  std::int32_t* indices = result.local.new_indices(space);
  result.local.pattern.columns = columns.size();
  for_each(
      space, "sptc::ranks::renumber", a.local.pattern.entries, KOKKOS_LAMBDA(std::int64_t e) {
        indices[e] = static_cast<std::int32_t>(to.local(from.global(before[e])));
      });
  return result;
}

RankRows with_ghost_rows(const Space& space, const Ranks& ranks, const RankRows& a,
                         const Numbering& rows) {
  if (ranks.size() == 1) return a;
  Ranks::Messages<GlobalEntry> sent;
  for (const auto& [other, wanted] : rows.wanted_by_others(ranks))
    sent[other] = entries_to_send(space, a, {space, wanted});
  return stacked(space, a, rows, joined(ranks.exchange(sent)));
}

RankRows transposed(const Space& space, const Ranks& ranks, const RankRows& a,
                    std::optional<Transpose>& plan) {
  RankRows tall = a;
  if (ranks.size() > 1) {
    Ranks::Messages<GlobalEntry> sent;
    for (const GlobalEntry& entry : entries_to_send(space, a, {}))
      sent[a.columns.owner(entry.column)].push_back(entry);
    const std::vector<GlobalEntry> arrived = joined(ranks.exchange(sent));
    std::vector<std::int64_t> known(arrived.size());
    std::transform(arrived.begin(), arrived.end(), known.begin(),
                   [](const GlobalEntry& entry) { return entry.row; });
    tall = stacked(space, a, a.rows.with_ghosts(space, std::move(known)), arrived);
  }
  if (!plan) plan.emplace(space, tall.local.pattern, tall.columns.on_host().below, a.columns.own());
  return {plan->with(space, tall.local.values), a.columns.with_ghosts(space, {}), tall.rows};
}

RankRows transposed(const Space& space, const Ranks& ranks, const RankRows& a) {
  std::optional<Transpose> plan;
  return transposed(space, ranks, a, plan);
}

RankRows sum_of(const Space& space, const RankRows& a, const RankRows& b) {
  std::vector<std::int64_t> known = a.columns.ghosts();
  known.insert(known.end(), b.columns.ghosts().begin(), b.columns.ghosts().end());
  const Numbering columns = a.columns.with_ghosts(space, std::move(known));
  return {merged(space, {a.local, a.columns.in_space()}, {b.local, b.columns.in_space()},
                 columns.in_space(), a.local.has_values() && b.local.has_values()),
          a.rows, columns};
}

}  // namespace sptc::detail
