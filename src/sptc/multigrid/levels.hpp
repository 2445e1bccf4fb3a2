// All the levels of smoothed aggregation under a sequential matrix.
#pragma once

#include <sptc/multigrid/prolongator.hpp>

namespace sptc::detail::multigrid {

/// From the finest, as `Hierarchy` takes them.
struct AggregatedLevels {
  std::vector<SharedCsr> operators;
  std::vector<SharedCsr> interpolations;
};

/// The columns in each row ascend. It stops at a level of at most `coarsest_rows`, or at one that
/// cannot be coarsened or smoothed.
AggregatedLevels aggregate_levels(const Space& space, const SharedCsr& finest, int block,
                                  NearNullSpace near_null_space, std::int64_t coarsest_rows);

}  // namespace sptc::detail::multigrid
