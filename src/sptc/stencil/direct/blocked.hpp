// Several steps in one pass over memory, by blocking in time. It serves the host and the GPU alike.
//
// A team copies a tile, with a halo for all the steps, into scratch memory. There it treats the
// tile as one long row, so that a term is a fixed distance. Cells near the tile's edges get
// nonsense, which spreads inwards by one radius a step and so never reaches the results.
#pragma once

#include <sptc/stencil/direct/blocking.hpp>

namespace sptc::detail::stencil {

/// A `Team` has a `size`, a `rank()`, a `sync()`, and a `for_cells(size, body)` that shares out the
/// points of a box. Each member works on `batch` cells at once.
template <class T, class Team>
class BlockedTile {
 public:
  using Sum = Real<T>;

  SPTC_HOST_DEVICE BlockedTile(const Blocking& blocking, std::int64_t number, void* scratch)
      : b_(blocking), sweep_(blocking.sweep) {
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
    places_ = reinterpret_cast<std::int64_t*>(taps_ + b_.terms);
    buffers_ = reinterpret_cast<Sum*>(places_ + (variable() ? cells_ : 0));
  }

  SPTC_HOST_DEVICE void run() const {
    load();
    // x has a buffer of its own only if later steps need it.
    Sum* from = buffer(0);
    Sum* to = buffer(1);
    Sum* spare = b_.keeps_input ? buffer(2) : from;
    for (int s = 0; s < b_.degree; ++s) {
      Team::sync();
      set_ghosts(from, b_.steps[s].boundary);
      step(from, to, s);
      from = to;
      to = spare;
      spare = from;
    }
    Team::sync();
    Team::for_cells(results_, [&](const Point& p) {
      const Point at =
          plus(p, {sweep_.axis[0].radius, sweep_.axis[1].radius, sweep_.axis[2].radius});
      const Point point = plus(at, corner_);
      for (int f = 0; f < b_.table.fields; ++f) {
        sweep_.finish<T>(from[f * cells_ + flat(at)], point[0], point[1], point[2], f);
      }
    });
  }

 private:
  static constexpr int batch = Team::batch;
  static_assert(batch * Team::size <= Blocking::padding);

  struct alignas(Blocking::tap_bytes) Tap {
    Sum weight;
    int distance;
    int number;
  };

  SPTC_HOST_DEVICE bool variable() const { return sweep_.coefficients.origin != nullptr; }
  SPTC_HOST_DEVICE Sum* buffer(int i) const {
    return buffers_ + i * (b_.table.fields * cells_ + Blocking::padding);
  }
  SPTC_HOST_DEVICE Sum* source() const { return buffer(b_.keeps_input ? 3 : 2); }
  SPTC_HOST_DEVICE int flat(const Point& p) const {
    return p[0] + size_[0] * (p[1] + size_[1] * p[2]);
  }
  static SPTC_HOST_DEVICE Point plus(const Point& a, const Point& b) {
    return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
  }

  /// Where a cell's data is. Ghosts take any point's for now.
  SPTC_HOST_DEVICE int index_of(int a, int cell) const {
    const Axis& axis = sweep_.axis[a];
    const int i = cell + corner_[a];
    if (axis.contains(i)) return i;
    return is_open(axis.side[i < 0 ? 0 : 1]) ? land(axis, i).index : 0;
  }

  SPTC_HOST_DEVICE void load(Sum* to, const Grid& from) const {
    for (int f = 0; f < b_.table.fields; ++f) {
      Team::for_cells(size_, [&](const Point& p) {
        to[f * cells_ + flat(p)] =
            *from.at<T>(index_of(0, p[0]), index_of(1, p[1]), index_of(2, p[2]), f);
      });
    }
  }

  SPTC_HOST_DEVICE void load() const {
    for (int t = Team::rank(); t < b_.terms; t += Team::size) {
      const Term& term = b_.table.terms[t];
      taps_[t] = {static_cast<Sum>(term.weight), term.from * cells_ + flat(term.offset),
                  term.number};
    }
    load(buffer(0), sweep_.x);
    if (b_.source.origin != nullptr) load(source(), b_.source);
    if (!variable()) return;
    Team::for_cells(size_, [&](const Point& p) {
      places_[flat(p)] =
          sweep_.coefficients.offset(index_of(0, p[0]), index_of(1, p[1]), index_of(2, p[2]));
    });
  }

