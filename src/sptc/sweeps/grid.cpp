#include <algorithm>
#include <cmath>
#include <vector>

#include <sptc/mma/shapes.hpp>
#include <sptc/sweeps/grid.hpp>

namespace sptc::detail::sweeps {
namespace {

constexpr int longest_reach = 4;
constexpr int shortest_line = 8;

/// How far the entries of the longest row lie from the diagonal, rising. None if they are too many.
std::vector<int> distances_in_longest_row(const Space& space, const Triangle& t) {
  const auto longest = reduce_over<Kokkos::Max, std::int64_t>(
      space, "sptc::sweep::longest", t.pattern.rows,
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t & most) {
        most = larger(most, std::int64_t{t.counts[row]} << 32 | row);
      });
  if (longest >> 32 <= 0 || longest >> 32 > Pencils::most_terms) return {};
  const std::int64_t row = longest & UINT32_MAX;
  const Pooled<int> found(space, longest >> 32);
  int* distances = found.data();
  for_each(
      space, "sptc::sweep::longest", found.size(), KOKKOS_LAMBDA(std::int64_t k) {
        distances[k] = static_cast<int>(t.turn(row) - t.turn(t.pattern.indices[t.begin(row) + k]));
      });
  std::vector<int> sorted = found.on_host(space);
  std::sort(sorted.begin(), sorted.end());
  return sorted;
}

/// Takes the grid's sizes for granted. Returns the sum of the terms' lengths, or zero if one is too
/// long.
int split_into_terms(const std::vector<int>& distances, Pencils& grid) {
  const auto take_nearest = [](int& rest, int unit) {
    const auto times = static_cast<int>(std::lround(static_cast<double>(rest) / unit));
    rest -= times * unit;
    return times;
  };
  int sum = 0;
  for (int rest : distances) {
    GridTerm& term = grid.terms[grid.count++];
    term.planes = grid.planes > 1 ? take_nearest(rest, grid.length * grid.lines) : 0;
    term.across = take_nearest(rest, grid.length);
    term.along = rest;
    for (const int reach : {term.along, term.across, term.planes}) {
      if (std::abs(reach) > longest_reach) return 0;
      sum += std::abs(reach);
    }
  }
  return sum;
}

/// A line's length and a plane's size are among the distances.
std::optional<Pencils> guess_grid(const std::vector<int>& distances, int rows) {
  std::vector<int> sizes{rows};
  sizes.insert(sizes.end(), distances.rbegin(), distances.rend());
  std::optional<Pencils> best;
  int least = INT32_MAX;
  for (const int plane : sizes) {
    for (const int length : distances) {
      if (length < shortest_line || length >= plane || plane % length != 0 || rows % plane != 0)
        continue;
      Pencils grid{length, plane / length, rows / plane};
      if (const int sum = split_into_terms(distances, grid); sum > 0 && sum < least) {
        least = sum;
        best = grid;
      }
    }
  }
  return best;
}

/// The least shear and lags by which every neighbour is done at an earlier step.
void find_lags(Pencils& grid) {
  const GridTerm* const terms = grid.terms.items;
  for (const GridTerm* t = terms; t < terms + grid.count; ++t) {
    while (t->planes > 0 && grid.back_in_width(*t) < 0) ++grid.shear;
    while (t->planes == 0 && grid.lag(*t) < 1) ++grid.lag_in_width;
  }
  for (const GridTerm* t = terms; t < terms + grid.count; ++t) {
    while (grid.lag(*t) < 1) ++grid.lag_in_height;
  }
  for (const GridTerm* t = terms; t < terms + grid.count; ++t) {
    grid.longest_lag = std::max(grid.longest_lag, grid.lag(*t));
    grid.ghost_width = std::max(grid.ghost_width, grid.back_in_width(*t));
    grid.ghost_height = std::max(grid.ghost_height, t->planes);
  }
}

bool fits_a_block(const Pencils& grid) {
  return grid.longest_lag + steps_of_chunk <= grid.ring_steps() &&
         grid.ghosts() * steps_of_chunk <= ghosts_of_thread(grid.threads()) * grid.threads() &&
         grid.shared_bytes(sizeof(double)) <= mma::max_shared_bytes;
}

bool all_entries_are_terms(const Space& space, const Triangle& t, const Pencils& grid) {
  return sum_over(
             space, "sptc::sweep::check_grid", t.pattern.rows,
             KOKKOS_LAMBDA(std::int64_t row, std::int64_t & strays) {
               const auto turn = static_cast<int>(t.turn(row));
               const GridTerm point = grid.point_of(turn);
               for (std::int64_t e = t.begin(row), end = e + t.counts[row]; e < end; ++e) {
                 const std::int64_t distance = turn - t.turn(t.pattern.indices[e]);
                 int k = 0;
                 while (k < grid.count && grid.distance(grid.terms[k]) != distance) ++k;
                 if (k == grid.count || !grid.has_neighbour(point, grid.terms[k])) ++strays;
               }
             }) == 0;
}

}  // namespace

std::optional<Pencils> find_pencils(const Space& space, const Triangle& triangle,
                                    int multiprocessors) {
  // Turns beyond the grid's ends must not overflow.
  if (triangle.pattern.rows > INT32_MAX / 8) return {};
  const auto rows = static_cast<int>(triangle.pattern.rows);
  std::optional<Pencils> grid = guess_grid(distances_in_longest_row(space, triangle), rows);
  if (!grid) return {};
  grid->is_upper = triangle.is_upper;
  find_lags(*grid);
  Pencils thick = *grid;
  thick.width = thick.height = 16;
  grid->height = grid->planes > 1 ? 8 : 1;
  grid->width = threads_of_thin_pencil / grid->height;
  if (grid->planes > 1 && grid->pencils() > multiprocessors && fits_a_block(thick)) grid = thick;
  const bool is_mostly_padding = grid->values() > std::int64_t{4} * grid->count * rows + (1 << 20);
  if (!fits_a_block(*grid) || is_mostly_padding || !all_entries_are_terms(space, triangle, *grid))
    return {};
  return grid;
}

double seconds_of_pencils(const Pencils& grid, int multiprocessors) {
  // On an H100.
  const double step = 0.33e-6 + 0.07e-6 * grid.count;
  constexpr double handoff = 4e-6;
  const int levels = grid.level({grid.length, grid.lines, grid.planes});
  const double rounds =
      1.0 * grid.pencils() * grid.threads() / threads_of_thick_pencil / multiprocessors;
  return std::max<double>(levels, rounds * grid.steps()) * step +
         (grid.abreast() + divide_up(grid.planes, grid.height)) * handoff;
}

bool pencils_beat_tiles(const Pencils& grid, int multiprocessors) {
  // On an H100. The margin stands for the search for levels, which pencils spare.
  const double tiles = 0.1e-3 + 0.11e-6 * grid.level({grid.length, grid.lines, grid.planes}) +
                       37e-12 * (grid.count + 1) * grid.rows();
  return seconds_of_pencils(grid, multiprocessors) < 1.2 * tiles;
}

}  // namespace sptc::detail::sweeps
