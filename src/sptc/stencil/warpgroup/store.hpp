// Completes and stores the results of one warp of a warpgroup.
#pragma once

#include <sptc/stencil/march/store.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// `Rows` rows of results, which are `Step` apart on `Axis`. In each 64 of a row's points a thread
/// has a pair of adjacent ones, and each two pairs are a group of 8 columns of the product.
template <class T, int Pairs, int Rows = 1, int Axis = 2, int Step = 1>
class ResultRows {
 public:
  static constexpr int count = 2 * Pairs * Rows;
  using Sums = Array<float, count>;
  using Stored = Array<Array<std::uint32_t, sizeof(T) / 2>, Pairs * Rows>;

  SPTC_WARP ResultRows(const stencil::Sweep& sweep, const stencil::Point& first)
      : sweep_(sweep),
        first_(first),
        columns_(sweep.axis[0].extent - first[0]),
        rows_(first[1] < sweep.axis[1].extent && first[2] < sweep.axis[2].extent && columns_ > 0
                  ? divide_up(sweep.axis[Axis].extent - first[Axis], Step)
                  : 0) {}

  /// Starts to bring into L2 what `complete` will read.
  SPTC_WARP void prefetch() const {
    constexpr int line = 128 / sizeof(T);
    constexpr int lines = width / line;
    sweep_.for_pointwise_grids([&](const stencil::Grid& grid) {
      SPTC_UNROLL
      for (int first = 0; first < Rows * lines; first += mma::warp_size) {
        const int row = (first + warp::lane()) / lines;
        const int x = (first + warp::lane()) % lines * line;
        if (row < smaller(rows_, Rows) && x < columns_)
          warp::prefetch(start_of(grid) + row * between_rows(grid) + x);
      }
    });
  }

  /// What it gives for points outside the box means nothing.
  SPTC_WARP Stored read(const stencil::Grid& grid) const {
    const T* from = start_of(grid) + first_column();
    if (is_whole(grid)) {
      Stored stored;
      SPTC_UNROLL
      for (int e = 0; e < Pairs * Rows; ++e)
        stored[e] = warp::read<std::decay_t<decltype(stored[0])>>(
            from + e / Pairs * between_rows(grid) + e % Pairs * 64);
      return stored;
    }
    if (rows_ == 0) return {};
    Array<T, count> values{};
    SPTC_UNROLL
    for (int e = 0; e < count; ++e) {
      const int row = e / 2 / Pairs;
      const int x = e / 2 % Pairs * 64 + e % 2;
      const int last = columns_ - 1 - first_column();
      if constexpr (sizeof(T) == 2) {
        // Under conditions, each few halves would be packed before the next are asked for.
        values[e] =
            from[(Rows == 1 ? 0 : smaller(row, rows_ - 1)) * between_rows(grid) + smaller(x, last)];
      } else if (row < rows_ && x <= last) {
        values[e] = from[row * between_rows(grid) + x];
      }
    }
    return bit_cast<Stored>(values);
  }

  static SPTC_WARP Sums widen(const Stored& stored) {
    const auto values = bit_cast<Array<T, count>>(stored);
    Sums sums;
    SPTC_UNROLL
    for (int e = 0; e < count; ++e) sums[place(e / 2, e % 2)] = values[e];
    return sums;
  }

  /// Turns alpha S x into y. If it is `Eager`, it spends registers on reading four grids at once.
  template <bool Eager = false>
  SPTC_WARP void complete(Sums& sums) const {
    const auto read_early = [&](const stencil::Grid& grid) {
      return Eager && grid.origin != nullptr ? read(grid) : Stored{};
    };
    const Stored gain = read_early(sweep_.gain);
    const Stored sponge = read_early(sweep_.sponge);
    const Stored first = sweep_.addends > 0 ? read_early(sweep_.addend[0].grid) : Stored{};
    const Stored second = sweep_.addends > 1 ? read_early(sweep_.addend[1].grid) : Stored{};
    sweep_.complete(sums, [&](const stencil::Grid& grid) {
      if (Eager && &grid == &sweep_.gain) return widen(gain);
      if (Eager && &grid == &sweep_.sponge) return widen(sponge);
      if (Eager && &grid == &sweep_.addend[0].grid) return widen(first);
      return widen(Eager && &grid == &sweep_.addend[1].grid ? Stored(second) : read(grid));
    });
  }