  /// Sets the cells within one radius beyond each side that is not open.
  SPTC_HOST_DEVICE void set_ghosts(Sum* u, double boundary_scale) const {
    Point low{};
    Point high = size_;
    SPTC_UNROLL
    for (int a = 0; a < 3; ++a) {
      const Axis& axis = sweep_.axis[a];
      SPTC_NO_UNROLL
      for (int side = 0; side < 2; ++side) {
        if (is_open(axis.side[side])) continue;
        const int edge = (side == 0 ? 0 : axis.extent) - corner_[a];
        Point first = low;
        Point size{high[0] - low[0], high[1] - low[1], high[2] - low[2]};
        first[a] = larger(side == 0 ? edge - b_.radius[a] : edge, 0);
        size[a] = smaller(side == 0 ? edge : edge + b_.radius[a], size_[a]) - first[a];
        if (size[a] <= 0) continue;
        Team::for_cells(size,
                        [&](const Point& p) { set_ghost(u, plus(p, first), boundary_scale); });
        (side == 0 ? low : high)[a] = edge;
      }
    }
    if (flat(low) != 0 || flat(high) != flat(size_)) Team::sync();
  }

  SPTC_HOST_DEVICE void set_ghost(Sum* u, const Point& cell, double boundary_scale) const {
    Point image = cell;
    double sum = 0;
    int constants = 0;
    SPTC_UNROLL
    for (int a = 0; a < 3; ++a) {
      if (sweep_.axis[a].side[0].rule == Boundary::periodic) continue;
      const Landing landing = land(sweep_.axis[a], cell[a] + corner_[a]);
      image[a] = landing.index - corner_[a];
      sum += landing.value;
      constants += landing.constant ? 1 : 0;
    }
    const auto constant = static_cast<Sum>(boundary_scale * mean_of(sum, constants));
    for (int f = 0; f < b_.table.fields; ++f) {
      u[f * cells_ + flat(cell)] = constants > 0 ? constant : u[f * cells_ + flat(image)];
    }
  }

  SPTC_HOST_DEVICE void step(const Sum* from, Sum* to, int s) const {
    const HornerStep horner = b_.steps[s];
    const int margin = (s + 1) * flat(b_.radius);
    const int end = cells_ - margin;
    for (int f = 0; f < b_.table.fields; ++f) {
      const Tap* first = taps_ + b_.table.starts[f];
      const Tap* last = taps_ + b_.table.starts[f + 1];
      for (int cell = margin + Team::rank(); cell < end; cell += batch * Team::size) {
        Array<Sum, batch> sums{};
        for (const Tap* tap = first; tap != last; ++tap) {
          if (variable()) {
            add_variable(sums, from, cell, *tap);
          } else {
            add(sums, tap->weight, from + cell + tap->distance);
          }
        }
        const int at = f * cells_ + cell;
        for (Sum& sum : sums.items) sum *= static_cast<Sum>(horner.gain);
        if (horner.input != 0) add(sums, static_cast<Sum>(horner.input), buffer(0) + at);
        if (b_.source.origin != nullptr) add(sums, static_cast<Sum>(horner.source), source() + at);
        const int count = divide_up(end - cell, int{Team::size});
        SPTC_UNROLL
        for (int i = 0; i < batch; ++i) {
          if (i == count) break;
          to[at + i * Team::size] = sums[i];
        }
      }
    }
  }

  /// The last batch reads past the last cell, into the padding.
  static SPTC_HOST_DEVICE void add(Array<Sum, batch>& sums, Sum weight, const Sum* values) {
    SPTC_UNROLL
    for (int i = 0; i < batch; ++i) sums[i] += weight * values[i * Team::size];
  }

  SPTC_HOST_DEVICE void add_variable(Array<Sum, batch>& sums, const Sum* from, int cell,
                                     const Tap& tap) const {
    const T* coefficients = sweep_.coefficients.at<T>(0, 0, 0, tap.number);
    SPTC_UNROLL
    for (int i = 0; i < batch; ++i) {
      const int at = cell + i * Team::size;
      sums[i] +=
          tap.weight * coefficients[places_[smaller(at, cells_ - 1)]] * from[at + tap.distance];
    }
  }

  const Blocking& b_;
  const Sweep& sweep_;
  Point corner_;  ///< of the tile with its halo
  Point size_;    ///< likewise
  Point results_;
  int cells_;
  Tap* taps_;
  std::int64_t* places_;  ///< of each cell's coefficients
  Sum* buffers_;
};

}  // namespace sptc::detail::stencil
