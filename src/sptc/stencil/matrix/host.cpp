// A tile's part of x is first copied, field by field and with a margin. Sides, ghosts and periodic
// ends are all dealt with there, so every chunk of points is the same vector code.
#include <sptc/stencil/matrix/host.hpp>

#include <algorithm>
#include <array>
#include <vector>

#include <sptc/core/wide_vectors.hpp>

namespace sptc::detail::stencil {
namespace {

using grid::Cuboid;

/// A processor's own prefetching falls behind on the values, since tiles make them jump.
constexpr int prefetch_distance = 256;

/// Calls `body(values, their box)` for each part of the array, and for each of its periodic images.
template <class T, class Body>
void for_parts(const GhostedArray& array, const Array<bool, 3>& wraps, int fields,
               const Body& body) {
  const grid::Shell& shell = array.shell;
  for (int s = 0; s < grid::Shell::slab_count && array.around != nullptr; ++s)
    body(static_cast<const T*>(array.around) + shell.starts[s] * fields, shell.slabs[s]);
  if (array.inside == nullptr) return;
  const Cuboid images = Cuboid{{}, {1, 1, 1}}.widened({wraps[0], wraps[1], wraps[2]});
  const Point& size = shell.inner.end;
  for_points(images, [&](const Point& i) {
    body(static_cast<const T*>(array.inside),
         shell.inner.moved({i[0] * size[0], i[1] * size[1], i[2] * size[2]}));
  });
}

/// An array's values on a box, one field after another.
template <class T>
class BoxCopy {
 public:
  /// Only the wanted points get values; those that the array lacks are zero.
  void copy(const GhostedArray& array, const Array<bool, 3>& wraps, int fields, const Cuboid& box,
            const Cuboid& wanted) {
    box_ = box;
    const std::size_t count = box.count() * fields;
    if (values_.size() < count) values_.resize(count);
    std::int64_t found = 0;
    for_parts<T>(array, wraps, fields, [&](const T* /*values*/, const Cuboid& part) {
      found += part.within(wanted).count();
    });
    if (found < wanted.count()) std::fill_n(values_.begin(), count, T{0});
    for_parts<T>(array, wraps, fields, [&](const T* values, const Cuboid& part) {
      copy_part(values, part, part.within(wanted), fields);
    });
  }

  const T* at(const Point& p) const { return values_.data() + box_.index(p); }
  std::int64_t distance(const Point& offset, int field) const {
    return box_.index(grid::shifted(box_.begin, offset)) + field * box_.count();
  }

 private:
  void copy_part(const T* values, const Cuboid& part, const Cuboid& common, int fields) {
    const int count = common.extent(0);
    const std::int64_t field_stride = box_.count();
    for (int z = common.begin[2]; z < common.end[2] && count > 0; ++z) {
      const Point first{common.begin[0], common.begin[1], z};
      const T* from = values + part.index(first) * fields;
      T* to = values_.data() + box_.index(first);
      for (int y = 0; y < common.extent(1); ++y) {
        copy_line(from, count, fields, field_stride, to);
        from += std::int64_t{part.extent(0)} * fields;
        to += box_.extent(0);
      }
    }
  }

  static void copy_line(const T* from, int count, int fields, std::int64_t field_stride, T* to) {
    constexpr int lanes = Lanes<T>::count;
    if (fields == 1 && count >= lanes) {
      for (int i = 0; i < count; i += lanes) {
        const int first = std::min(i, count - lanes);
        *Lanes<T>::at(to + first) = *Lanes<T>::at(from + first);
      }
      return;
    }
    // Two fields have the fewest terms to make up for this, so the compiler is to vectorise them.
    if (fields == 2) {
      for (std::int64_t i = 0; i < count; ++i) {
        to[i] = from[2 * i];
        to[field_stride + i] = from[2 * i + 1];
      }
      return;
    }
    for (int f = 0; f < fields; ++f) {
      for (std::int64_t i = 0; i < count; ++i) to[f * field_stride + i] = from[i * fields + f];
    }
  }

