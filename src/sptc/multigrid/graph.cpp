#include <sptc/multigrid/graph.hpp>

#include <sptc/sparse/pattern_hash.hpp>

namespace sptc::detail::multigrid {
namespace {

/// Goes through the blocks in the rows of a node, which need not be full.
struct BlockWalk {
  Csr a;
  int block;

  /// As `place_in_row`, but it first tries where that would be among full blocks.
  KOKKOS_FUNCTION std::int64_t place(std::int64_t row, std::int64_t column,
                                     int blocks_before) const {
    const Pattern& p = a.pattern;
    const std::int64_t guess = p.offsets[row] + std::int64_t{blocks_before} * block;
    const std::int64_t end = p.offsets[row + 1];
    const bool is_right = guess <= end && (blocks_before == 0 || p.indices[guess - 1] < column) &&
                          (guess == end || p.indices[guess] >= column);
    return is_right ? guess : place_in_row(p, row, column);
  }

  /// The node of the first block from this node on; INT32_MAX if there is none.
  KOKKOS_FUNCTION std::int32_t next(std::int64_t node, std::int64_t from, int blocks_before) const {
    std::int32_t least = INT32_MAX;
    for (std::int64_t row = node * block; row < (node + 1) * block; ++row) {
      const std::int64_t e = place(row, from * block, blocks_before);
      if (e < a.pattern.offsets[row + 1])
        least = smaller(least, static_cast<std::int32_t>(a.pattern.indices[e]) / block);
    }
    return least;
  }

  KOKKOS_FUNCTION double weight(std::int64_t node, std::int64_t other, int blocks_before) const {
    double sum = 0;
    for (std::int64_t row = node * block; row < (node + 1) * block; ++row) {
      for (std::int64_t e = place(row, other * block, blocks_before);
           e < a.pattern.offsets[row + 1] && a.pattern.indices[e] < (other + 1) * block; ++e)
        sum += fabs(a.values[e]);
    }
    return sum;
  }

  /// Returns their count, and writes to those arrays that are not null.
  KOKKOS_FUNCTION int list(std::int64_t node, std::int32_t* indices, double* weights) const {
    int count = 0;
    for (std::int32_t other = next(node, 0, 0); other != INT32_MAX;
         other = next(node, other + 1, ++count)) {
      if (indices != nullptr) indices[count] = other;
      if (weights != nullptr) weights[count] = weight(node, other, count);
    }
    return count;
  }
};

RankRows nodes_of(const Space& space, const RankRows& a, int block, bool with_weights) {
  RankRows graph{{}, a.rows.regrouped(space, block, 1), a.columns.regrouped(space, block, 1)};
  const BlockWalk walk{a.local, block};
  const Pooled<std::int32_t> lengths(space, graph.rows.own());
  std::int32_t* length = lengths.data();
  for_each(
      space, "sptc::graph::count_blocks", lengths.size(),
      KOKKOS_LAMBDA(std::int64_t node) { length[node] = walk.list(node, nullptr, nullptr); });
  graph.local = {space, offsets_of(space, lengths), graph.columns.size()};
  const std::int64_t* at = graph.local.own_offsets.data();
  std::int32_t* indices = graph.local.own_indices.data();
  double* weights = with_weights ? graph.local.new_values(space) : nullptr;
  for_each(
      space, "sptc::graph::list_blocks", lengths.size(), KOKKOS_LAMBDA(std::int64_t node) {
        walk.list(node, indices + at[node], weights != nullptr ? weights + at[node] : nullptr);
      });
  return graph;
}

RankRows magnitudes_of(const Space& space, const RankRows& a) {
  RankRows result = a;
  const ValueArray values = a.local.values;
  double* magnitudes = result.local.new_values(space);
  for_each(
      space, "sptc::graph::magnitudes", a.local.pattern.entries,
      KOKKOS_LAMBDA(std::int64_t e) { magnitudes[e] = fabs(values[e]); });
  return result;
}

struct Weights {
  Csr graph;
  /// Whether each has that of its mirror image added, which is on the same rank.
  bool adds_mirror;

