#include <sptc/sweeps/fill.hpp>

#include <algorithm>
#include <queue>

namespace sptc::detail::sweeps {

FillPattern::FillPattern(const Pattern& a, std::vector<std::int32_t> row_order,
                         std::vector<std::int32_t> column_order, int levels)
    : rows(std::move(row_order)), columns(std::move(column_order)) {
  struct Entry {
    std::int32_t level = -1;
    std::int32_t origin = -1;
  };
  std::vector<std::int32_t> renamed(a.rows);
  for (std::int32_t j = 0; j < a.rows; ++j) renamed[columns[j]] = j;
  std::vector<Entry> row(a.rows);
  std::vector<std::int32_t> level_of;
  std::vector<std::int64_t> diagonals(a.rows);
  // The row's columns come out in order, since elimination only adds later ones.
  std::priority_queue<std::int32_t, std::vector<std::int32_t>, std::greater<>> pending;
  const auto eliminate_with = [&](std::int32_t above) {
    for (std::int64_t e = diagonals[above] + 1; e < offsets[above + 1]; ++e) {
      const std::int32_t level = row[above].level + level_of[e] + 1;
      std::int32_t& known = row[indices[e]].level;
      if (level > levels) continue;
      if (known < 0) pending.push(indices[e]);
      known = known < 0 ? level : std::min(known, level);
    }
  };
  for (std::int32_t i = 0; i < a.rows; ++i) {
    const std::int64_t begin = a.offsets[rows[i]];
    for (std::int32_t place = 0; place < a.length(rows[i]); ++place) {
      pending.push(renamed[a.indices[begin + place]]);
      row[renamed[a.indices[begin + place]]] = {0, place};
    }
    if (row[i].level < 0) throw std::invalid_argument("a row has no diagonal entry");
    while (!pending.empty()) {
      const std::int32_t j = pending.top();
      pending.pop();
      if (j < i && row[j].level < levels) eliminate_with(j);
      if (j == i) diagonals[i] = static_cast<std::int64_t>(indices.size());
      indices.push_back(j);
      origins.push_back(row[j].origin);
      level_of.push_back(std::exchange(row[j], {}).level);
    }
    offsets.push_back(static_cast<std::int64_t>(indices.size()));
  }
}

FilledMatrix::FilledMatrix(const Space& space, const FillPattern& pattern)
    : matrix_(space, {{space, pattern.offsets}, pattern.offsets.back()},
              static_cast<std::int64_t>(pattern.rows.size())),
      rows_(space, pattern.rows),
      columns_(space, pattern.columns),
      origins_(space, pattern.origins),
      work_(space, rows_.size()) {
  copy_to_space(space, matrix_.own_indices.data(), pattern.indices.data(),
                matrix_.own_indices.bytes());
}

SharedCsr FilledMatrix::with(const Space& space, const Csr& a) const {
  SharedCsr filled = matrix_;
  double* values = filled.new_values(space);
  const std::int64_t* offsets = matrix_.own_offsets.data();
  const std::int32_t* rows = rows_.data();
  const std::int32_t* origins = origins_.data();
  for_each(
      space, "sptc::factor::fill", rows_.size(), KOKKOS_LAMBDA(std::int64_t row) {
        const std::int64_t begin = a.pattern.offsets[rows[row]];
        for (std::int64_t e = offsets[row]; e < offsets[row + 1]; ++e)
          values[e] = origins[e] >= 0 ? a.values[begin + origins[e]] : 0;
      });
  return filled;
}

void FilledMatrix::permute(const Space& space, const Pooled<std::int32_t>& order, bool back,
                           const double* from, double* to) {
  const std::int32_t* original = order.data();
  for_each(
      space, "sptc::sweep::permute", order.size(),
      KOKKOS_LAMBDA(std::int64_t i) { to[back ? original[i] : i] = from[back ? i : original[i]]; });
}

}  // namespace sptc::detail::sweeps