  Cuboid box_;
  std::vector<T> values_;
};

/// The sums of one field in a chunk.
template <class T>
struct Sums {
  static constexpr int registers = chunk_width / Lanes<T>::count;
  typename Lanes<T>::Register lanes[registers]{};

  /// Moves on to the values that follow.
  template <bool Streams>
  void add(const T*& values, const T* x, const std::int64_t* distances, int first, int end) {
    for (int t = first; t < end; ++t, values += chunk_width) {
      if (Streams) __builtin_prefetch(values + prefetch_distance);
      for (int r = 0; r < registers; ++r)
        lanes[r] += Lanes<T>::at(values)[r] * Lanes<T>::at(x + distances[t])[r];
    }
  }
  void multiply(const T*& factors) {
    for (int r = 0; r < registers; ++r) lanes[r] *= Lanes<T>::at(factors)[r];
    factors += chunk_width;
  }
  void finish(T alpha, T beta, const T* addend, T* results) {
    for (int r = 0; r < registers; ++r) {
      lanes[r] *= alpha;
      if (addend != nullptr) lanes[r] += beta * Lanes<T>::at(addend)[r];
      Lanes<T>::at(results)[r] = lanes[r];
    }
  }
};

/// What a thread keeps from one tile to the next.
template <class T>
class TileMaker {
 public:
  /// The tile is a part of that slab of the sweep's points.
  void make(const HostTable& table, const RowSweep& sweep, int slab, const Cuboid& tile) {
    const int fields = static_cast<int>(table.of_field.size());
    Cuboid chunks = tile;
    chunks.begin[0] -= (tile.begin[0] - table.box.begin[0]) % chunk_width;
    chunks.end[0] =
        chunks.begin[0] + divide_up(tile.end[0] - chunks.begin[0], chunk_width) * chunk_width;
    x_.copy(sweep.x, sweep.wraps, fields, chunks.widened(table.radius), tile.widened(table.radius));
    const bool is_in_order = !sweep.y_box.contains(tile.begin);
    // Otherwise it is on y's box, and is read where it is.
    copies_addend_ = sweep.beta != 0 && is_in_order;
    if (copies_addend_) addend_.copy(sweep.addend, {}, fields, chunks, tile);
    distances_.resize(table.terms.size());
    for (std::size_t t = 0; t < distances_.size(); ++t)
      distances_[t] = x_.distance(table.terms[t].offset, table.terms[t].from);
    const Cuboid y_box = is_in_order ? sweep.points.slabs[slab] : sweep.y_box;
    T* y = static_cast<T*>(sweep.y) + (is_in_order ? sweep.points.starts[slab] * fields : 0);
    if (fields == 1)
      return make_chunks(table, sweep, chunks, tile, y, y_box, std::integral_constant<int, 1>());
    if (fields == 2)
      return make_chunks(table, sweep, chunks, tile, y, y_box, std::integral_constant<int, 2>());
    make_chunks(table, sweep, chunks, tile, y, y_box, fields);
  }

