// Brings rows of x into shared memory, with the boundaries applied.
//
// A row keeps its alignment: a bulk copy brings the chunks of 16 bytes that lie within the box, and
// the first input then stands a few bytes, the row's *skew*, into the first chunk.
#pragma once

#include <climits>

#include <sptc/mma/warpgroup.hpp>
#include <sptc/stencil/march/tiling.hpp>
#include <sptc/stencil/warpgroup/format.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// The chunks that hold `Inputs` points of a row.
template <class T, int Inputs>
struct RowChunks {
  static constexpr int chunk = 16 / sizeof(T);

  /// The first input is at `address`, and at x on axis 0.
  SPTC_WARP RowChunks(const T* address, int x, int extent)
      : skew(static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % 16)),
        first(x - skew / static_cast<int>(sizeof(T))),
        count(Inputs / chunk + (skew == 0 ? 0 : 1)),
        begin(from(0)),
        end(larger(before(extent), begin)) {}

  /// How many lie wholly before x, and the first that lies wholly at or after it.
  SPTC_WARP int before(int x) const { return smaller(larger(x - first, 0) / chunk, count); }
  SPTC_WARP int from(int x) const { return before(x + chunk - 1); }

  /// Starts to copy those within the box. Returns their bytes.
  SPTC_WARP int copy(char* shared, const T* row, mma::Mailbox* mailbox) const {
    const int bytes = 16 * (end - begin);
    if (bytes > 0)
      warp::copy_bulk(shared + 16 * begin, row + first + begin * chunk, bytes, mailbox);
    return bytes;
  }

  int skew;
  int first;  ///< the place of the first on axis 0
  int count;
  int begin;  ///< of those within the box
  int end;
};

/// One thread's row of `Inputs` points, from the one at `first`. It may lie anywhere.
template <class T, int Inputs>
class RowFetch {
 public:
  SPTC_WARP RowFetch(const stencil::Sweep& sweep, const stencil::Point& first)
      : sweep_(sweep),
        inside_(sweep.axis[1].contains(first[1]) && sweep.axis[2].contains(first[2])),
        row_(static_cast<const T*>(sweep.x.origin) +
             (inside_ ? sweep.x.offset(0, first[1], first[2]) : 0)),
        lookup_(inside_ ? stencil::Lookup()
                        : stencil::Lookup().along(sweep, 2, first[2]).along(sweep, 1, first[1])),
        stored_(inside_ || lookup_.stored(sweep)),
        chunks_(row_ + lookup_.offset() + first[0], first[0], sweep.axis[0].extent) {}

  SPTC_WARP int skew() const { return chunks_.skew; }

  /// Returns the bytes that are on their way.
  SPTC_WARP int start(char* shared, mma::Mailbox* mailbox) const {
    const stencil::Axis& axis = sweep_.axis[0];
    if (axis.extent <= axis.radius) {
      look_up_all(reinterpret_cast<T*>(shared), chunks_.count * chunk);
      return 0;
    }
    const int bytes = stored_ ? chunks_.copy(shared, row_ + lookup_.offset(), mailbox) : 0;
    if (bytes == 16 * chunks_.count) return bytes;
    auto* to = reinterpret_cast<Chunk*>(shared);
    const int begin = chunks_.begin;
    const int end = chunks_.end;
    const Array<Side, 2> sides{side(0), side(1)};
    const int low = chunks_.before(sides[0].stored ? -axis.radius : 0);
    const int high = chunks_.from(axis.extent + (sides[1].stored ? axis.radius : 0));
    fill(to, 0, low, sides[0].constant);
    fill(to, high, chunks_.count, sides[1].constant);
    if (!stored_) fill(to, begin, end, narrow(lookup_.constant()));
    SPTC_NO_UNROLL
    for (int c = low; c < high - (end - begin); ++c) {
      const int place = c < begin ? c : c + end - begin;
      warp::write(to + place, gather(sides, chunks_.first + place * chunk));
    }
    return bytes;
  }

 private:
  static constexpr int chunk = 16 / sizeof(T);
  using Chunk = Array<T, chunk>;

  static SPTC_WARP T narrow(double value) { return static_cast<float>(value); }

  /// Within the radius, the point x beyond it is `stored` at sign * x + shift, or is a constant.
  struct Side {
    bool stored;
    int sign;
    std::int64_t shift;
    T constant;
  };