  SPTC_WARP bool is_whole(const stencil::Grid& grid) const {
    return Rows <= rows_ && columns_ >= width && (Rows == 1 || between_rows(grid) % 2 == 0) &&
           !is_odd(start_of(grid));
  }

  SPTC_WARP T* first_result() const { return start_of(sweep_.y) + first_column(); }

  /// `to` is the thread's first result, in these rows or in others that are whole.
  SPTC_WARP void write_whole(T* to, const Sums& sums) const {
    SPTC_UNROLL
    for (int row = 0; row < Rows; ++row, to += between_rows(sweep_.y)) {
      SPTC_UNROLL
      for (int p = 0; p < Pairs; ++p) write_run(to + 64 * p, pair(sums, row * Pairs + p));
    }
  }

  SPTC_WARP void write(const Sums& sums) const {
    if (is_whole(sweep_.y)) return write_whole(first_result(), sums);
    T* start = start_of(sweep_.y);
    SPTC_UNROLL
    for (int row = 0; row < Rows; ++row, start += between_rows(sweep_.y)) {
      if (row >= rows_) return;
      Array<Pair, Pairs> pairs;
      SPTC_UNROLL
      for (int p = 0; p < Pairs; ++p) pairs[p] = pair(sums, row * Pairs + p);
      write_ragged(start, pairs);
    }
  }

 private:
  static constexpr int width = 64 * Pairs;
  using Pair = Array<float, 2>;

  static SPTC_WARP int place(int pair, int i) { return pair / 2 * 4 + 2 * i + pair % 2; }
  static SPTC_WARP Pair pair(const Sums& sums, int p) {
    return {sums[place(p, 0)], sums[place(p, 1)]};
  }
  static SPTC_WARP int first_column() { return warp::lane() % 4 * 16 + warp::lane() / 4 * 2; }
  static SPTC_WARP bool is_odd(const T* address) {
    return reinterpret_cast<std::uintptr_t>(address) % (2 * sizeof(T)) != 0;
  }
  static SPTC_WARP std::int64_t between_rows(const stencil::Grid& grid) {
    return Step * grid.stride[Axis];
  }
  SPTC_WARP T* start_of(const stencil::Grid& grid) const {
    return static_cast<T*>(grid.origin) + first_[0] + first_[1] * grid.stride[1] +
           first_[2] * grid.stride[2];
  }

  /// In a row that starts at an odd address, each pair takes the first result of the next. At most
  /// one result at each end is then written singly.
  SPTC_WARP void write_ragged(T* start, Array<Pair, Pairs>& pairs) const {
    const int lane = warp::lane();
    int x = first_column();
    if (is_odd(start)) {
      if (lane == 0) *start = pairs[0][0];
      const int next = lane < 28 ? lane + 4 : (lane + 1) % 4;
      SPTC_UNROLL
      for (int p = 0; p < Pairs; ++p) {
        const float passed = warp::select(lane == 0, pairs[(p + 1) % Pairs][0], pairs[p][0]);
        pairs[p] = {pairs[p][1], warp::shuffle(passed, next)};
      }
      ++x;
    }
    const int room = smaller(columns_, int{width}) - x;
    float last = 0;
    SPTC_UNROLL
    for (int p = 0; p < Pairs; ++p) {
      if (64 * p + 1 < room) write_run(start + x + 64 * p, pairs[p]);
      last = warp::select(64 * p < room, pairs[p][0], last);
    }
    if (room > 0 && room % 64 == 1) start[x + room - 1] = last;
  }

  const stencil::Sweep& sweep_;
  stencil::Point first_;
  int columns_;  ///< from the first result to the end of the box
  int rows_;     ///< likewise
};

}  // namespace sptc::detail::SPTC_BACKEND
