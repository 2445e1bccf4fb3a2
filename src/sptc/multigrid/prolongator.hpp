// The prolongator of smoothed aggregation.
#pragma once

#include <sptc/spgemm/chain.hpp>

namespace sptc::detail::multigrid {

/// A rank's part of some vectors, one after another, on the host.
struct NearNullSpace {
  int modes = 1;
  /// If null, mode i is one in each node's unknown i.
  const double* values = nullptr;
};

struct Tentative {
  /// An orthonormal basis of the modes on each aggregate.
  RankRows prolongator;
  /// The modes in that basis, as in `NearNullSpace`.
  std::vector<double> coarse_modes;
};

/// Collective. `members` is what `aggregate` gives, for nodes of `block` unknowns.
Tentative tentative_prolongator(const Space& space, const Ranks& ranks, const RankRows& members,
                                int block, const NearNullSpace& near_null_space);

/// Collective. (I - weight D^-1 A) P, in which a zero of the diagonal D has zero as its inverse. A
/// has a diagonal entry in each row in which P has any.
RankRows smoothed(const Place& place, const Ranks& ranks, const RankRows& a, const RankRows& p,
                  double weight);

/// Collective. Gives the coarse unknowns to other ranks, in the same order.
void move_coarse_unknowns(const Space& space, const Ranks& ranks,
                          const std::vector<std::int64_t>& starts, int modes, Tentative& level);

}  // namespace sptc::detail::multigrid
