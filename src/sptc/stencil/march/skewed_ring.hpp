// The ring of a march whose rows are not aligned.
//
// Rows still travel in aligned chunks, so each lies in shared memory with the *skew* that it has in
// x. The pitch differs from x's stride only by whole sectors, which keeps the rows evenly spaced.
#pragma once

#include <climits>

#include <sptc/mma/block.hpp>
#include <sptc/stencil/march/tiling.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// In elements, how far an address is beyond a multiple of `Bytes`.
template <int Bytes, class T>
SPTC_WARP int skew_of(const T* address) {
  return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(address)) % Bytes / sizeof(T);
}

/// The value itself, in a register: the compiler would otherwise work it out again for each plane.
/// All lanes must call it together.
template <class Number>
SPTC_WARP Number held(Number value) {
  return warp::shuffle(warp::shuffle(value, warp::lane() ^ 1), warp::lane() ^ 1);
}

/// A stage has `Planes` planes of `Rows` rows, and one of those two is 1. A row has the inputs of
/// `Width` results.
template <class T, int Threads, int Width, int Radius, int Rows, int Planes>
class SkewedRing {
  static constexpr int size = sizeof(T);
  static constexpr int chunk = stencil::chunk_bytes / sizeof(T);
  static constexpr int sector = stencil::sector_bytes / sizeof(T);
  static constexpr int span = Width + 2 * Radius;
  /// The most that a row overlaps.
  static constexpr int chunks = divide_up(span + chunk - 1, chunk);
  static constexpr int rows = Rows * Planes;
  static constexpr int rows_bytes =
      (divide_up(rows * (chunks * chunk + sector - 1), sector) + 1) * stencil::sector_bytes;
  /// After the rows, the images of points beyond the box wait in a word each.
  static constexpr int word = larger(size, 4);

 public:
  static constexpr bool has_single_planes = Planes == 1;
  static constexpr int stage_bytes =
      rows_bytes +
      divide_up(rows * 2 * Radius * word, stencil::sector_bytes) * stencil::sector_bytes;

  /// Chunks that overrun their rows must stay within x, and a stage's offsets must fit an int.
  static bool serves(const stencil::Sweep& sweep) {
    const std::int64_t stride = sweep.x.stride[Rows > 1 ? 1 : 2];
    return sweep.x.stride[2] >= 2 * chunk && stride >= 0 &&
           (rows * stride + sweep.axis[0].extent + 2 * span) * sizeof(T) < INT_MAX;
  }

  /// What the host works out for all blocks, in bytes.
  struct Steps {
    int pitch = 0;
    int round = 0;  ///< of the inner chunks, in a stage
    std::int64_t round_in_x = 0;
    std::int64_t stage_in_x = 0;
    unsigned plane_skew = 0;
  };

  static Steps steps_for(const stencil::Sweep& sweep) {
    constexpr int least = chunks * stencil::chunk_bytes;
    const std::int64_t row = sweep.x.stride[Rows > 1 ? 1 : 2] * size;
    const std::int64_t plane = sweep.x.stride[2] * size;
    const int pitch = least + static_cast<int>((row - least) & (stencil::sector_bytes - 1));
    return {pitch, rows_at_once * pitch, rows_at_once * row, Planes * plane,
            static_cast<unsigned>(plane)};
  }

  SPTC_WARP SkewedRing(const stencil::Sweep& sweep, const stencil::Tiling& tiling,
                       const Steps& steps, const stencil::BlockRange& range, void* shared)
      : sweep_(sweep),
        tiling_(tiling),
        steps_(steps),
        shared_(static_cast<char*>(shared)),
        first_{range.x - Radius, range.y - (Rows > 1 ? Radius : 0), range.z - tiling.lead},
        skew_(held(skew_of<stencil::sector_bytes>(source_of(0)) * size)),
        // The chunks of x's first and last planes could reach outside its memory.
        steady_{held(tiling.plain[2].begin + 1 - first_[2]),
                held(tiling.plain[2].end - 1 - first_[2])} {
    unsigned duties = 0;
    const Column inner = column_of<inner_chunks>(0, inner_duty, duties);
    const Column outer = column_of<outer_chunks>(inner_chunks, outer_duty, duties);
    next_ = reinterpret_cast<std::uintptr_t>(source_of(0)) + inner.in_x;
    to_outer_ = held(outer.in_x - inner.in_x);
    inner_place_ = held(inner.place);
    outer_place_ = held(outer.place);
    if (!tiling.in_place.contains(first_[0],
                                  smaller(int{span}, sweep.axis[0].extent + Radius - first_[0])))
      duties |= has_fringe | find_fringe();
    if (plain_rows().end - plain_rows().begin < rows) duties |= has_other_rows;
    duties_ = held(duties);
  }

