#include <sptc/multigrid/aggregation.hpp>

#include <numeric>

#include <sptc/multigrid/independent_set.hpp>

namespace sptc::detail::multigrid {
namespace {

/// Of a matrix whose arrays are all sptc's own.
RankRows pattern_moved(const Space& from, const Space& to, const RankRows& a) {
  RankRows copy{{to,
                 {{to, a.local.own_offsets.on_host(from)}, a.local.pattern.entries},
                 a.local.pattern.columns},
                a.rows,
                a.columns.with_ghosts(to, a.columns.ghosts())};
  copy_to_space(to, copy.local.own_indices.data(), a.local.own_indices.on_host(from).data(),
                a.local.own_indices.bytes());
  return copy;
}

/// In the vertices' own order each waits for the one before, so this is work for the host.
RankRows aggregates_in_turn(const Space& space, const Ranks& ranks, const RankRows& graph) {
  const Space host = HostExec();
  std::vector<std::int32_t> order(graph.rows.own());
  std::iota(order.begin(), order.end(), 0);
  return pattern_moved(host, space,
                       greedy_aggregates(host, ranks, pattern_moved(space, host, graph), order, 1));
}

void level_standings(const Space& space, SharedCsr& members) {
  double* standings = members.new_values(space);
  for_each(
      space, "sptc::aggregates::standings", members.pattern.entries,
      KOKKOS_LAMBDA(std::int64_t e) { standings[e] = claimed; });
}

}  // namespace

RankRows aggregate(const Place& place, const Ranks& ranks, const RankRows& graph,
                   const std::vector<std::int32_t>& order, const Coarsening& coarsening) {
  const Region region("sptc::aggregate");
  RankRows members =
      greedy_aggregates(place.space, ranks, graph, order, coarsening.squares ? 2 : 1);
  if (coarsening.squares) return members;
  for (int pass = 1; pass < coarsening.passes; ++pass) {
    const RankRows coarse = spgemm::multiply(place, ranks, {{members, true}, {graph}, {members}});
    members = spgemm::multiply(place, ranks,
                               {{members}, {aggregates_in_turn(place.space, ranks, coarse)}});
  }
  level_standings(place.space, members.local);
  return members;
}

std::vector<std::int32_t> degrees_of(const Space& space, const RankRows& graph) {
  const Pattern g = graph.local.pattern;
  const Pooled<std::int32_t> degrees(space, g.rows);
  std::int32_t* degree = degrees.data();
  for_each(
      space, "sptc::graph::degrees", g.rows,
      KOKKOS_LAMBDA(std::int64_t row) { degree[row] = static_cast<std::int32_t>(g.length(row)); });
  return degrees.on_host(space);
}

}  // namespace sptc::detail::multigrid
