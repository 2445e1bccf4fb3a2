// The graph of strong connections between the nodes of a matrix.
#pragma once

#include <sptc/sparse/rank_rows.hpp>

namespace sptc::detail::multigrid {

struct Strength {
  /// The unknowns of a node. An edge's weight is the sum of the magnitudes in its block.
  int block = 1;
  /// Unless it is negative, an edge stays only if its weight is above this, once the diagonal has
  /// been scaled to one.
  double threshold = -1;
  /// Whether the transpose is added first.
  bool symmetrizes = true;
};

/// Collective. The matrix's ghost columns must fill whole nodes. The result has no values, and may
/// borrow the matrix's pattern.
RankRows strength_graph(const Space& space, const Ranks& ranks, const RankRows& a,
                        const Strength& strength);

/// Collective. Whether each vertex that has any neighbour has itself as one.
bool has_all_loops(const Space& space, const Ranks& ranks, const RankRows& graph);

}  // namespace sptc::detail::multigrid