  SPTC_WARP const T* rows_on(const T* input, int count) const {
    return reinterpret_cast<const T*>(reinterpret_cast<const char*>(input) + count * steps_.pitch);
  }
  SPTC_WARP const T* planes_on(const T* input, int count) const {
    return rows_on(input, count * Rows);
  }

  /// The first input of a stage that begins with this plane of the block's march.
  SPTC_WARP T* stage(int slot, int plane) const { return at(start_of(slot, plane)); }

  /// For one stage after another.
  SPTC_WARP void fetch(int slot, int plane, int count) {
    const bool steady = is_steady(plane, count);
    if (steady) copy_chunks(start_of(slot, plane), count);
    next_ += steps_.stage_in_x;
    if (__builtin_expect(!steady || (duties_ & (has_other_rows | reads_fringe)) != 0, 0))
      fetch_the_rest(slot, plane, Planes > 1 ? count : 1, steady);
  }

  /// Once the thread's own copies have landed. Chunks have overrun the ends of their rows, so only
  /// now can the points beyond those get their values.
  SPTC_WARP void settle(int slot, int plane, int count) const {
    if ((duties_ & has_fringe) == 0 || !is_steady(plane, count)) return;
    constexpr int step = Threads / fringe_lanes;
    const auto write = [&](int round, T value) {
      *at(start_of(slot, plane) + fringe_place_ + round * step * steps_.pitch) = value;
    };
    warp::sync_block();
    if (__builtin_expect((duties_ & reads_fringe) != 0, 0)) {
      for_images(slot, plane, count, [&](int round, const T* image, const T* waiting) {
        write(round, waiting[skew_of<word>(image)]);
      });
      return;
    }
    SPTC_UNROLL
    for (int i = 0; i < rounds(fringe_lanes); ++i) {
      if (has_duty<fringe_lanes>(fringe_duty, i, count)) write(i, fringe_value_);
    }
  }

 private:
  /// A thread keeps to one column of a row's first chunks, to one of the few others, and to one of
  /// the *fringe* of points beyond the box. It does a row of each in every round.
  static constexpr int inner_chunks = Width / chunk;
  static constexpr int outer_chunks = chunks - inner_chunks;
  static constexpr int rows_at_once = Threads / inner_chunks;
  static_assert(outer_chunks * rows <= Threads);
  static constexpr int fringe_lanes = 2 * Radius;
  static SPTC_HOST_DEVICE constexpr int rounds(int columns) {
    return divide_up(rows, Threads / columns);
  }

  /// Among a thread's duties, each column has a bit for each round.
  static constexpr unsigned inner_duty = 1;
  static constexpr unsigned outer_duty = inner_duty << divide_up(rows, Threads / inner_chunks);
  static constexpr unsigned fringe_duty = outer_duty << divide_up(rows, Threads / outer_chunks);
  static constexpr unsigned has_fringe = fringe_duty << divide_up(rows, Threads / fringe_lanes);
  static constexpr unsigned reads_fringe = has_fringe << 1;
  static constexpr unsigned has_other_rows = has_fringe << 2;

  /// From a stage's first input to the thread's first of the column, in bytes.
  struct Column {
    int place;
    int in_x;
  };

  SPTC_WARP int stride() const { return static_cast<int>(tiling_.row_stride); }
  SPTC_WARP const T* source_of(int plane) const {
    return sweep_.x.template at<const T>(0, first_[1], first_[2] + plane) + first_[0];
  }
  SPTC_WARP unsigned start_of(int slot, int plane) const {
    return slot * stage_bytes + (skew_ + plane * steps_.plane_skew) % stencil::sector_bytes;
  }
  SPTC_WARP T* at(unsigned place) const { return reinterpret_cast<T*>(shared_ + place); }

  /// Whether the stage's plain rows are copied in chunks.
  SPTC_WARP bool is_steady(int plane, int count) const {
    return steady_.contains(plane, Planes > 1 ? count : 1);
  }
  /// Those that are in place in x, if their plane is.
  SPTC_WARP stencil::Range plain_rows() const {
    if (Rows == 1) return {0, rows};
    return {larger(tiling_.plain[1].begin - first_[1], 0),
            smaller(tiling_.plain[1].end - first_[1], Rows)};
  }

