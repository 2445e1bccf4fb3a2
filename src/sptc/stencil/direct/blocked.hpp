// Several steps in one pass over memory, by blocking in time. It serves the host and the GPU alike.
//
// A team copies a tile, with a halo for all the steps, into scratch memory. There it treats the
// tile as one long row, so that a term is a fixed distance. Cells near the tile's edges get
// nonsense, which spreads inwards by one radius a step and so never reaches the results.
#pragma once

#include <sptc/stencil/direct/blocking.hpp>

namespace sptc::detail::stencil {

/// A `Team` has a `size`, a `rank()` and a `sync()`. It shares out the points of a box in
/// `for_cells(box, body)`, and in `fill(array, box, value_at)`, which stores a value for each. A
/// member works on `batch` cells at once, with those of `lanes` - 1 neighbours between them.
template <class T, class Team>
class BlockedTile {
 public:
  using Sum = Real<T>;

  SPTC_HOST_DEVICE BlockedTile(const Blocking& blocking, std::uint32_t number, void* scratch)
      : b_(blocking), sweep_(blocking.sweep) {
    if (b_.patches != nullptr) {
      patch_ = b_.patches[number];
      number = patch_.tile;
    }
    int r = 0;
    while (number >= b_.regions[r].count()) number -= b_.regions[r++].count();
    const Region& region = b_.regions[r];
    SPTC_UNROLL
    for (int a = 0; a < 3; ++a) {
      const int first = static_cast<int>(number % region.tiles[a]) * region.tile[a];
      number /= region.tiles[a];
      results_[a] = smaller(region.tile[a], region.extent[a] - first);
      corner_[a] = region.begin[a] + first - sweep_.axis[a].radius;
      size_[a] = results_[a] + 2 * sweep_.axis[a].radius;
    }
    cells_ = size_[0] * size_[1] * size_[2];
    taps_ = static_cast<Tap*>(scratch);
    ghosts_ = reinterpret_cast<Ghost*>(taps_ + b_.terms);
    places_ = reinterpret_cast<std::int64_t*>(ghosts_ + region.ghosts);
    buffers_ = reinterpret_cast<Sum*>(places_ + (variable() ? cells_ : 0));
    indices_ = reinterpret_cast<int*>(buffer(b_.buffers()));
  }

  SPTC_HOST_DEVICE void run() const {
    make_tables();
    const int ghosts = list_ghosts();
    Team::sync();
    load();
    // x has a buffer of its own only if later steps need it.
    Sum* from = buffer(0);
    Sum* to = buffer(1);
    Sum* spare = b_.keeps_input ? buffer(2) : from;
    for (int s = 0; s < b_.degree; ++s) {
      const HornerStep horner = b_.steps[s];
      Team::sync();
      if (ghosts > 0) set_ghosts(from, ghosts, horner.boundary);
      step(from, to, (s + 1) * flat(b_.radius), horner);
      if (b_.patches != nullptr && s + 1 < b_.degree) visit_sites(to, s);
      from = to;
      to = spare;
      spare = from;
    }
    Team::sync();
    const Point halo{sweep_.axis[0].radius, sweep_.axis[1].radius, sweep_.axis[2].radius};
    const Point first = plus(corner_, halo);
    for (int f = 0; f < b_.table.fields; ++f) {
      const Sum* sums = from + f * cells_ + flat(halo);
      Team::for_cells(results_, [&](const Point& p) {
        sweep_.finish<T>(sums[flat(p)], first[0] + p[0], first[1] + p[1], first[2] + p[2], f);
      });
    }
  }

 private:
  static constexpr int batch = Team::batch;
  static constexpr int lanes = Team::lanes;
  static_assert(batch * lanes <= Blocking::padding);
  using Sums = Array<Sum, batch>;

  struct alignas(Blocking::entry_bytes) Tap {
    Sum weight;
    int distance;
    int number;
  };

  /// A cell that takes the value of its `image` or, if that is negative, a constant.
  struct alignas(Blocking::entry_bytes) Ghost {
    double constant;
    int cell;
    int image;
  };

  SPTC_HOST_DEVICE bool variable() const { return sweep_.coefficients.origin != nullptr; }
  SPTC_HOST_DEVICE Sum* buffer(int i) const {
    return buffers_ + i * (b_.table.fields * cells_ + Blocking::padding);
  }
  SPTC_HOST_DEVICE Sum* source() const { return buffer(b_.buffers() - 1); }
  SPTC_HOST_DEVICE Sum* diagonal() const { return buffer(b_.buffers() - 2); }
  SPTC_HOST_DEVICE Sum* gain() const { return buffer(b_.buffers() - 3); }
  SPTC_HOST_DEVICE int flat(const Point& p) const {
    return p[0] + size_[0] * (p[1] + size_[1] * p[2]);
  }
  static SPTC_HOST_DEVICE Point plus(const Point& a, const Point& b) {
    return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
  }

