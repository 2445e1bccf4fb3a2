// Point sources and receivers within fused steps. The pass is first made without them. Then the few
// tiles that they touch are done again, blocked in time, with them.
#pragma once

#include <sptc/stencil/direct/blocking.hpp>
#include <sptc/stencil/task.hpp>

namespace sptc::detail::stencil {

struct Patches {
  std::vector<Patch> tiles;
  std::vector<Site> sites;  ///< counted from the first point of the blocking's box
};

/// The blocking has one region, its whole box, which begins `widened` before the task's.
Patches find_patches(const Task& task, const Blocking& blocking, const Point& widened);

}  // namespace sptc::detail::stencil
