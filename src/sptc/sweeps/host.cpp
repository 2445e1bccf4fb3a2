#include <sptc/sweeps/host.hpp>

#include <vector>

namespace sptc::detail::sweeps {

void run_on_host(const Levelling& task) {
  const Triangle& t = task.triangle;
  for (std::int64_t turn = 0; turn < t.pattern.rows; ++turn) {
    const std::int64_t row = t.turn(turn);
    std::int32_t level = 0;
    for (std::int64_t e = t.begin(row), end = e + t.counts[row]; e < end; ++e)
      level = larger(level, task.levels[t.pattern.indices[e]] + 1);
    task.levels[row] = smaller(level, task.highest);
  }
}

namespace {

void substitute(const Substitution& task) {
  std::vector<double> ring(ring_size);
  for (std::int64_t s = 0; s < task.first_slices[task.tiles]; ++s) {
    const Slice& slice = task.slices[s];
    for (int r = 0; r < slice.rows; ++r) {
      const std::int32_t row = task.rows[slice.first_row + r];
      double sum = task.factor * task.unknowns.b[row];
      for (std::int64_t step = 0; step < slice.far_steps + slice.near_steps; ++step) {
        const double* x = step < slice.far_steps ? task.unknowns.x : ring.data();
        const std::int64_t first =
            slice.first_entry + step * slice.lanes() + (r << slice.lane_bits);
        for (std::int64_t e = first; e < first + (1 << slice.lane_bits); ++e) {
          if (task.indices[e] >= 0) sum -= task.values[e] * x[task.indices[e]];
        }
      }
      task.unknowns.x[row] = ring[(slice.first_row + r) % ring_size] = sum;
    }
  }
}

void substitute(const PencilSubstitution& task) {
  const Pencils& grid = task.grid;
  for (int turn = 0; turn < grid.rows(); ++turn) {
    const GridTerm point = grid.point_of(turn);
    const int v = point.planes % grid.height;
    const int sheared = point.across + grid.shear * v;
    const int u = sheared % grid.width;
    const int pencil = point.planes / grid.height * grid.abreast() + sheared / grid.width;
    const int step = point.along + grid.line(pencil, u, v).first_step;
    const std::int64_t first = grid.first_value(pencil, step % grid.length) + v * grid.width + u;
    double sum = task.factor * task.unknowns.b[grid.row_of(turn)];
    for (int t = 0; t < grid.count; ++t) {
      if (!grid.has_neighbour(point, grid.terms[t])) continue;
      sum -= task.values[first + t * grid.threads()] *
             task.unknowns.x[grid.row_of(turn - grid.distance(grid.terms[t]))];
    }
    task.unknowns.x[grid.row_of(turn)] = sum;
  }
}

template <class Task>
void substitute_each(const Task& task) {
  Task own = task;
  for (int column = 0; column < task.unknowns.columns; ++column) {
    own.unknowns = task.unknowns.for_block(column);
    substitute(own);
  }
}

}  // namespace

void run_on_host(const Substitution& task) { substitute_each(task); }
void run_on_host(const PencilSubstitution& task) { substitute_each(task); }

void run_on_host(const Elimination& task) {
  const Pattern& a = task.a.pattern;
  double* factors = task.factors;
  std::vector<std::int64_t> pivots(a.rows);
  for (std::int64_t row = 0; row < a.rows; ++row) {
    const std::int64_t end = a.offsets[row + 1];
    std::int64_t e = a.offsets[row];
    for (std::int64_t f = e; f < end; ++f)
      factors[f] = task.a.values[f] + (a.indices[f] == row ? task.shift : 0);
    for (; a.indices[e] < row; ++e) {
      if (factors[e] == 0) continue;
      const std::int64_t above = a.indices[e];
      factors[e] /= factors[pivots[above]];
      for (std::int64_t f = pivots[above] + 1, g = e + 1; f < a.offsets[above + 1] && g < end;) {
        const std::int64_t ahead = a.indices[f] - a.indices[g];
        if (ahead == 0) factors[g] -= factors[e] * factors[f];
        f += ahead <= 0 ? 1 : 0;
        g += ahead >= 0 ? 1 : 0;
      }
    }
    pivots[row] = e;
    factors[e] = task.mended(factors[e]);
  }
}

}  // namespace sptc::detail::sweeps
