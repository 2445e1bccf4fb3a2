#include <sptc/stencil/warpgroup/costs.hpp>

#include <algorithm>
#include <cmath>

namespace sptc::detail::stencil::warpgroup {
namespace {

constexpr int multiprocessors = 132;

double tiles_across(const Sweep& sweep, int axis, int size) {
  return divide_up(sweep.axis[axis].extent, size);
}

/// Whether one bulk copy brings a whole stage, also along the sides.
bool takes_boxes(const Sweep& sweep) {
  bool zeros = true;
  for (const Axis& axis : sweep.axis.items) {
    for (const Boundary& side : axis.side.items) zeros = zeros && is_zero(side);
  }
  return zeros && common_skew(sweep) == 0;
}

}  // namespace

double tiled_time(const Layout& layout, const Sweep& sweep, bool fields) {
  const bool half = sweep.storage == Storage::f16;
  const double products = layout.products();
  double point = 0;
  if (layout.volume) {
    point = ((half ? 0.38 : 0.95) + (takes_boxes(sweep) ? 0 : 0.65)) * layout.stages() +
            0.041 * products;
  } else {
    point = half ? std::max(1.55, 0.85 + 0.045 * products) : std::max(3.5, 2.3 + 0.052 * products);
    if (common_skew(sweep) != 0) point += half ? 1.2 : 2;
  }
  if (fields) point += 0.5;
  const double tiles = tiles_across(sweep, 0, tile_width) *
                       tiles_across(sweep, 1, tile_height(layout.volume)) *
                       tiles_across(sweep, 2, tile_depth(layout.volume));
  // A warpgroup by itself is not much faster than one among others.
  const double rounds = std::max(std::ceil(tiles / multiprocessors), 0.7 * layout.groups);
  constexpr int tile_points = tile_width * tile_rows * mma::warpgroup_warps;
  return (takes_boxes(sweep) ? 3.5e6 : 6e6) + rounds * multiprocessors * tile_points * point;
}

double marching_time(const Rows& rows, const Sweep& sweep) {
  const bool half = sweep.storage == Storage::f16;
  const double products = rows.products();
  const double point = rows.large ? 1.3 + 0.02 * products
                       : half     ? 1.5
                                  : std::max(2.9, 2.2 + 0.029 * products);
  const int width = march_width(bytes_of(sweep.storage), rows.large);
  return (half ? 8e6 : 11e6) + tiles_across(sweep, 0, width) * width * sweep.axis[2].extent * point;
}

}  // namespace sptc::detail::stencil::warpgroup
