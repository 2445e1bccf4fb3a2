// Completes and stores one thread's results of a marching kernel.
#pragma once

#include <sptc/mma/block.hpp>
#include <sptc/stencil/march/tiling.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// `Count` adjacent values from one aligned access.
template <int Count, class T>
SPTC_WARP Array<stencil::Real<T>, Count> read_run(const T* from) {
  const auto stored = warp::read<Array<T, Count>>(from);
  Array<stencil::Real<T>, Count> values;
  SPTC_UNROLL
  for (int i = 0; i < Count; ++i) values[i] = stored[i];
  return values;
}

template <class T, int Count>
SPTC_WARP void write_run(T* to, const Array<stencil::Real<T>, Count>& values) {
  if constexpr (sizeof(T) == 2) {
    Array<std::uint32_t, Count / 2> words;
    SPTC_UNROLL
    for (int i = 0; i < Count; i += 2) {
      words[i / 2] = warp::pack<mma::F16>({values[i], values[i + 1]});
    }
    warp::write(to, words);
  } else {
    warp::write(to, values);
  }
}

/// In each plane the thread has `Runs` runs of `Run` adjacent results, (StepX, StepY) apart. If it
/// is `Eager`, it spends registers on reading the first addend a plane early. If it also
/// `SparesConstants`, it spends more on that addend's address and scale, since in the cache of the
/// kernel's parameters they would displace the weights.
template <class T, int Run, int Runs, int StepX, int StepY, bool Eager,
          bool SparesConstants = false>
class Storer {
 public:
  using Real = stencil::Real<T>;
  using Results = Array<Array<Real, Run>, Runs>;

  /// (x, y) is the first result's place in the tile.
  SPTC_WARP Storer(const stencil::Sweep& sweep, const stencil::Tiling& tiling,
                   const stencil::BlockRange& range, int x, int y)
      : sweep_(sweep),
        tiling_(tiling),
        first_{range.x + x, range.y + y, range.z},
        planes_(range.planes),
        plane_(-2 * tiling.lead),
        // The shuffle keeps the compiler from working the step out again for each plane.
        step_(warp::shuffle(between_planes(sweep.y), 0)),
        next_(first_in(sweep.y, plane_)) {
    const int travel = (range.planes - 1) * tiling.x_step;
    SPTC_UNROLL
    for (int r = 0; r < Runs; ++r) {
      const int left = first_[0] + r * StepX;
      const int right = left + travel + Run - 1;
      const bool any =
          right >= 0 && left < sweep.axis[0].extent && first_[1] + r * StepY < sweep.axis[1].extent;
      whole_[r] = any && tiling.aligned_results && left >= 0 && right < sweep.axis[0].extent;
      ragged_ |= any && (!whole_[r] || tiling.has_factors);
    }
    plain_ = !ragged_ && sweep.addends == 0;
    if (Eager && !ragged_ && !plain_ && plane_ == 0) early_ = read_addend(0, 0);
    if constexpr (SparesConstants) {
      static_assert(Eager && Runs == 1);
      const stencil::Addend& addend = sweep.addend[0];
      if (sweep.addends > 0) held_.next = first_in(addend.grid, plane_ + 1);
      held_.step = warp::shuffle(between_planes(addend.grid), 0);
      held_.scale = warp::shuffle(static_cast<Real>(addend.scale), 0);
      held_.is_alone = warp::shuffle(sweep.addends, 0) == 1;
    }
  }

  /// Takes the sums, times alpha, that the march's next planes complete. During the lead and after
  /// the end they belong to another block, and are dropped.
  template <int Planes>
  SPTC_WARP void store(const Array<Results, Planes>& results) {
    SPTC_UNROLL
    for (int p = 0; p < Planes; ++p)
      write_whole(next_ + p * step_, results[p], plain_ && is_own(plane_ + p));
    if (__builtin_expect(!plain_, 0)) {
      SPTC_UNROLL
      for (int p = 0; p < Planes; ++p) {
        if (!ragged_) {
          store_with_addends(next_ + p * step_, plane_ + p, results[p]);
        } else if (is_own(plane_ + p)) {
          store_singly(next_ + p * step_, plane_ + p, results[p]);
        }
      }
    }
    next_ += Planes * step_;
    plane_ += Planes;
  }

 private:
  using Words = Array<std::uint32_t, Run * sizeof(T) / 4>;
  using Stored = Array<Words, Runs>;

  /// The planes by which an addend is prefetched.
  static constexpr int ahead = 3;

  struct HeldAddend {
    const T* next = nullptr;  ///< in the plane after the next results'
    std::int64_t step = 0;
    Real scale = 0;
    bool is_alone = false;
  };