  KOKKOS_FUNCTION double operator()(std::int64_t row, std::int64_t entry) const {
    const double own = fabs(graph.values[entry]);
    if (!adds_mirror) return own;
    return own + fabs(graph.values[place_in_row(graph.pattern, graph.pattern.indices[entry], row)]);
  }
};

RankRows above_threshold(const Space& space, const Ranks& ranks, const RankRows& graph,
                         bool adds_mirror, double threshold) {
  const Pattern g = graph.local.pattern;
  const Weights weight{graph.local, adds_mirror};
  const std::int64_t below = graph.columns.on_host().below;
  const Pooled<double> scales(space, g.columns);
  double* scale = scales.data();
  for_each(
      space, "sptc::graph::scales", g.rows, KOKKOS_LAMBDA(std::int64_t row) {
        const std::int64_t loop = find_in_row(g, row, below + row);
        const double diagonal = loop < 0 ? 0 : weight(row, loop);
        scale[below + row] = diagonal == 0 ? 0 : sqrt(1 / diagonal);
      });
  GhostUpdate(space, ranks, graph.columns)(scale);

  const Pooled<bool> verdicts(space, g.entries);
  const Pooled<std::int32_t> lengths(space, g.rows);
  bool* stays = verdicts.data();
  std::int32_t* length = lengths.data();
  for_each(
      space, "sptc::graph::count_strong", g.rows, KOKKOS_LAMBDA(std::int64_t row) {
        std::int32_t count = 0;
        for (std::int64_t e = g.offsets[row]; e < g.offsets[row + 1]; ++e) {
          stays[e] = weight(row, e) * scale[below + row] * scale[g.indices[e]] > threshold;
          count += stays[e] ? 1 : 0;
        }
        length[row] = count;
      });
  RankRows strong{{space, offsets_of(space, lengths), g.columns}, graph.rows, graph.columns};
  const std::int64_t* at = strong.local.own_offsets.data();
  std::int32_t* indices = strong.local.own_indices.data();
  for_each(
      space, "sptc::graph::list_strong", g.rows, KOKKOS_LAMBDA(std::int64_t row) {
        for (std::int64_t e = g.offsets[row], to = at[row]; e < g.offsets[row + 1]; ++e) {
          if (stays[e]) indices[to++] = static_cast<std::int32_t>(g.indices[e]);
        }
      });
  return strong;
}

}  // namespace

RankRows strength_graph(const Space& space, const Ranks& ranks, const RankRows& a,
                        const Strength& strength) {
  const bool filters = strength.threshold >= 0;
  RankRows graph = strength.block > 1 ? nodes_of(space, a, strength.block, filters) : a;
  if (!filters) graph.local.drop_values();
  const bool needs_transpose =
      strength.symmetrizes &&
      ((filters && ranks.size() > 1) || !has_symmetric_pattern(space, ranks, graph));
  if (needs_transpose) {
    if (filters) graph = magnitudes_of(space, graph);
    graph = sum_of(space, graph, transposed(space, ranks, graph));
  }
  if (!filters) return graph;
  return above_threshold(space, ranks, graph, strength.symmetrizes && !needs_transpose,
                         strength.threshold);
}

bool has_diagonal(const Space& space, const Ranks& ranks, const RankRows& a, int least_entries) {
  const Pattern g = a.local.pattern;
  const std::int64_t below = a.columns.on_host().below;
  return ranks.sum(sum_over(
             space, "sptc::graph::loops", g.rows,
             KOKKOS_LAMBDA(std::int64_t row, std::int64_t & sum) {
               if (g.length(row) >= least_entries && find_in_row(g, row, below + row) < 0) ++sum;
             })) == 0;
}

}  // namespace sptc::detail::multigrid