  template <unsigned Columns>
  SPTC_WARP unsigned duties_in_column(unsigned duty) const {
    const int row = warp::thread() / Columns;
    unsigned duties = 0;
    SPTC_UNROLL
    for (int i = 0; i < rounds(Columns); ++i) {
      if (plain_rows().contains(row + i * (Threads / Columns))) duties |= duty << i;
    }
    return row < int{Threads / Columns} ? duties : 0;
  }

  /// In a stage of `count` planes.
  template <unsigned Columns>
  SPTC_WARP bool has_duty(unsigned duty, int round, int count) const {
    return (duties_ & duty << round) != 0 &&
           (Planes == 1 ||
            static_cast<int>(warp::thread() / Columns) < count - round * int{Threads / Columns});
  }

  template <unsigned Columns>
  SPTC_WARP Column column_of(int first, unsigned duty, unsigned& duties) const {
    const int row = warp::thread() / Columns;
    const int x = (first + warp::thread() % Columns) * chunk;
    const stencil::Range& along = tiling_.in_place;
    if (first_[0] + x + chunk > along.begin && first_[0] + x - chunk + 1 < along.end)
      duties |= duties_in_column<Columns>(duty);
    return {row * steps_.pitch + x * size, (smaller(row, int{rows}) * stride() + x) * size};
  }

  /// Returns the thread's duties in it.
  SPTC_WARP unsigned find_fringe() {
    const int row = warp::thread() / fringe_lanes;
    const int k = warp::thread() % fringe_lanes - Radius;
    const int x = k < 0 ? k : sweep_.axis[0].extent + k;
    if (row >= rows || tiling_.in_place.contains(x) ||
        !stencil::Range{0, span}.contains(x - first_[0]))
      return 0;
    const auto lookup = stencil::Lookup().along(sweep_, 0, x);
    fringe_place_ = row * steps_.pitch + (x - first_[0]) * size;
    fringe_image_ = row * stride() + static_cast<int>(lookup.offset()) - first_[0];
    fringe_value_ = static_cast<stencil::Real<T>>(lookup.constant());
    return duties_in_column<fringe_lanes>(fringe_duty) | (lookup.stored(sweep_) ? reads_fringe : 0);
  }

  SPTC_WARP void copy_chunks(unsigned start, int count) const {
    constexpr auto whole = -std::uintptr_t{stencil::chunk_bytes};
    const auto copy = [this](std::uintptr_t place, std::uintptr_t source) {
      warp::copy_async<stencil::chunk_bytes>(at(place), reinterpret_cast<const void*>(source));
    };
    // Rows that are a multiple of a chunk apart have the same skew.
    constexpr bool keeps_skew = rows_at_once % chunk == 0;
    constexpr std::uintptr_t at_first = keeps_skew ? whole : ~std::uintptr_t{0};
    constexpr std::uintptr_t each_time = keeps_skew ? ~std::uintptr_t{0} : whole;
    unsigned place = (start + inner_place_) & at_first;
    std::uintptr_t source = next_ & at_first;
    SPTC_UNROLL
    for (int i = 0; i < rounds(inner_chunks);
         ++i, place += steps_.round, source += steps_.round_in_x) {
      if (has_duty<inner_chunks>(inner_duty, i, count)) copy(place & each_time, source & each_time);
    }
    if (has_duty<outer_chunks>(outer_duty, 0, count))
      copy((start + outer_place_) & whole, (next_ + to_outer_) & whole);
  }

  /// Calls `body(round, the image in x, the word that it waits in)` for the thread's fringe.
  template <class Body>
  SPTC_WARP void for_images(int slot, int plane, int count, const Body& body) const {
    constexpr int step = Threads / fringe_lanes;
    SPTC_NO_UNROLL
    for (int i = 0; (duties_ & (has_fringe - 1)) >= fringe_duty << i; ++i) {
      if (!has_duty<fringe_lanes>(fringe_duty, i, count)) continue;
      body(i, source_of(plane) + (fringe_image_ + i * step * stride()),
           at(slot * stage_bytes + rows_bytes + (i * step * fringe_lanes + warp::thread()) * word));
    }
  }

