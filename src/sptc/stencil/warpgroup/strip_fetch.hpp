// Brings the rows of a strip into shared memory in a few instructions, while they lie in the box.
#pragma once

#include <sptc/stencil/warpgroup/fetch.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// Eight lanes see to one row of `Inputs` points, and then to those a multiple of 8 further on.
/// These all have the same skew, the same chunks to copy, and the same *fringe* of single points.
template <class T, int Inputs>
class StripFetch {
 public:
  static constexpr int lanes = 8;

  /// (x, z) is the first input of the first row.
  SPTC_WARP StripFetch(const stencil::Sweep& sweep, int x, int z)
      : sweep_(sweep), x_(x), chunks_(start_of(z) + x, x, sweep.axis[0].extent) {
    const int copied = chunks_.first + chunks_.begin * chunk;
    const stencil::Range in_bulk{copied, copied + (chunks_.end - chunks_.begin) * chunk};
    SPTC_UNROLL
    for (int i = 0; i < points; ++i) {
      if (point(i) < x || point(i) - x >= Inputs || in_bulk.contains(point(i))) continue;
      const auto lookup = stencil::Lookup().along(sweep, 0, point(i));
      wanted_ |= 1U << i;
      if (i + 1 == points) continue;
      if (lookup.stored(sweep)) wanted_ |= 1U << (points + i);
      image_[i] = static_cast<int>(lookup.offset());
      value_[i] = static_cast<float>(lookup.constant());
    }
  }

  SPTC_WARP int skew() const { return chunks_.skew; }

  /// For one of the lanes. Returns the bytes that are on their way.
  SPTC_WARP int start(int z, char* shared, mma::Mailbox* mailbox) const {
    return chunks_.copy(shared, start_of(z), mailbox);
  }

  SPTC_WARP void read_fringe(int z) {
    if (wanted_ >> points == 0) return;
    SPTC_UNROLL
    for (int i = 0; i + 1 < points; ++i) {
      if ((wanted_ >> (points + i) & 1U) != 0) value_[i] = start_of(z)[image_[i]];
    }
  }

  SPTC_WARP void write_fringe(char* shared) const {
    if (wanted_ == 0) return;
    T* row = reinterpret_cast<T*>(shared + chunks_.skew);
    SPTC_UNROLL
    for (int i = 0; i < points; ++i) {
      if ((wanted_ >> i & 1U) != 0) row[point(i) - x_] = value_[i];
    }
  }

 private:
  static constexpr int chunk = 16 / sizeof(T);
  /// Of a lane: one before each side, one after, and a zero that hides what other rows have left.
  static constexpr int points = 5;

  SPTC_WARP const T* start_of(int z) const {
    return static_cast<const T*>(sweep_.x.origin) + z * sweep_.x.stride[2];
  }
  SPTC_WARP int point(int i) const {
    return (i < 2 ? (i - 1) * lanes : sweep_.axis[0].extent + (i - 3) * lanes) +
           warp::lane() % lanes;
  }

  const stencil::Sweep& sweep_;
  int x_;
  RowChunks<T, Inputs> chunks_;
  unsigned wanted_ = 0;  ///< a bit for each point to write, and then for each to read
  Array<int, points> image_{};
  Array<T, points> value_{};
};

}  // namespace sptc::detail::SPTC_BACKEND
