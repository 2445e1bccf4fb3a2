// Groups the vertices of a graph into aggregates, as GAMG does.
#pragma once

#include <sptc/spgemm/chain.hpp>

namespace sptc::detail::multigrid {

struct Coarsening {
  /// Whether the roots are independent in the square of the graph.
  bool squares = false;
  /// Otherwise, how often aggregates are formed: first of vertices, and then of aggregates.
  int passes = 1;
};

/// Collective. The graph is symmetric, and has a loop at each vertex with a neighbour. The order is
/// that in which the rank's vertices may become roots.
///
/// The result has an entry for each vertex that joins an aggregate. Among the members of one, those
/// with lower values come first.
RankRows aggregate(const Place& place, const Ranks& ranks, const RankRows& graph,
                   const std::vector<std::int32_t>& order, const Coarsening& coarsening);

std::vector<std::int32_t> degrees_of(const Space& space, const RankRows& graph);

}  // namespace sptc::detail::multigrid
