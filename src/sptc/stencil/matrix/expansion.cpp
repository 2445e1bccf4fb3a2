#include <sptc/stencil/matrix/expansion.hpp>
#include <sptc/stencil/matrix/table.hpp>

namespace sptc::detail::stencil {
namespace {

struct BlockRows {
  RowTable table;
  /// Whether the rank has the whole of a periodic axis.
  Array<bool, 3> wraps;

  /// Calls `body(column, value)`.
  template <class Body>
  KOKKOS_FUNCTION void for_entries(std::int64_t row, const Body& body) const {
    const grid::Point p = table.box.point(row / table.fields);
    const auto field = static_cast<int>(row % table.fields);
    const Array<std::int64_t, 2> place = table.places_of(p);
    const FieldTerms own = table.of_field[field];
    const auto* values = static_cast<const double*>(table.values);
    for (int t = own.starts[0]; t < own.starts[FieldTerms::groups]; ++t) {
      const RowTerm term = table.terms[t];
      grid::Point q = grid::shifted(p, term.offset);
      for (int a = 0; a < 3; ++a) {
        const int points = table.box.end[a];
        if (wraps[a]) q[a] = (q[a] % points + points) % points;
      }
      if (!table.box.contains(q)) continue;
      double value = values[term.values + place[t < own.starts[FieldTerms::by_point] ? 0 : 1]];
      if (t < own.starts[FieldTerms::by_block]) value *= values[own.factors + place[1]];
      body(static_cast<std::int32_t>(table.box.index(q) * table.fields + term.from), value);
    }
  }
};

/// Most rows come in order, so sorting by insertion costs little.
SharedCsr list_block_rows(const Space& space, const BlockRows& block) {
  const std::int64_t rows = block.table.box.count() * block.table.fields;
  const Pooled<std::int32_t> lengths(space, rows);
  std::int32_t* length = lengths.data();
  for_each(
      space, "sptc::stencil::expand", rows, KOKKOS_LAMBDA(std::int64_t row) {
        std::int32_t count = 0;
        block.for_entries(row, [&](std::int32_t, double) { ++count; });
        length[row] = count;
      });
  SharedCsr a(space, offsets_of(space, lengths), rows);
  const std::int64_t* offsets = a.own_offsets.data();
  std::int32_t* columns = a.own_indices.data();
  double* values = a.new_values(space);
  for_each(
      space, "sptc::stencil::expand", rows, KOKKOS_LAMBDA(std::int64_t row) {
        std::int64_t end = offsets[row];
        block.for_entries(row, [&](std::int32_t column, double value) {
          std::int64_t e = end++;
          for (; e > offsets[row] && columns[e - 1] > column; --e) {
            columns[e] = columns[e - 1];
            values[e] = values[e - 1];
          }
          columns[e] = column;
          values[e] = value;
        });
      });
  wait_for(space);
  return a;
}

}  // namespace

SharedCsr expand_diagonal_block(const Space& space, const Layout& layout, const Entries& entries,
                                const std::set<Coupling>& pattern) {
  const grid::Cuboid box = layout.owned();
  if (box.count() * layout.fields >= INT32_MAX)
    throw std::length_error("a rank has 2^31 rows or more");
  Entries padded = pattern.size() > entries.size() ? entries : Entries();
  for (const Coupling& coupling : pattern) padded.try_emplace(coupling, box, 0.0);
  const TermGroups groups(layout, pattern.size() > entries.size() ? padded : entries, box);
  Allocations memory;
  const Executor executor = std::visit([](const auto& exec) { return executor_of(exec); }, space);
  BlockRows block{upload_rows(executor, memory, layout, groups, Storage::fp64), {}};
  for (int a = 0; a < 3; ++a)
    block.wraps[a] = layout.partition.periodic[a] && box.extent(a) == layout.partition.points(a);
  return list_block_rows(space, block);
}

}  // namespace sptc::detail::stencil
