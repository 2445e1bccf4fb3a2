#include <sptc/multigrid/levels.hpp>

#include <sptc/multigrid/aggregation.hpp>
#include <sptc/multigrid/diagonal.hpp>
#include <sptc/multigrid/graph.hpp>
#include <sptc/multigrid/shuffle.hpp>

namespace sptc::detail::multigrid {

AggregatedLevels aggregate_levels(const Space& space, const SharedCsr& finest, int block,
                                  NearNullSpace near_null_space, std::int64_t coarsest_rows) {
  const Ranks ranks;
  const Place place{space};
  const Numbering unknowns(ranks, finest.pattern.rows);
  RankRows a{finest, unknowns, unknowns};
  AggregatedLevels levels{{finest}, {}};
  std::vector<double> modes;
  while (a.rows.own() > coarsest_rows) {
    const Diagonal diagonal = diagonal_of(space, a.local);
    if (!diagonal.fault.empty()) break;
    const RankRows graph = strength_graph(space, ranks, a, {block});
    const RankRows members =
        aggregate(place, ranks, graph, shuffled(static_cast<std::int32_t>(graph.rows.own())),
                  {levels.interpolations.empty(), 1});
    Tentative tentative = tentative_prolongator(space, ranks, members, block, near_null_space);
    const std::int64_t coarse_rows = tentative.prolongator.columns.total();
    if (coarse_rows == 0 || coarse_rows >= a.rows.own()) break;
    const RankRows p =
        smoothed(place, ranks, a, tentative.prolongator, 1.4 / diagonal.gershgorin_bound);
    a = spgemm::multiply(place, ranks, {{p, true}, {a}, {p}});
    levels.interpolations.push_back(p.local);
    levels.operators.push_back(a.local);
    modes = std::move(tentative.coarse_modes);
    near_null_space.values = modes.data();
    block = near_null_space.modes;
  }
  return levels;
}

}  // namespace sptc::detail::multigrid