 private:
  template <class Count>
  void make_chunks(const HostTable& table, const RowSweep& sweep, const Cuboid chunks,
                   const Cuboid tile, T* y, const Cuboid y_box, Count fields) const {
    const auto alpha = static_cast<T>(sweep.alpha);
    const auto beta = static_cast<T>(sweep.beta);
    const Point corner = table.box.begin;
    const int first_chunk = (chunks.begin[0] - corner[0]) / chunk_width;
    const std::int64_t* const kinds = table.block[0].data() + first_chunk;
    const std::int64_t* const distances = distances_.data();
    const FieldTerms* const of_field = table.of_field.data();
    const std::int64_t addend_stride = addend_.distance({}, 1);
    const T* const beside_y =
        beta != 0 && !copies_addend_ ? static_cast<const T*>(sweep.addend.inside) : nullptr;
    grid::for_points({chunks.begin, {chunks.begin[0] + 1, tile.end[1], tile.end[2]}}, [&](Point p) {
      const Point place = grid::shifted(p, corner, -1);
      const T* of_line = static_cast<const T*>(table.weights) + table.block[1][place[1]] +
                         table.block[2][place[2]];
      const std::int64_t line = place[1] + std::int64_t{place[2]} * table.box.extent(1);
      const T* values = static_cast<const T*>(table.values) +
                        (line * table.chunks_in_a_line() + first_chunk) * table.values_of_a_chunk;
      const T* x = x_.at(p);
      const T* addend = copies_addend_ ? addend_.at(p) : nullptr;
      const std::int64_t row = y_box.index(p);
      for (int k = 0; k < chunks.extent(0); k += chunk_width) {
        const T* weights = of_line + kinds[k / chunk_width];
        const int begin = std::max(tile.begin[0] - p[0] - k, 0);
        const int end = std::min(tile.end[0] - p[0] - k, chunk_width);
        for (int f = 0; f < fields; ++f) {
          const auto starts = of_field[f].starts;
          Sums<T> sums;
          sums.template add<false>(weights, x + k, distances, starts[0], starts[1]);
          if (starts[0] < starts[1]) sums.multiply(values);
          sums.template add<false>(weights, x + k, distances, starts[1], starts[2]);
          sums.template add<true>(values, x + k, distances, starts[2], starts[3]);
          const T* added = addend != nullptr ? addend + k + f * addend_stride : nullptr;
          if (fields == 1 && end - begin == chunk_width) {
            sums.finish(alpha, beta, beside_y != nullptr ? beside_y + row + k : added, y + row + k);
            continue;
          }
          std::array<T, chunk_width> results;
          sums.finish(alpha, beta, added, results.data());
          for (int i = 0; i < chunk_width; ++i) {
            if (i < begin || i >= end) continue;
            const std::int64_t at = (row + k + i) * fields + f;
            y[at] = beside_y != nullptr ? results[i] + beta * beside_y[at] : results[i];
          }
        }
      }
    });
  }

  BoxCopy<T> x_;
  BoxCopy<T> addend_;
  bool copies_addend_ = false;
  std::vector<std::int64_t> distances_;  ///< of the terms, within the patch of x
};

/// With its margins, a tile stays in L2, and the lines that one line reads stay in L1.
Point tile_size(const Cuboid& slab, int fields) {
  const int longest = slab.count() == slab.extent(0) ? 2048 : slab.extent(2) > 1 ? 320 : 512;
  const int tiles = divide_up(slab.extent(0), std::max(longest / fields, chunk_width));
  const int along = divide_up(divide_up(slab.extent(0), tiles), chunk_width) * chunk_width;
  const int lines = std::max(4096 / (along * fields), 1);
  return {along, std::max(lines, 8), std::max(lines / slab.extent(1), 8)};
}

template <class T>
void make_slab(const Executor& executor, const HostTable& table, const RowSweep& sweep, int slab) {
  const Cuboid& points = sweep.points.slabs[slab];
  const Point size = tile_size(points, static_cast<int>(table.of_field.size()));
  Cuboid tiles;
  for (int a = 0; a < 3; ++a) tiles.end[a] = divide_up(points.extent(a), size[a]);
  const auto make_tile = [&](std::int64_t number) {
    thread_local TileMaker<T> of_thread;
    TileMaker<T>& maker = of_thread;
    const Point place = tiles.point(number);
    const Cuboid tile = Cuboid{{}, size}
                            .moved(points.begin)
                            .moved({place[0] * size[0], place[1] * size[1], place[2] * size[2]});
    with_wide_vectors([&] { maker.make(table, sweep, slab, tile.within(points)); });
  };
  if (tiles.count() == 1) return make_tile(0);
  executor.for_each(tiles.count(), make_tile);
}

}  // namespace

void run_on_host(const Executor& executor, const HostTable& table, const RowSweep& sweep) {
  const auto make = table.storage == Storage::fp64 ? make_slab<double> : make_slab<float>;
  for (int slab = 0; slab < grid::Shell::slab_count; ++slab) {
    if (sweep.points.slabs[slab].count() > 0) make(executor, table, sweep, slab);
  }
}

}  // namespace sptc::detail::stencil
