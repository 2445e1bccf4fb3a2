#include <sptc/stencil/matrix/host.hpp>

#include <algorithm>
#include <array>

namespace sptc::detail::stencil {
namespace {

/// Points of a row of the grid, whose sums stay in L1 while the terms are added to them.
constexpr int longest_stretch = 512;

/// `Count` terms with a value for each point. Several at once spare loads and stores of the sums.
template <int Count, class T, class Stride>
void add_varying_terms(const RowTerm* terms, const T* values, const T* x, Stride fields, int points,
                       T* __restrict sums) {
  std::array<const T*, Count> factors;
  std::array<const T*, Count> operands;
  for (int t = 0; t < Count; ++t) {
    factors[t] = values + terms[t].values;
    operands[t] = x + terms[t].distance;
  }
  for (std::int64_t k = 0; k < points; ++k) {
    T sum = sums[k];
    for (int t = 0; t < Count; ++t) sum += factors[t][k] * operands[t][k * fields];
    sums[k] = sum;
  }
}

/// As `RowSweep::make`, for points from p on of which no term leaves x's inner box.
template <class T, class Stride>
void make_stretch(const RowSweep& sweep, std::int64_t i, Point p, int points, Stride fields) {
  const RowTable& table = sweep.table;
  const Array<std::int64_t, 2> place = table.places_of(p);
  const T* values = static_cast<const T*>(table.values);
  const T* x = static_cast<const T*>(sweep.x.inside) + sweep.x.shell.inner.index(p) * fields;
  const std::int64_t* blocks =
      table.block[0] != nullptr ? table.block[0] + (p[0] - table.box.begin[0]) : nullptr;
  T* y = static_cast<T*>(sweep.y) + (sweep.y_box.contains(p) ? sweep.y_box.index(p) : i) * fields;
  std::array<T, longest_stretch> sums;
  for (int field = 0; field < fields; ++field) {
    const int* starts = table.starts + 2 * static_cast<std::int64_t>(field);
    std::fill_n(sums.begin(), points, T{0});
    for (const RowTerm* term = table.terms + starts[0]; term < table.terms + starts[1]; ++term) {
      const T* of_blocks = values + place[0] + term->values;
      for (std::int64_t k = 0; k < points; ++k)
        sums[k] += of_blocks[blocks != nullptr ? blocks[k] - blocks[0] : 0] *
                   x[k * fields + term->distance];
    }
    int t = starts[1];
    for (; t + 4 <= starts[2]; t += 4)
      add_varying_terms<4>(table.terms + t, values + place[1], x, fields, points, sums.data());
    for (; t < starts[2]; ++t)
      add_varying_terms<1>(table.terms + t, values + place[1], x, fields, points, sums.data());
    const auto alpha = static_cast<T>(sweep.alpha);
    const auto beta = static_cast<T>(sweep.beta);
    for (int k = 0; k < points; ++k) {
      T sum = sums[k] * alpha;
      if (sweep.beta != 0) sum += beta * sweep.addend.at<T>({p[0] + k, p[1], p[2]}, field, fields);
      y[static_cast<std::int64_t>(k) * fields + field] = sum;
    }
  }
}

template <class T>
void make_all(const Executor& executor, const RowSweep& sweep) {
  constexpr std::int64_t task = 8192;
  const grid::Shell& points = sweep.points;
  const grid::Cuboid inside = sweep.x.shell.inner.widened(sweep.table.radius, -1);
  const int fields = sweep.table.fields;
  executor.for_each(divide_up(points.count(), task), [&](std::int64_t number) {
    const RowSweep own = sweep;
    const std::int64_t end = std::min((number + 1) * task, points.count());
    for (std::int64_t i = number * task; i < end;) {
      Point p = points.point(i);
      const auto row_end = static_cast<int>(
          std::min<std::int64_t>(points.slabs[points.slab_of(p)].end[0], p[0] + end - i));
      while (p[0] < row_end) {
        const bool is_inside = inside.contains(p);
        const int count =
            is_inside ? std::min({longest_stretch, row_end - p[0], inside.end[0] - p[0]}) : 1;
        if (!is_inside) {
          for (int field = 0; field < fields; ++field) own.make<T>(i, p, field);
        } else if (fields == 1) {
          make_stretch<T>(own, i, p, count, std::integral_constant<int, 1>());
        } else {
          make_stretch<T>(own, i, p, count, fields);
        }
        p[0] += count;
        i += count;
      }
    }
  });
}

}  // namespace

void run_on_host(const Executor& executor, const RowSweep& sweep) {
  (sweep.table.storage == Storage::fp64 ? make_all<double> : make_all<float>)(executor, sweep);
}

}  // namespace sptc::detail::stencil