  SPTC_WARP Side side(int high) const {
    const stencil::Axis& axis = sweep_.axis[0];
    const Boundary& boundary = axis.side[high];
    if (stencil::is_constant(boundary))
      return {false, 0, 0, narrow(lookup_.beyond(boundary).constant())};
    const T constant = narrow(lookup_.constant());
    if (boundary.rule == Boundary::mirror)
      return {stored_, -1, std::int64_t{2} * high * (axis.extent - 1), constant};
    if (boundary.rule == Boundary::periodic)
      return {stored_, 1, high == 0 ? axis.extent : -axis.extent, constant};
    return {lookup_.along(sweep_, 0, high == 0 ? -1 : axis.extent).stored(sweep_), 1, 0, constant};
  }

  static SPTC_WARP void fill(Chunk* to, int begin, int end, T value) {
    Chunk values;
    SPTC_UNROLL
    for (T& each : values.items) each = value;
    SPTC_NO_UNROLL
    for (int c = begin; c < end; ++c) warp::write(to + c, values);
  }

  /// A chunk whose points differ in kind.
  SPTC_WARP Chunk gather(const Array<Side, 2>& sides, int first) const {
    const stencil::Axis& axis = sweep_.axis[0];
    const Side inside{stored_, 1, 0, narrow(lookup_.constant())};
    Chunk values;
    SPTC_UNROLL
    for (int i = 0; i < chunk; ++i) {
      const int x = first + i;
      Side where = inside;
      if (x < 0) where = sides[0];
      if (x >= axis.extent) where = sides[1];
      values[i] = where.constant;
      if (where.stored && x >= -axis.radius && x - axis.extent < axis.radius)
        values[i] = row_[lookup_.offset() + std::int64_t{where.sign * x} + where.shift];
    }
    return values;
  }

  /// In so short a row, an image may lie beyond the other side.
  SPTC_WARP void look_up_all(T* to, int count) const {
    SPTC_NO_UNROLL
    for (int i = 0; i < count; ++i) {
      const stencil::Lookup point = lookup_.along(sweep_, 0, chunks_.first + i);
      to[i] = point.stored(sweep_) ? row_[point.offset()] : narrow(point.constant());
    }
  }

  const stencil::Sweep& sweep_;
  bool inside_;
  const T* row_;  ///< to which the lookup's offset is added
  stencil::Lookup lookup_;
  bool stored_;
  RowChunks<T, Inputs> chunks_;
};

/// Copies many rows at once, wherever they are alike and need no boundary but zeros.
template <class T, int Inputs>
class BoxFetch {
 public:
  BoxFetch(const stencil::Sweep& sweep, int rows, int planes)
      : bytes_(rows * planes * pitch * sizeof(T)) {
    const int skew = stencil::warpgroup::common_skew(sweep);
    if (skew < 0) return;
    const auto stride = [&](int a) {
      return larger<std::int64_t>(sweep.x.stride[a] * sizeof(T), 16);
    };
    const mma::BoxSource source{static_cast<const char*>(sweep.x.origin) - skew,
                                sizeof(T),
                                {sweep.axis[0].extent + skew / static_cast<int>(sizeof(T)),
                                 sweep.axis[1].extent, sweep.axis[2].extent},
                                {stride(1), stride(2)},
                                {pitch, rows, planes}};
    if (!warp::map_boxes(source, map_)) return;
    const stencil::Point size{Inputs, rows, planes};
    for (int a = 0; a < 3; ++a) {
      const auto is_zero = [&](int side) { return stencil::is_zero(sweep.axis[a].side[side]); };
      corners_[a] = {is_zero(0) && (a > 0 || skew == 0) ? INT_MIN : 0,
                     is_zero(1) ? INT_MAX : sweep.axis[a].extent - size[a] + 1};
    }
  }

  SPTC_WARP bool serves(const stencil::Point& corner) const {
    return corners_[0].contains(corner[0]) && corners_[1].contains(corner[1]) &&
           corners_[2].contains(corner[2]);
  }
  /// For one thread. Returns the bytes that are on their way.
  SPTC_WARP int start(char* shared, const stencil::Point& corner, mma::Mailbox* mailbox) const {
    warp::copy_box(shared, map_, corner, mailbox);
    return bytes_;
  }

 private:
  static constexpr int pitch = Inputs + 16 / sizeof(T);

  warp::BoxMap map_{};
  Array<stencil::Range, 3> corners_{};
  int bytes_;
};

}  // namespace sptc::detail::SPTC_BACKEND
