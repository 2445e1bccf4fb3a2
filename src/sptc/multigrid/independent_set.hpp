// A maximal independent set, and the aggregates around its roots. It is found in parallel rounds,
// and is the one that a greedy pass through the vertices in a given order would find.
#pragma once

#include <sptc/sparse/rank_rows.hpp>

namespace sptc::detail::multigrid {

/// How a vertex came to its aggregate.
enum Standing { root, claimed, moved };

/// Collective. No two roots are within `reach` edges, which is 1 or 2. Each other vertex is claimed
/// by the earliest root in reach, and then moved to a root beside it if that is another. One with
/// no neighbour joins no aggregate. Vertices with a higher rank's in reach come after all others.
///
/// The result has a row for each vertex and a column for each root, in the vertices' own order. Its
/// values are the standings.
RankRows greedy_aggregates(const Space& space, const Ranks& ranks, const RankRows& graph,
                           const std::vector<std::int32_t>& order, int reach);

}  // namespace sptc::detail::multigrid