  SPTC_WARP void fetch_the_rest(int slot, int plane, int count, bool steady) const {
    if (steady && (duties_ & reads_fringe) != 0) {
      for_images(slot, plane, count, [](int /*round*/, const T* image, T* waiting) {
        warp::copy_async<word>(waiting, image - skew_of<word>(image));
      });
    }
    if (steady && (duties_ & has_other_rows) == 0) return;
    const unsigned start = start_of(slot, plane);
    const stencil::Range done = steady ? plain_rows() : stencil::Range{};
    const int z = first_[2] + plane;
    const bool is_beyond = z + count <= tiling_.plain[2].begin || z >= tiling_.plain[2].end;
    if (!tiling_.zero_beyond || !(steady || is_beyond))
      return fetch_other_rows(start, plane, count * Rows, done);
    clear_rows(start, {0, done.begin});
    clear_rows(start, {done.end, rows});
  }

  SPTC_WARP void clear_rows(unsigned start, stencil::Range which) const {
    const auto chunk_of = [&](int row) {
      return (start + row * steps_.pitch) / stencil::chunk_bytes;
    };
    SPTC_NO_UNROLL
    for (unsigned c = chunk_of(which.begin) + warp::thread(); c < chunk_of(which.end); c += Threads)
      warp::write(at(c * stencil::chunk_bytes), Array<std::uint32_t, 4>{});
  }

  /// A warp takes a row at a time.
  SPTC_WARP void fetch_other_rows(unsigned start, int plane, int count, stencil::Range done) const {
    const int skipped = done.end - done.begin;
    SPTC_NO_UNROLL
    for (int r = warp::thread() / mma::warp_size; r < count - skipped;
         r += Threads / mma::warp_size) {
      const int row = r < done.begin ? r : r + skipped;
      const auto of_row = stencil::Lookup()
                              .along(sweep_, 2, first_[2] + plane + (Rows > 1 ? 0 : row))
                              .along(sweep_, 1, first_[1] + (Rows > 1 ? row : 0));
      fetch_row(at(start + row * steps_.pitch), of_row);
    }
  }

  SPTC_WARP void fetch_row(T* to, const stencil::Lookup& of_row) const {
    const int extent = sweep_.axis[0].extent;
    const int begin = larger(-first_[0], 0) + warp::lane();
    const int end = smaller(extent - first_[0], int{span});
    if (of_row.stored(sweep_)) {
      copy_singly(to, static_cast<const T*>(sweep_.x.origin) + of_row.offset() + first_[0], begin,
                  end);
    } else {
      const T value = static_cast<stencil::Real<T>>(of_row.constant());
      SPTC_UNROLL
      for (int i = 0; i < span; i += mma::warp_size) {
        if (begin + i < end) to[begin + i] = value;
      }
    }
    if (first_[0] >= 0 && end == span) return;
    const int k = warp::lane() - Radius;
    const int x = k < 0 ? k : extent + k;
    if (k < Radius && stencil::Range{0, span}.contains(x - first_[0]))
      to[x - first_[0]] = of_row.along(sweep_, 0, x).template value<T>(sweep_, 0);
  }

  static SPTC_WARP void copy_singly(T* to, const T* from, int begin, int end) {
    if constexpr (sizeof(T) >= 4) {
      SPTC_NO_UNROLL
      for (int i = begin; i < end; i += mma::warp_size)
        warp::copy_async<sizeof(T)>(to + i, from + i);
    } else {
      constexpr int batch = 5;
      SPTC_NO_UNROLL
      for (int i = begin; i < end; i += batch * mma::warp_size) {
        Array<T, batch> values;
        SPTC_UNROLL
        for (int b = 0; b < batch; ++b) values[b] = from[smaller(i + b * mma::warp_size, end - 1)];
        SPTC_UNROLL
        for (int b = 0; b < batch; ++b) {
          if (i + b * mma::warp_size < end) to[i + b * mma::warp_size] = values[b];
        }
      }
    }
  }

  const stencil::Sweep& sweep_;
  const stencil::Tiling& tiling_;
  const Steps& steps_;
  char* shared_;
  stencil::Point first_;  ///< the block's first input
  unsigned skew_;         ///< of that, within its sector
  stencil::Range steady_;
  unsigned duties_;
  std::uintptr_t next_;  ///< the thread's first point of the stage that is fetched next
  int to_outer_;         ///< from there
  int inner_place_;
  int outer_place_;
  int fringe_place_ = 0;
  int fringe_image_ = 0;  ///< in elements
  T fringe_value_{};
};

}  // namespace sptc::detail::SPTC_BACKEND
