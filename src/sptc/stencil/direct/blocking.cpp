#include <sptc/stencil/direct/blocking.hpp>

namespace sptc::detail::stencil {
namespace {

/// A multiprocessor holds several tiles of the small size, and any GPU of sm_80 or later one of the
/// large. The host's are for its L2 cache.
constexpr Array<double, 2> gpu_bytes{48 << 10, 99 << 10};
constexpr Array<double, 2> host_bytes{256 << 10, 1024 << 10};
/// Cells for each result, beyond which the large size is better.
constexpr double fair_waste = 1.6;

double cells_of(const Point& tile, const Sweep& sweep) {
  double cells = 1;
  for (int a = 0; a < 3; ++a) cells *= tile[a] + 2.0 * sweep.axis[a].radius;
  return cells;
}

/// Also counts the part of a cache line that each row drags in.
double waste_of(Point tile, const Sweep& sweep) {
  const double results = static_cast<double>(tile[0]) * tile[1] * tile[2];
  tile[0] += 4;
  return cells_of(tile, sweep) / results;
}

/// Grows a single point, always along the axis that saves the most for the cells that it adds.
Point best_tile(const Point& extent, const Sweep& sweep, double most_cells) {
  Point tile{1, 1, 1};
  while (true) {
    Point best = tile;
    double best_gain = -1;
    for (int a = 0; a < 3; ++a) {
      Point next = tile;
      next[a] = smaller(tile[a] + larger(tile[a] / 8, 1), extent[a]);
      if (next[a] == tile[a] || cells_of(next, sweep) > most_cells) continue;
      const double gain = (waste_of(tile, sweep) - waste_of(next, sweep)) /
                          (cells_of(next, sweep) - cells_of(tile, sweep));
      if (gain > best_gain) best = next;
      best_gain = larger(best_gain, gain);
    }
    if (best_gain < 0) return tile;
    tile = best;
  }
}

}  // namespace

bool Blocking::add_region(Region region, bool gpu) {
  const double sum_bytes = larger(bytes_of(sweep.storage), 4);
  const int buffers = 2 + (keeps_input ? 1 : 0) + (source.origin != nullptr ? 1 : 0);
  const double fixed = static_cast<double>(terms) * tap_bytes + buffers * padding * sum_bytes;
  const double per_cell =
      buffers * sum_bytes * table.fields + (sweep.coefficients.origin != nullptr ? 8 : 0);
  const Array<double, 2> sizes = gpu ? gpu_bytes : host_bytes;
  if (fixed + per_cell * cells_of({1, 1, 1}, sweep) > sizes[1]) return false;

  const auto tile_within = [&](double bytes) {
    return best_tile(region.extent, sweep, (bytes - fixed) / per_cell);
  };
  const Point small = tile_within(sizes[0]);
  const Point large = tile_within(sizes[1]);
  const double waste = waste_of(small, sweep);
  const Point tile = waste > fair_waste && waste > 1.2 * waste_of(large, sweep) ? large : small;
  for (int a = 0; a < 3; ++a) {
    region.tiles[a] = divide_up(region.extent[a], tile[a]);
    region.tile[a] = divide_up(region.extent[a], region.tiles[a]);
  }
  const double tile_cells = cells_of(region.tile, sweep);
  scratch_bytes = larger(scratch_bytes, static_cast<int>(fixed + per_cell * tile_cells));
  cells += tile_cells * static_cast<double>(region.count());
  tiles += region.count();
  int free = 0;
  while (regions[free].count() > 0) ++free;
  regions[free] = region;
  return true;
}

}  // namespace sptc::detail::stencil
