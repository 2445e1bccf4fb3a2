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

/// Collective. Whether each row with at least so many entries has one on the diagonal.
bool has_diagonal(const Space& space, const Ranks& ranks, const RankRows& a, int least_entries);

}  // namespace sptc::detail::multigrid
