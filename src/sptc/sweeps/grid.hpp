// Recognises a triangle as a stencil on a grid, and lays out its values for the pencils.
#pragma once

#include <optional>

#include <sptc/sparse/shared_csr.hpp>
#include <sptc/sweeps/launch.hpp>

namespace sptc::detail::sweeps {

/// Nothing if the triangle is no such stencil, or one too wide for a pencil. Waits.
std::optional<Pencils> find_pencils(const Space& space, const Triangle& triangle,
                                    int multiprocessors);

/// An estimate of a sweep's time on a recent GPU.
double seconds_of_pencils(const Pencils& grid, int multiprocessors);

/// Their steps take longer than a tile's, so they need wide levels and few terms.
bool pencils_beat_tiles(const Pencils& grid, int multiprocessors);

/// Writes `of(row, the entry's place in that row)` for each term, or zero if the row lacks it.
template <class Of>
void fill_pencils(const Space& space, const Pencils& grid, const Pattern& a, const Of& of,
                  double* values) {
  for_each(
      space, "sptc::sweep::values", std::int64_t{grid.pencils()} * grid.length * grid.threads(),
      KOKKOS_LAMBDA(std::int64_t item) {
        const auto thread = static_cast<int>(item) & (grid.threads() - 1);
        const auto steps_before = static_cast<int>(item / grid.threads());
        const int pencil = steps_before / grid.length;
        const int step = steps_before % grid.length;
        const Line line = grid.line(pencil, thread % grid.width, thread / grid.width);
        const int along = (step + grid.length - line.first_step % grid.length) % grid.length;
        const int row = grid.row_of(line.first_turn + along);
        double* own = values + grid.first_value(pencil, step) + thread;
        for (int t = 0; t < grid.count; ++t) {
          const int column = grid.row_of(line.first_turn + along - grid.distance(grid.terms[t]));
          const std::int64_t e = line.first_step < grid.steps() ? find_in_row(a, row, column) : -1;
          own[t * grid.threads()] = e >= 0 ? of(row, static_cast<int>(e - a.offsets[row])) : 0;
        }
      });
}

}  // namespace sptc::detail::sweeps
