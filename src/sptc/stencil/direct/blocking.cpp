#include <sptc/stencil/direct/blocking.hpp>

#include <sptc/mma/shapes.hpp>

namespace sptc::detail::stencil {
namespace {

/// A multiprocessor holds several tiles of the small size and one or two of the large. The
/// host's are for its L2 cache.
constexpr Array<double, 2> gpu_bytes{48 << 10, mma::max_shared_bytes};
constexpr Array<double, 2> host_bytes{256 << 10, 1024 << 10};
/// Cells for each result, beyond which the large size is better.
constexpr double fair_waste = 1.6;
constexpr double least_tiles = 80;

double cells_of(const Point& tile, const Sweep& sweep) {
  double cells = 1;
  for (int a = 0; a < 3; ++a) cells *= tile[a] + 2.0 * sweep.axis[a].radius;
  return cells;
}

double ghosts_of(const Point& tile, const Blocking& blocking) {
  double ghosts = 0;
  for (int a = 0; a < 3; ++a) {
    const Axis& axis = blocking.sweep.axis[a];
    const double face = cells_of(tile, blocking.sweep) / (tile[a] + 2.0 * axis.radius);
    for (const Boundary& side : axis.side.items)
      ghosts += is_open(side) ? 0 : face * blocking.radius[a];
  }
  return ghosts;
}

double scratch_of(const Point& tile, const Blocking& blocking) {
  const Sweep& sweep = blocking.sweep;
  const double cells = cells_of(tile, sweep);
  double bytes = (blocking.terms + ghosts_of(tile, blocking)) * Blocking::entry_bytes;
  if (sweep.coefficients.origin != nullptr) bytes += cells * sizeof(std::int64_t);
  bytes += blocking.buffers() * (cells * blocking.table.fields + Blocking::padding) *
           larger(bytes_of(sweep.storage), 4);
  for (int a = 0; a < 3; ++a) bytes += (tile[a] + 2.0 * sweep.axis[a].radius) * sizeof(int);
  return bytes;
}

/// Also counts the part of a cache line that each row drags in.
double waste_of(Point tile, const Sweep& sweep) {
  const double results = static_cast<double>(tile[0]) * tile[1] * tile[2];
  tile[0] += 4;
  return cells_of(tile, sweep) / results;
}

/// Grows a single point, always along the axis that saves the most for the cells that it adds.
template <class Fits>
Point best_tile(const Point& extent, const Sweep& sweep, const Fits& fits) {
  Point tile{1, 1, 1};
  while (true) {
    Point best = tile;
    double best_gain = -1;
    for (int a = 0; a < 3; ++a) {
      Point next = tile;
      next[a] = smaller(tile[a] + larger(tile[a] / 8, 1), extent[a]);
      if (next[a] == tile[a] || !fits(next)) continue;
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
  const Array<double, 2> sizes = gpu ? gpu_bytes : host_bytes;
  if (scratch_of({1, 1, 1}, *this) > sizes[1]) return false;

  // A thin frame would otherwise make too few tiles to keep a GPU busy.
  const double share = larger(cells_of(region.extent, sweep) / least_tiles,
                              larger(4 * cells_of({1, 1, 1}, sweep), 2000.0));
  const auto tile_within = [&](double bytes) {
    return best_tile(region.extent, sweep, [&](const Point& tile) {
      return scratch_of(tile, *this) <= bytes && (!gpu || cells_of(tile, sweep) <= share);
    });
  };
  const Point small = tile_within(sizes[0]);
  const Point large = tile_within(sizes[1]);
  const double waste = waste_of(small, sweep);
  const Point tile = waste > fair_waste && waste > 1.2 * waste_of(large, sweep) ? large : small;
  for (int a = 0; a < 3; ++a) {
    region.tiles[a] = divide_up(region.extent[a], tile[a]);
    region.tile[a] = divide_up(region.extent[a], region.tiles[a]);
  }
  region.ghosts = static_cast<int>(ghosts_of(region.tile, *this));
  scratch_bytes = larger(scratch_bytes, static_cast<int>(scratch_of(region.tile, *this)));
  cells += cells_of(region.tile, sweep) * static_cast<double>(region.count());
  tiles += region.count();
  int free = 0;
  while (regions[free].count() > 0) ++free;
  regions[free] = region;
  return true;
}

}  // namespace sptc::detail::stencil
