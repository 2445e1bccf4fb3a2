#include <sptc/stencil/matrix/table.hpp>

#include <utility>

#include <sptc/core/transfer.hpp>

namespace sptc::detail::stencil {

RowTable upload_rows(const Executor& executor, Allocations& memory, const Layout& layout,
                     const TermGroups& groups, Storage storage) {
  const Blocks& shared = groups.blocks;
  const grid::Cuboid& box = shared.box;
  RowTable rows{storage, layout.fields, groups.radius, box};
  const int by_point = groups.count(FieldTerms::by_point) + groups.count_factors();
  const int by_block = groups.count(FieldTerms::scaled) + groups.count(FieldTerms::by_block);
  const Blocks points = by_point > 0 ? Blocks::of_single_points(box) : shared;
  std::vector<FieldTerms> of_field(layout.fields);
  std::vector<RowTerm> terms;
  const std::int64_t bytes = bytes_of(storage);
  auto* const values = static_cast<char*>(memory.allocate(
      executor, (by_block * shared.all().count() + by_point * box.count()) * bytes));
  // Values for each block are few, so they come first and travel together.
  std::vector<double> few;
  std::int64_t stored = by_block * shared.all().count();
  const auto send = [&](std::int64_t first, const std::vector<double>& some) {
    const auto size = static_cast<std::int64_t>(some.size()) * bytes;
    if (storage == Storage::fp64)
      return upload(executor, values + first * bytes, some.data(), size);
    upload(executor, values + first * bytes, std::vector<float>(some.begin(), some.end()).data(),
           size);
  };
  const auto store_by_block = [&](const Piecewise& function) {
    const std::vector<double> more = function.weights().on(shared);
    few.insert(few.end(), more.begin(), more.end());
    return static_cast<std::int64_t>(few.size() - more.size());
  };
  const auto store_by_point = [&](const Piecewise& function) {
    function.lend(points, [&](const std::vector<double>& more) { send(stored, more); });
    return std::exchange(stored, stored + box.count());
  };
  for (int f = 0; f < layout.fields; ++f) {
    of_field[f].starts[0] = static_cast<int>(terms.size());
    for (int g = 0; g < FieldTerms::groups; ++g) {
      for (const auto& [coupling, own] : groups.of_field[f][g]) {
        if (g == FieldTerms::by_point && !coupling.is_central()) rows.varies_off_centre = true;
        if (g == FieldTerms::scaled && own->weights().values().size() > 1)
          of_field[f].has_cut_stencil = true;
        terms.push_back({g == FieldTerms::by_point ? store_by_point(*own) : store_by_block(*own),
                         layout.owned().index(coupling.offset) * layout.fields + coupling.from,
                         coupling.offset, coupling.from});
      }
      of_field[f].starts[g + 1] = static_cast<int>(terms.size());
    }
    if (const Piecewise* factor = groups.factor_of(f))
      of_field[f].factors = store_by_point(*factor);
  }
  rows.of_field = memory.upload(executor, of_field);
  rows.terms = memory.upload(executor, terms);
  rows.term_count = static_cast<int>(terms.size());
  rows.values = values;
  send(0, few);

  std::int64_t stride = 1;
  for (int a = 0; a < 3; stride *= shared.all().end[a++]) {
    if (shared.all().end[a] == 1) continue;
    std::vector<std::int64_t> share(box.extent(a));
    for (int i = 0; i < box.extent(a); ++i)
      share[i] = stride * shared.place_of(a, box.begin[a] + i);
    rows.block[a] = memory.upload(executor, share);
  }
  return rows;
}

}  // namespace sptc::detail::stencil
