#include <sptc/stencil/direct/host.hpp>

#include <algorithm>
#include <cstddef>

#include <sptc/stencil/direct/blocked.hpp>

namespace sptc::detail::stencil {
namespace {

constexpr int stretch = 512;
constexpr int most_waiting = 7;

/// How far beyond a side the points that terms reach are in memory, at their own places.
int ghosts(const Axis& axis, int side) {
  return axis.side[side].rule == Boundary::filled ? axis.radius : 0;
}

bool is_in_place(const Axis& axis, int i) {
  return i >= -ghosts(axis, 0) && i - axis.extent < ghosts(axis, 1);
}

/// One field's results for a stretch of a row, which stay in L1 while the terms are added to them.
/// `Unit` says that all grids are contiguous along the row, so that the loops become vector code.
template <class T, bool Unit>
class Stretch {
 public:
  Stretch(const Sweep& sweep, const Point& first)
      : sweep_(sweep),
        first_(first),
        count_(std::min(stretch, sweep.axis[0].extent - first[0])),
        begin_(std::clamp(reach_beyond(0) - first[0], 0, count_)),
        end_(std::clamp(sweep.axis[0].extent - reach_beyond(1) - first[0], begin_, count_)),
        rows_in_place_(is_in_place(1) && is_in_place(2)) {
    std::fill_n(sums_.begin(), count_, Sum{0});
  }

  void add(const Term& term) {
    if (!rows_in_place_ || sweep_.coefficients.origin != nullptr) return add_anywhere(term);
    const Point& offset = term.offset;
    const T* values = at(sweep_.x, term.from) + sweep_.x.offset(offset[0], offset[1], offset[2]);
    const auto weight = static_cast<Sum>(term.weight);
    for_ends([&](int i) {
      const int x = first_[0] + i + offset[0];
      sums_[i] +=
          weight * (stencil::is_in_place(sweep_.axis[0], x)
                        ? static_cast<Sum>(values[i * step(sweep_.x)])
                        : row_of(term).along(sweep_, 0, x).template value<T>(sweep_, term.from));
    });
    queue(values, weight);
  }

  void store(int field) {
    add_the_rest();
    if (sweep_.has_factors()) return store_with_factors(field);
    auto scale = static_cast<Sum>(sweep_.alpha);
    for (int a = 0; a < sweep_.addends; ++a, scale = 1) {
      const Grid& grid = sweep_.addend[a].grid;
      const auto factor = static_cast<Sum>(sweep_.addend[a].scale);
      const T* values = at(grid, field);
      for (int i = 0; i < count_; ++i)
        sums_[i] = scale * sums_[i] + factor * values[i * step(grid)];
    }
    T* y = at(sweep_.y, field);
    for (int i = 0; i < count_; ++i) y[i * step(sweep_.y)] = scale * sums_[i];
  }

 private:
  using Sum = Real<T>;

  static std::int64_t step(const Grid& grid) { return Unit ? 1 : grid.stride[0]; }
  T* at(const Grid& grid, int last) const {
    return grid.at<T>(first_[0], first_[1], first_[2], last);
  }

  int reach_beyond(int side) const { return sweep_.axis[0].radius - ghosts(sweep_.axis[0], side); }
  /// Whether all that the terms reach along this axis is.
  bool is_in_place(int a) const {
    const Axis& axis = sweep_.axis[a];
    return stencil::is_in_place(axis, first_[a] - axis.radius) &&
           stencil::is_in_place(axis, first_[a] + axis.radius);
  }
  Lookup row_of(const Term& term) const {
    return Lookup()
        .along(sweep_, 2, first_[2] + term.offset[2])
        .along(sweep_, 1, first_[1] + term.offset[1]);
  }

  template <class Body>
  void for_ends(const Body& body) const {
    for (int i = 0; i < begin_; ++i) body(i);
    for (int i = end_; i < count_; ++i) body(i);
  }

  void add_anywhere(const Term& term) {
    const Lookup row = row_of(term);
    const int x = first_[0] + term.offset[0];
    const auto weight = static_cast<Sum>(term.weight);
    const T* factors =
        sweep_.coefficients.origin == nullptr ? nullptr : at(sweep_.coefficients, term.number);
    const auto add_one = [&](int i, Sum value) {
      sums_[i] +=
          (factors == nullptr ? weight : weight * factors[i * step(sweep_.coefficients)]) * value;
    };
    for_ends([&](int i) {
      add_one(i, row.along(sweep_, 0, x + i).template value<T>(sweep_, term.from));
    });
    if (!row.stored(sweep_)) {
      for (int i = begin_; i < end_; ++i) add_one(i, static_cast<Sum>(row.constant()));
      return;
    }
    const T* values = sweep_.x.at<T>(x, 0, 0, term.from) + row.offset();
    if (factors == nullptr) return queue(values, weight);
    for (int i = begin_; i < end_; ++i) add_one(i, values[i * step(sweep_.x)]);
  }

  void queue(const T* values, Sum weight) {
    waiting_[waiting_count_++] = {values, weight};
    if (waiting_count_ == most_waiting) add_waiting<most_waiting>();
  }

  template <int Count = most_waiting - 1>
  void add_the_rest() {
    if (waiting_count_ == Count) return add_waiting<Count>();
    if constexpr (Count > 1) add_the_rest<Count - 1>();
  }

