#include <sptc/spmm/windows/row_graph.hpp>

namespace sptc::detail::spmm::reordering {

/// Of a longer row, only so many entries are looked at.
constexpr int most_entries = 128;

/// Adds to the edges of a graph.
class EdgeTable {
 public:
  /// Makes room in the graph for that many.
  EdgeTable(const Space& space, RowGraph& graph, std::int64_t most) : places_(most + most / 8 + 8) {
    graph.ends = filled(space, places_, 0ULL);
    graph.weights = filled(space, places_, 0U);
    ends_ = graph.ends.data();
    weights_ = graph.weights.data();
  }

  KOKKOS_FUNCTION void add(std::uint32_t a, std::uint32_t b, unsigned weight) const {
    if (a == b) return;
    const unsigned long long key = std::uint64_t{smaller(a, b)} << 32 | larger(a, b);
    auto place = static_cast<std::int64_t>(scramble(key) * 0x1p-32 * static_cast<double>(places_));
    while (true) {
      const unsigned long long held = Kokkos::atomic_compare_exchange(ends_ + place, 0ULL, key);
      if (held == 0 || held == key) break;
      if (++place == places_) place = 0;
    }
    Kokkos::atomic_fetch_add(weights_ + place, weight);
  }

 private:
  std::int64_t places_;
  unsigned long long* ends_;
  unsigned* weights_;
};

std::int64_t count_edges(const Space& space, const RowGraph& graph) {
  const unsigned long long* ends = graph.ends.data();
  return sum_over(
      space, "sptc::reorder::count", graph.ends.size(),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & sum) { sum += ends[i] != 0 ? 1 : 0; });
}

/// Calls `body(column)` for evenly spaced entries of a row.
template <class Body>
KOKKOS_FUNCTION void sample_row(const Pattern& a, std::int64_t row, const Body& body) {
  const std::int64_t end = a.offsets[row + 1];
  const std::int64_t step = a.length(row) / most_entries + 1;
  for (std::int64_t e = a.offsets[row]; e < end; e += step) body(a.indices[e]);
}

Pooled<std::uint32_t> counting(const Space& space, std::int64_t count) {
  Pooled<std::uint32_t> numbers(space, count);
  std::uint32_t* number = numbers.data();
  for_each(
      space, "sptc::reorder::counting", count,
      KOKKOS_LAMBDA(std::int64_t i) { number[i] = static_cast<std::uint32_t>(i); });
  return numbers;
}

Pooled<std::uint32_t> runs_of_equal_rows(const Space& space, const Pattern& a) {
  const Pooled<std::int32_t> flags(space, a.rows);
  std::int32_t* differs = flags.data();
  for_each(
      space, "sptc::reorder::compare", a.rows, KOKKOS_LAMBDA(std::int64_t row) {
        const std::int64_t length = a.length(row);
        const std::int64_t first = a.offsets[row];
        bool same = row > 0 && length == a.length(row - 1);
        for (std::int64_t k = 0; same && k < length; k += length / most_entries + 1)
          same = a.indices[first + k] == a.indices[first - length + k];
        differs[row] = same ? 0 : 1;
      });
  const Offsets runs = offsets_of(space, flags);
  Pooled<std::uint32_t> first_rows(space, runs.total + 1);
  std::uint32_t* first_row = first_rows.data();
  const std::int64_t* before = runs.at.data();
  for_each(
      space, "sptc::reorder::runs", a.rows + 1, KOKKOS_LAMBDA(std::int64_t row) {
        if (row == a.rows || differs[row] != 0)
          first_row[before[row]] = static_cast<std::uint32_t>(row);
      });
  return first_rows;
}

/// For each column, the run that owns it, below that run's distance from the diagonal.
Pooled<unsigned long long> find_owners(const Space& space, const Pattern& a,
                                       const Pooled<std::uint32_t>& first_rows) {
  auto owners = filled(space, a.columns, ~0ULL);
  unsigned long long* owner = owners.data();
  const std::uint32_t* first_row = first_rows.data();
  const double slope = static_cast<double>(a.rows) / larger<double>(a.columns, 1);
  for_each(
      space, "sptc::reorder::owners", first_rows.size() - 1, KOKKOS_LAMBDA(std::int64_t run) {
        const std::int64_t first = first_row[run];
        const std::int64_t last = first_row[run + 1] - 1;
        sample_row(a, first, [&](std::int64_t column) {
          const auto diagonal = static_cast<std::int64_t>(static_cast<double>(column) * slope);
          const auto distance = larger<std::int64_t>(larger(first - diagonal, diagonal - last), 0);
          const unsigned long long claim = distance << 32 | run;
          if (claim < peek(owner + column)) Kokkos::atomic_fetch_min(owner + column, claim);
        });
      });
  return owners;
}

RowGraph graph_of_runs(const Space& space, const Pattern& a,
                       const Pooled<std::uint32_t>& first_rows) {
  const std::int64_t runs = first_rows.size() - 1;
  const std::uint32_t* first_row = first_rows.data();
  const Pooled<unsigned long long> owners = find_owners(space, a, first_rows);
  const unsigned long long* owner = owners.data();
  const std::int64_t most = sum_over(
      space, "sptc::reorder::bound", runs, KOKKOS_LAMBDA(std::int64_t run, std::int64_t & sum) {
        auto previous = static_cast<std::uint32_t>(run);
        sample_row(a, first_row[run], [&](std::int64_t column) {
          const auto other = static_cast<std::uint32_t>(owner[column]);
          if (other != previous && other != run) ++sum;
          previous = other;
        });
      });
  RowGraph graph;
  graph.sizes = {space, runs};
  unsigned* sizes = graph.sizes.data();
  const EdgeTable table(space, graph, most);
  for_each(
      space, "sptc::reorder::edges", runs, KOKKOS_LAMBDA(std::int64_t i) {
        const auto run = static_cast<std::uint32_t>(i);
        const unsigned size = sizes[run] = first_row[run + 1] - first_row[run];
        sample_row(a, first_row[run], [&](std::int64_t column) {
          table.add(run, static_cast<std::uint32_t>(owner[column]), size);
        });
      });
  graph.edges = count_edges(space, graph);
  return graph;
}

RowGraph contract(const Space& space, const RowGraph& graph, const Pooled<std::uint32_t>& parents,
                  std::int64_t count) {
  RowGraph coarse;
  coarse.sizes = filled(space, count, 0U);
  unsigned* sums = coarse.sizes.data();
  const unsigned* sizes = graph.sizes.data();
  const std::uint32_t* parent = parents.data();
  for_each(
      space, "sptc::reorder::sizes", graph.sizes.size(),
      KOKKOS_LAMBDA(std::int64_t i) { Kokkos::atomic_fetch_add(sums + parent[i], sizes[i]); });
  const EdgeTable table(space, coarse, graph.edges);
  for_each_edge(
      space, "sptc::reorder::contract", graph,
      KOKKOS_LAMBDA(std::uint32_t a, std::uint32_t b, unsigned weight) {
        table.add(parent[a], parent[b], weight);
      });
  coarse.edges = count_edges(space, coarse);
  return coarse;
}

}  // namespace sptc::detail::spmm::reordering
