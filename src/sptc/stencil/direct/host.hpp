// `direct` on CPUs.
#pragma once

#include <sptc/stencil/arguments.hpp>
#include <sptc/stencil/direct/blocking.hpp>
#include <sptc/stencil/direct/points.hpp>

namespace sptc::detail::stencil {

void run_rows(const Executor& executor, const Sweep& sweep, const TermTable& table);
void visit_points(const PointSweep& sweep);
void run_tiles(const Executor& executor, const Blocking& blocking);

}  // namespace sptc::detail::stencil
