// How long Hopper's kernels take: picoseconds for a whole box, on an H100.
#pragma once

#include <sptc/stencil/warpgroup/marches.hpp>
#include <sptc/stencil/warpgroup/tiles.hpp>

namespace sptc::detail::stencil::warpgroup {

/// `fields` says whether the results depend on other grids than x.
double tiled_time(const Layout& layout, const Sweep& sweep, bool fields);
double marching_time(const Rows& rows, const Sweep& sweep);

}  // namespace sptc::detail::stencil::warpgroup