  SPTC_WARP bool is_own(int plane) const {
    return static_cast<unsigned>(plane) < static_cast<unsigned>(planes_);
  }
  SPTC_WARP std::int64_t between_runs(const stencil::Grid& grid) const {
    return StepX + StepY * grid.stride[1];
  }
  /// A line's other strides are zero.
  SPTC_WARP std::int64_t between_planes(const stencil::Grid& grid) const {
    return tiling_.x_step + grid.stride[2];
  }
  SPTC_WARP T* first_in(const stencil::Grid& grid, int plane) const {
    return static_cast<T*>(grid.origin) + first_[0] + first_[1] * grid.stride[1] +
           first_[2] * grid.stride[2] + plane * between_planes(grid);
  }

  SPTC_WARP void write_whole(T* to, const Results& results, bool wanted) const {
    SPTC_UNROLL
    for (int r = 0; r < Runs; ++r) {
      if (wanted && whole_[r]) write_run(to + r * between_runs(sweep_.y), results[r]);
    }
  }

  SPTC_WARP Stored read_addend(int a, int plane) const {
    const stencil::Grid& grid = sweep_.addend[a].grid;
    const T* first = first_in(grid, plane);
    Stored stored{};
    SPTC_UNROLL
    for (int r = 0; r < Runs; ++r) {
      if (!whole_[r]) continue;
      const T* from = first + r * between_runs(grid);
      if (plane + ahead < planes_) warp::prefetch(from + ahead * between_planes(grid));
      stored[r] = warp::read<Words>(from);
    }
    return stored;
  }

  SPTC_WARP void add(int a, const Stored& stored, Results& results) const {
    add_multiple(static_cast<Real>(sweep_.addend[a].scale), stored, results);
  }

  static SPTC_WARP void add_multiple(Real scale, const Stored& stored, Results& results) {
    const auto values = bit_cast<Array<T, Runs * Run>>(stored);
    SPTC_UNROLL
    for (int e = 0; e < Runs * Run; ++e) results[e / Run][e % Run] += scale * values[e];
  }

  SPTC_WARP void store_with_held_addend(T* to, int plane, Results results) {
    add_multiple(held_.scale, early_, results);
    write_whole(to, results, is_own(plane));
    if (whole_[0] && is_own(plane + 1 + ahead)) warp::prefetch(held_.next + ahead * held_.step);
    if (whole_[0] && is_own(plane + 1)) early_[0] = warp::read<Words>(held_.next);
    held_.next += held_.step;
  }

  SPTC_WARP void store_with_addends(T* to, int plane, Results results) {
    if constexpr (SparesConstants) {
      if (held_.is_alone) return store_with_held_addend(to, plane, results);
    }
    if (is_own(plane)) {
      if constexpr (Eager) add(0, early_, results);
      SPTC_NO_UNROLL
      for (int a = Eager ? 1 : 0; a < sweep_.addends; ++a) add(a, read_addend(a, plane), results);
      write_whole(to, results, true);
    }
    if (Eager && is_own(plane + 1)) early_ = read_addend(0, plane + 1);
  }

  template <class Body>
  SPTC_WARP void for_inside(int plane, const Body& body) const {
    const int x = first_[0] + plane * tiling_.x_step;
    SPTC_UNROLL
    for (int e = 0; e < Runs * Run; ++e) {
      const int r = e / Run;
      if (sweep_.axis[0].contains(x + r * StepX + e % Run) &&
          sweep_.axis[1].contains(first_[1] + r * StepY)) {
        body(r, e % Run);
      }
    }
  }

  SPTC_WARP void apply_factors(int plane, Results& results) const {
    auto values = bit_cast<Array<Real, Runs * Run>>(results);
    sweep_.complete(values, [&](const stencil::Grid& grid) {
      const T* first = first_in(grid, plane);
      Array<Real, Runs * Run> read{};
      for_inside(plane,
                 [&](int r, int i) { read[r * Run + i] = first[r * between_runs(grid) + i]; });
      return read;
    });
    results = bit_cast<Results>(values);
  }

  SPTC_WARP void store_singly(T* to, int plane, Results results) const {
    if (tiling_.has_factors) {
      apply_factors(plane, results);
    } else {
      SPTC_NO_UNROLL
      for (int a = 0; a < sweep_.addends; ++a) {
        const stencil::Addend& addend = sweep_.addend[a];
        const T* first = first_in(addend.grid, plane);
        for_inside(plane, [&](int r, int i) {
          results[r][i] +=
              static_cast<Real>(addend.scale) * first[r * between_runs(addend.grid) + i];
        });
      }
    }
    for_inside(plane, [&](int r, int i) { to[r * between_runs(sweep_.y) + i] = results[r][i]; });
  }

  const stencil::Sweep& sweep_;
  const stencil::Tiling& tiling_;
  stencil::Point first_;
  int planes_;
  int plane_;
  std::int64_t step_;
  T* next_;
  Array<bool, Runs> whole_;  ///< aligned, and inside the box in all planes
  bool ragged_ = false;      ///< whether some run is neither that nor all outside
  bool plain_;
  Stored early_{};
  HeldAddend held_;
};

}  // namespace sptc::detail::SPTC_BACKEND
