#include <sptc/stencil/march/course.hpp>

namespace sptc::detail::stencil {
namespace {

constexpr int sector_bytes = 32;

int misalignment(const Grid& grid, int element_bytes, int bytes) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(grid.origin) % bytes) / element_bytes;
}

bool rows_alike(const Grid& grid, int elements) {
  return grid.stride[1] % elements == 0 && grid.stride[2] % elements == 0;
}

/// About as long as the kernel likes, but such that the blocks fill whole waves.
int length_of_march(const Course& course, const Tile& tile, const Pace& pace) {
  const std::int64_t tiles = std::int64_t{course.tiles_x} * course.tiles_y;
  const std::int64_t wave = std::int64_t{pace.resident_blocks} * pace.planes;
  const auto waves = larger<std::int64_t>((tiles * course.planes + wave / 2) / wave, 1);
  const auto parts = larger<std::int64_t>(waves * pace.resident_blocks / tiles, 1);
  const int length = static_cast<int>(divide_up<std::int64_t>(course.planes, parts));
  // A short march might as well fill its last stage.
  if (length > 8 * tile.planes) return length;
  const int stages = divide_up(larger(length, pace.lead) + 2 * pace.lead, tile.planes);
  return stages * tile.planes - 2 * pace.lead;
}

void find_fringes(const Sweep& sweep, Course& course) {
  for (int a = 0; a < 3; ++a) {
    const Axis& axis = sweep.axis[a];
    const auto ghosts = [&](int side) {
      const bool filled = axis.side[side].rule == Boundary::filled;
      return filled && sweep.regions == Sweep::all_regions ? axis.radius : 0;
    };
    course.plain[a] = {-ghosts(0), axis.extent + ghosts(1)};
  }
  const int chunk = chunk_bytes / bytes_of(sweep.storage);
  const auto round_down = [&](int x) { return x - ((x + course.shift) & (chunk - 1)); };
  const auto round_up = [&](int x) { return round_down(x + chunk - 1); };
  const Axis& axis = sweep.axis[0];
  Range& plain = course.plain[0];
  plain.begin = round_up(plain.begin);
  plain.end = larger(plain.begin, round_down(plain.end));
  course.near = {round_down(-axis.radius), round_up(axis.extent + axis.radius)};
  const auto constant = [](const Boundary& side) {
    return side.rule == Boundary::zero || side.rule == Boundary::fixed;
  };
  course.constant_fringes = plain.begin == 0 && plain.end == axis.extent &&
                            constant(axis.side[0]) && constant(axis.side[1]);
  const int widest = larger(plain.begin - course.near.begin, course.near.end - plain.end);
  while (1 << course.fringe_bits < widest) ++course.fringe_bits;
}

}  // namespace

Course lay_course(const Sweep& sweep, const Tile& tile, const Pace& pace) {
  const int run = pace.run;
  const int bytes = bytes_of(sweep.storage);
  const bool line = sweep.dimensions == 1;
  Course course{};
  course.aligned_inputs = rows_alike(sweep.x, chunk_bytes / bytes);
  if (course.aligned_inputs) course.shift = misalignment(sweep.x, bytes, sector_bytes);
  const int across = divide_up(sweep.axis[0].extent + course.shift, tile.width);
  course.tiles_x = line ? 1 : across;
  course.tiles_y = divide_up(sweep.axis[1].extent, tile.height);
  course.planes = line ? across : sweep.axis[2].extent;
  course.lead = pace.lead;
  course.x_step = line ? tile.width : 0;
  course.z_step = line ? 0 : 1;
  course.row_stride = line ? tile.width : sweep.x.stride[tile.rows.value() > 1 ? 1 : 2];
  course.planes_per_block = length_of_march(course, tile, pace);
  find_fringes(sweep, course);

  const auto aligned = [&](const Grid& grid) {
    return rows_alike(grid, run) && misalignment(grid, bytes, run * bytes) == course.shift % run;
  };
  course.aligned_results = aligned(sweep.y);
  for (int a = 0; a < sweep.addends; ++a) course.aligned_results &= aligned(sweep.addend[a].grid);
  return course;
}

}  // namespace sptc::detail::stencil
