#include <sptc/stencil/march/tiling.hpp>

namespace sptc::detail::stencil {
namespace {

int misalignment(const Grid& grid, int element_bytes, int bytes) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(grid.origin) % bytes) / element_bytes;
}

bool rows_alike(const Grid& grid, int elements) {
  return grid.stride[1] % elements == 0 && grid.stride[2] % elements == 0;
}

/// About as long as the kernel likes, but such that the blocks fill whole waves.
int length_of_march(const Tiling& tiling, const Tile& tile, const KernelTraits& traits) {
  const std::int64_t tiles = std::int64_t{tiling.tiles_x} * tiling.tiles_y;
  const std::int64_t wave = std::int64_t{traits.resident_blocks} * traits.planes;
  const auto waves = larger<std::int64_t>((tiles * tiling.planes + wave / 2) / wave, 1);
  const auto parts = larger<std::int64_t>(waves * traits.resident_blocks / tiles, 1);
  const int length = static_cast<int>(divide_up<std::int64_t>(tiling.planes, parts));
  // A short march might as well fill its last stage.
  if (length > 8 * tile.planes) return length;
  const int stages = divide_up(larger(length, traits.lead) + 2 * traits.lead, tile.planes);
  return stages * tile.planes - 2 * traits.lead;
}

void find_fringes(const Sweep& sweep, Tiling& tiling) {
  tiling.zero_beyond = true;
  for (int a = 0; a < 3; ++a) {
    const Axis& axis = sweep.axis[a];
    const auto ghosts = [&](int side) {
      const bool filled = axis.side[side].rule == Boundary::filled;
      return filled && sweep.regions == Sweep::all_regions ? axis.radius : 0;
    };
    tiling.plain[a] = {-ghosts(0), axis.extent + ghosts(1)};
    for (int side = 0; side < 2; ++side) {
      // On axis 0, only a constant has a share in the value beyond a corner.
      const bool has_no_share =
          a == 0 ? !is_constant(axis.side[side]) : ghosts(side) == axis.radius;
      tiling.zero_beyond &= has_no_share || is_zero(axis.side[side]);
    }
  }
  const int chunk = chunk_bytes / bytes_of(sweep.storage);
  const auto round_down = [&](int x) { return x - ((x + tiling.shift) & (chunk - 1)); };
  const auto round_up = [&](int x) { return round_down(x + chunk - 1); };
  const Axis& axis = sweep.axis[0];
  Range& plain = tiling.plain[0];
  tiling.in_place = plain;
  plain.begin = round_up(plain.begin);
  plain.end = larger(plain.begin, round_down(plain.end));
  tiling.near = {round_down(-axis.radius), round_up(axis.extent + axis.radius)};
  const auto has_constant_sides = [&](const Axis& of) {
    return of.radius == 0 || (is_constant(of.side[0]) && is_constant(of.side[1]));
  };
  // Single copies reach the end of each row, but those that a side of axis 1 leads to are in
  // chunks.
  const bool singly =
      !tiling.aligned_inputs && sweep.storage != Storage::f16 && has_constant_sides(sweep.axis[1]);
  tiling.constant_fringes = (singly || (plain.begin == 0 && plain.end == axis.extent)) &&
                            is_constant(axis.side[0]) && is_constant(axis.side[1]);
  const int widest = larger(plain.begin - tiling.near.begin, tiling.near.end - plain.end);
  while (1 << tiling.fringe_bits < widest) ++tiling.fringe_bits;
}

}  // namespace

bool rows_are_aligned(const Sweep& sweep, int run) {
  const int bytes = bytes_of(sweep.storage);
  const auto is_like_x = [&](const Grid& grid) {
    return rows_alike(grid, run) &&
           misalignment(grid, bytes, run * bytes) == misalignment(sweep.x, bytes, run * bytes);
  };
  bool all = rows_alike(sweep.x, chunk_bytes / bytes) && is_like_x(sweep.y);
  sweep.for_pointwise_grids([&](const Grid& grid) { all &= is_like_x(grid); });
  return all;
}

Tiling make_tiling(const Sweep& sweep, const Tile& tile, const KernelTraits& traits) {
  const int run = traits.run;
  const int bytes = bytes_of(sweep.storage);
  const bool line = sweep.dimensions == 1;
  Tiling tiling{};
  tiling.aligned_inputs = !traits.takes_any_skew && rows_alike(sweep.x, chunk_bytes / bytes);
  if (tiling.aligned_inputs) tiling.shift = misalignment(sweep.x, bytes, sector_bytes);
  // Whole sectors are not worth another column of tiles.
  const auto columns = [&](int shift) {
    return divide_up(sweep.axis[0].extent + shift, tile.width);
  };
  if (const int least = tiling.shift % (chunk_bytes / bytes);
      columns(least) < columns(tiling.shift))
    tiling.shift = least;
  if (tiling.aligned_inputs) {
    tiling.stage_offset =
        (misalignment(sweep.x, bytes, sector_bytes) - tiling.shift - tile.halo_x) * bytes &
        chunk_bytes;
  }
  const int across = columns(tiling.shift);
  tiling.tiles_x = line ? 1 : across;
  tiling.tiles_y = divide_up(sweep.axis[1].extent, tile.height);
  tiling.planes = line ? across : sweep.axis[2].extent;
  tiling.lead = traits.lead;
  tiling.x_step = line ? tile.width : 0;
  tiling.z_step = line ? 0 : 1;
  tiling.row_stride = line ? tile.width : sweep.x.stride[tile.rows.value() > 1 ? 1 : 2];
  tiling.planes_per_block = length_of_march(tiling, tile, traits);
  find_fringes(sweep, tiling);

  const auto aligned = [&](const Grid& grid) {
    return rows_alike(grid, run) && misalignment(grid, bytes, run * bytes) == tiling.shift % run;
  };
  tiling.aligned_results = aligned(sweep.y);
  sweep.for_pointwise_grids([&](const Grid& grid) { tiling.aligned_results &= aligned(grid); });
  tiling.has_factors = sweep.has_factors();
  return tiling;
}

}  // namespace sptc::detail::stencil
