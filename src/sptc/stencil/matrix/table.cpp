#include <sptc/stencil/matrix/table.hpp>

#include <algorithm>

#include <sptc/mma/dispatch.hpp>
#include <sptc/stencil/matrix/host.hpp>

namespace sptc::detail::stencil {
namespace {

using Entry = const Entries::value_type*;

/// The terms with the fewest values share blocks, as many of them as takes the least memory. They
/// are moved to the front, and their number is returned.
std::size_t share_blocks(std::vector<Entry>& terms, Blocks& shared) {
  std::stable_sort(terms.begin(), terms.end(), [](Entry a, Entry b) {
    return a->second.values().size() < b->second.values().size();
  });
  Blocks blocks = shared;
  std::size_t best = 0;
  std::int64_t most_saved = 0;
  for (std::size_t count = 1; count <= terms.size(); ++count) {
    blocks.cut_like(terms[count - 1]->second.blocks());
    const std::int64_t saved =
        static_cast<std::int64_t>(count) * (blocks.box.count() - blocks.all().count());
    if (saved <= most_saved) continue;
    most_saved = saved;
    best = count;
    shared = blocks;
  }
  return best;
}

}  // namespace

Table::Table(const Executor& executor, Allocations& memory, const Layout& layout,
             const Entries& entries, const grid::Cuboid& box, Storage storage)
    : rows{storage, layout.fields, reach_of(entries), box} {
  std::vector<Entry> order;
  for (const auto& entry : entries) order.push_back(&entry);
  Blocks shared(box);
  constant_terms = static_cast<int>(share_blocks(order, shared));
  varying_terms = static_cast<int>(order.size()) - constant_terms;
  blocks = shared.all().count();

  std::vector<std::map<Coupling, const Piecewise*>> groups(2 * layout.fields);
  for (int t = 0; t < static_cast<int>(order.size()); ++t) {
    const auto& [coupling, values] = *order[t];
    groups[2 * coupling.to + (t < constant_terms ? 0 : 1)][coupling] = &values;
  }
  const Blocks points = varying_terms > 0 ? Blocks::of_single_points(box) : shared;
  std::vector<int> starts{0};
  std::vector<RowTerm> terms;
  std::vector<double> values;
  values.reserve(constant_terms * blocks + varying_terms * box.count());
  for (std::size_t g = 0; g < groups.size(); ++g) {
    for (const auto& [coupling, own] : groups[g]) {
      terms.push_back({static_cast<std::int64_t>(values.size()),
                       layout.owned().index(coupling.offset) * layout.fields + coupling.from,
                       coupling.offset, coupling.from});
      const std::vector<double> more = own->on(g % 2 == 0 ? shared : points);
      values.insert(values.end(), more.begin(), more.end());
    }
    starts.push_back(static_cast<int>(terms.size()));
  }
  rows.starts = memory.upload(executor, starts);
  rows.terms = memory.upload(executor, terms);
  if (storage == Storage::fp64) {
    rows.values = memory.upload(executor, values);
  } else {
    rows.values = memory.upload(executor, std::vector<float>(values.begin(), values.end()));
  }

  std::int64_t stride = 1;
  for (int a = 0; a < 3; stride *= shared.all().end[a++]) {
    if (shared.all().end[a] == 1) continue;
    std::vector<std::int64_t> share(box.extent(a));
    for (int i = 0; i < box.extent(a); ++i)
      share[i] = stride * shared.place_of(a, box.begin[a] + i);
    rows.block[a] = memory.upload(executor, share);
  }
}

void run(const Executor& executor, const RowSweep& sweep) {
  if (sweep.points.count() == 0) return;
  if (executor.gpu || executor.emulates)
    return SPTC_KERNEL("stencil::rows", run_row_sweep)(executor.stream, sweep);
  run_on_host(executor, sweep);
}

}  // namespace sptc::detail::stencil
