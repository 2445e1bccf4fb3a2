// The order in which GAMG's greedy choice of roots goes through a rank's vertices.
#pragma once

#include <cstdint>
#include <vector>

namespace sptc::detail::multigrid {

/// It depends on nothing but their count.
std::vector<std::int32_t> shuffled(std::int32_t vertices);

}  // namespace sptc::detail::multigrid