  SPTC_HOST_DEVICE void make_tables() const {
    for (int t = Team::rank(); t < b_.terms; t += Team::size) {
      const Term& term = b_.table.terms[t];
      taps_[t] = {static_cast<Sum>(term.weight), term.from * cells_ + flat(term.offset),
                  term.number};
    }
    int* indices = indices_;
    SPTC_UNROLL
    for (int a = 0; a < 3; indices += size_[a++]) {
      const Axis& axis = sweep_.axis[a];
      SPTC_NO_UNROLL
      for (int cell = Team::rank(); cell < size_[a]; cell += Team::size) {
        const BoundaryImage mapped = boundary_image(axis, cell + corner_[a]);
        indices[cell] = mapped.constant ? 0 : mapped.index;
      }
    }
  }

  /// Where a cell's data is. Constant ghosts take any point's.
  SPTC_HOST_DEVICE std::int64_t offset_in(const Grid& grid, const Point& p) const {
    return grid.offset(indices_[p[0]], indices_[size_[0] + p[1]],
                       indices_[size_[0] + size_[1] + p[2]]);
  }

  SPTC_HOST_DEVICE void load() const {
    SPTC_NO_UNROLL
    for (int g = 0; g < (b_.source.origin == nullptr || b_.factors.present ? 1 : 2); ++g) {
      const Grid& grid = g == 0 ? sweep_.x : b_.source;
      for (int f = 0; f < b_.table.fields; ++f) {
        const T* values = grid.at<T>(0, 0, 0, f);
        Team::fill((g == 0 ? buffer(0) : source()) + f * cells_, size_,
                   [&](const Point& p) { return values[offset_in(grid, p)]; });
      }
    }
    if (b_.factors.present) load_factors();
    if (!variable()) return;
    Team::for_cells(size_,
                    [&](const Point& p) { places_[flat(p)] = offset_in(sweep_.coefficients, p); });
  }

  SPTC_HOST_DEVICE void load_factors() const {
    const StepFactors& factors = b_.factors;
    SPTC_NO_UNROLL
    for (int f = 0; f < b_.table.fields; ++f) {
      Team::for_cells(size_, [&](const Point& p) {
        const auto value_or = [&](const Grid& grid, double number) -> Sum {
          if (grid.origin == nullptr) return static_cast<Sum>(number);
          return grid.at<T>(0, 0, 0, f)[offset_in(grid, p)];
        };
        const Sum sponge = value_or(factors.sponge, 1);
        const int at = f * cells_ + flat(p);
        gain()[at] = sponge * static_cast<Sum>(factors.a) * value_or(factors.gain, 1);
        diagonal()[at] = sponge * static_cast<Sum>(factors.b) * value_or(factors.diagonal, 1);
        source()[at] = sponge * value_or(b_.source, factors.constant);
      });
    }
  }

  /// Adds the point sources of a step to its results, and then records those.
  SPTC_HOST_DEVICE void visit_sites(Sum* u, int step) const {
    const auto value_at = [&](const Site& site) -> Sum& {
      const Point& at = site.at;
      return u[site.field * cells_ +
               flat({at[0] - corner_[0], at[1] - corner_[1], at[2] - corner_[2]})];
    };
    const Sites sources{b_.sites + patch_.sources, patch_.receivers - patch_.sources};
    Team::sync();
    for (int s = Team::rank(); s < sources.count; s += Team::size) {
      if (sources.leads(s)) value_at(sources.items[s]) += sources.strength<T>(s, b_.series, step);
    }
    Team::sync();
    for (int r = patch_.receivers + Team::rank(); r < patch_.end; r += Team::size)
      *b_.traces.at<T>(step, b_.sites[r].number, 0) = value_at(b_.sites[r]);
  }

  /// Lists the cells within one radius beyond each side that is not open, and counts them.
  SPTC_HOST_DEVICE int list_ghosts() const {
    Point low{};
    Point high = size_;
    int count = 0;
    SPTC_UNROLL
    for (int a = 0; a < 3; ++a) {
      const Axis& axis = sweep_.axis[a];
      SPTC_NO_UNROLL
      for (int side = 0; side < 2; ++side) {
        const int edge = (side == 0 ? 0 : axis.extent) - corner_[a];
        Point first = low;
        Point size{high[0] - low[0], high[1] - low[1], high[2] - low[2]};
        first[a] = larger(side == 0 ? edge - b_.radius[a] : edge, 0);
        size[a] = smaller(side == 0 ? edge : edge + b_.radius[a], size_[a]) - first[a];
        if (size[a] <= 0 || is_open(axis.side[side])) continue;
        Team::for_cells(size, [&](const Point& p) {
          ghosts_[count + p[0] + size[0] * (p[1] + size[1] * p[2])] = ghost_at(plus(p, first));
        });
        count += size[0] * size[1] * size[2];
        if (side == 0) low[a] = edge;
        if (side == 1) high[a] = edge;
      }
    }
    return count;
  }