  void store_with_factors(int field) const {
    constexpr int batch = 32;
    int first = 0;
    for (; first + batch <= count_; first += batch) store_batch<batch>(field, first);
    for (; first + 4 <= count_; first += 4) store_batch<4>(field, first);
    for (; first < count_; ++first) store_batch<1>(field, first);
  }

  template <int Count>
  void store_batch(int field, int first) const {
    Array<Sum, Count> results;
    for (int i = 0; i < Count; ++i) results[i] = static_cast<Sum>(sweep_.alpha) * sums_[first + i];
    sweep_.complete(results, [&](const Grid& grid) {
      const T* from = at(grid, field);
      Array<Sum, Count> values;
      for (int i = 0; i < Count; ++i) values[i] = from[(first + i) * step(grid)];
      return values;
    });
    T* y = at(sweep_.y, field);
    for (int i = 0; i < Count; ++i) y[(first + i) * step(sweep_.y)] = results[i];
  }

  /// Several terms at once spare loads and stores of the sums.
  template <int Count>
  void add_waiting() {
    const auto terms = waiting_;
    Sum* __restrict__ sums = sums_.data();
    for (int i = begin_; i < end_; ++i) {
      Sum sum = sums[i];
      for (int t = 0; t < Count; ++t) sum += terms[t].second * terms[t].first[i * step(sweep_.x)];
      sums[i] = sum;
    }
    waiting_count_ = 0;
  }

  const Sweep& sweep_;
  Point first_;
  int count_;
  int begin_;  ///< of the points for which no term leaves the row and its ghosts
  int end_;
  bool rows_in_place_;
  std::array<Sum, stretch> sums_;
  std::array<std::pair<const T*, Sum>, most_waiting> waiting_{};
  int waiting_count_ = 0;
};

template <class T, bool Unit>
void run_stretches(const Executor& executor, const Sweep& sweep, const TermTable& table) {
  // A task takes a few rows through many planes, so that it finds their neighbours in its cache.
  constexpr int task_rows = 16;
  constexpr int task_planes = 64;
  const Point task{stretch * (sweep.dimensions == 3 ? 1 : 16), task_rows, task_planes};
  Point tasks{};
  for (int a = 0; a < 3; ++a) tasks[a] = divide_up(sweep.axis[a].extent, task[a]);
  executor.for_each(std::int64_t{tasks[0]} * tasks[1] * tasks[2], [&](std::int64_t number) {
    Point begin{};
    Point end{};
    for (int a = 0; a < 3; number /= tasks[a++]) {
      begin[a] = static_cast<int>(number % tasks[a]) * task[a];
      end[a] = std::min(begin[a] + task[a], sweep.axis[a].extent);
    }
    for (int z = begin[2]; z < end[2]; ++z) {
      for (int y = begin[1]; y < end[1]; ++y) {
        for (int x = begin[0]; x < end[0]; x += stretch) {
          for (int f = 0; f < table.fields; ++f) {
            Stretch<T, Unit> sums(sweep, {x, y, z});
            for (int t = table.starts[f]; t < table.starts[f + 1]; ++t) sums.add(table.terms[t]);
            sums.store(f);
          }
        }
      }
    }
  });
}

struct OneThread {
  static constexpr int size = 1;
  static constexpr int lanes = 1;
  static constexpr int batch = 256;

  static int rank() { return 0; }
  static void sync() {}

  template <class Body>
  static void for_cells(const Point& box, const Body& body) {
    for (int z = 0; z < box[2]; ++z) {
      for (int y = 0; y < box[1]; ++y) {
        for (int x = 0; x < box[0]; ++x) body({x, y, z});
      }
    }
  }

  template <class To, class ValueAt>
  static void fill(To* to, const Point& box, const ValueAt& value_at) {
    for_cells(box, [&](const Point& p) { *to++ = value_at(p); });
  }
};

}  // namespace

void run_rows(const Executor& executor, const Sweep& sweep, const TermTable& table) {
  bool unit = sweep.x.stride[0] == 1 && sweep.y.stride[0] == 1 &&
              (sweep.coefficients.origin == nullptr || sweep.coefficients.stride[0] == 1);
  sweep.for_pointwise_grids([&](const Grid& grid) { unit &= grid.stride[0] == 1; });
  with_storage(sweep.storage, [&](auto value) {
    if (unit) return run_stretches<decltype(value), true>(executor, sweep, table);
    run_stretches<decltype(value), false>(executor, sweep, table);
  });
}

void visit_points(const PointSweep& sweep) {
  with_storage(sweep.storage, [&](auto value) {
    for (int s = 0; s < sweep.sites.count; ++s) sweep.visit<decltype(value)>(s);
  });
}

void run_tiles(const Executor& executor, const Blocking& blocking) {
  executor.for_each(blocking.tiles, [&](std::int64_t number) {
    thread_local std::vector<std::max_align_t> scratch;
    const auto size = divide_up<std::size_t>(blocking.scratch_bytes, sizeof(std::max_align_t));
    if (scratch.size() < size) scratch.resize(size);
    with_storage(blocking.sweep.storage, [&](auto value) {
      BlockedTile<decltype(value), OneThread>(blocking, static_cast<std::uint32_t>(number),
                                              scratch.data())
          .run();
    });
  });
}

}  // namespace sptc::detail::stencil