  SPTC_HOST_DEVICE Ghost ghost_at(const Point& cell) const {
    Point image = cell;
    double sum = 0;
    int constants = 0;
    SPTC_UNROLL
    for (int a = 0; a < 3; ++a) {
      if (sweep_.axis[a].side[0].rule == Boundary::periodic) continue;
      const BoundaryImage mapped = boundary_image(sweep_.axis[a], cell[a] + corner_[a]);
      image[a] = mapped.index - corner_[a];
      sum += mapped.value;
      constants += mapped.constant ? 1 : 0;
    }
    return {mean_of(sum, constants), flat(cell), constants > 0 ? -1 : flat(image)};
  }

  SPTC_HOST_DEVICE void set_ghosts(Sum* u, int count, double boundary_scale) const {
    SPTC_NO_UNROLL
    for (int f = 0; f < b_.table.fields; ++f, u += cells_) {
      SPTC_NO_UNROLL
      for (int g = Team::rank(); g < count; g += Team::size) {
        const Ghost ghost = ghosts_[g];
        u[ghost.cell] =
            ghost.image < 0 ? static_cast<Sum>(boundary_scale * ghost.constant) : u[ghost.image];
      }
    }
    Team::sync();
  }

  /// Leaves out the `margin` cells at each end.
  SPTC_HOST_DEVICE void step(const Sum* from, Sum* to, int margin, const HornerStep& horner) const {
    const int begin = margin + Team::rank() / lanes * lanes * batch + Team::rank() % lanes;
    const int end = cells_ - margin;
    for (int f = 0; f < b_.table.fields; ++f) {
      const Tap* first = taps_ + b_.table.starts[f];
      const Tap* last = taps_ + b_.table.starts[f + 1];
      for (int cell = begin; cell < end; cell += batch * Team::size) {
        Sums sums =
            variable() ? sum_variable(from, cell, first, last) : sum(from + cell, first, last);
        const int at = f * cells_ + cell;
        if (b_.factors.present) apply_factors(sums, from, at);
        if (horner.gain != 1) {
          for (Sum& each : sums.items) each *= static_cast<Sum>(horner.gain);
        }
        if (horner.input != 0) add(sums, static_cast<Sum>(horner.input), buffer(0) + at);
        if (b_.has_source()) add(sums, static_cast<Sum>(horner.source), source() + at);
        SPTC_UNROLL
        for (int i = 0; i < batch; ++i) {
          if (i * lanes < end - cell) to[at + i * lanes] = sums[i];
        }
      }
    }
  }

  SPTC_HOST_DEVICE void apply_factors(Sums& sums, const Sum* u, int first) const {
    const Sum* gains = gain() + first;
    const Sum* diagonals = diagonal() + first;
    SPTC_UNROLL
    for (int i = 0; i < batch; ++i)
      sums[i] = gains[i * lanes] * sums[i] + diagonals[i * lanes] * u[first + i * lanes];
  }

  /// The last batch reads past the last cell, into the padding.
  static SPTC_HOST_DEVICE void add(Sums& sums, Sum weight, const Sum* values) {
    SPTC_UNROLL
    for (int i = 0; i < batch; ++i) sums[i] += weight * values[i * lanes];
  }

  static SPTC_HOST_DEVICE Sums sum(const Sum* centre, const Tap* first, const Tap* last) {
    Sums sums{};
    SPTC_NO_UNROLL
    for (const Tap* tap = first; tap != last; ++tap) add(sums, tap->weight, centre + tap->distance);
    return sums;
  }

  SPTC_HOST_DEVICE Sums sum_variable(const Sum* from, int cell, const Tap* first,
                                     const Tap* last) const {
    Sums sums{};
    SPTC_NO_UNROLL
    for (const Tap* tap = first; tap != last; ++tap) {
      const T* factors = sweep_.coefficients.at<T>(0, 0, 0, tap->number);
      SPTC_UNROLL
      for (int i = 0; i < batch; ++i) {
        const int at = cell + i * lanes;
        sums[i] +=
            tap->weight * factors[places_[smaller(at, cells_ - 1)]] * from[at + tap->distance];
      }
    }
    return sums;
  }

  const Blocking& b_;
  const Sweep& sweep_;
  Patch patch_{};
  Point corner_;  ///< of the tile with its halo
  Point size_;    ///< likewise
  Point results_;
  int cells_;
  Tap* taps_;
  Ghost* ghosts_;
  std::int64_t* places_;  ///< of each cell's coefficients
  Sum* buffers_;
  int* indices_;  ///< for each axis in turn, the grid's index for each of the tile's
};

}  // namespace sptc::detail::stencil
