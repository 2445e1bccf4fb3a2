// Completes and stores one thread's results of a marching kernel.
#pragma once

#include <sptc/mma/block.hpp>
#include <sptc/stencil/march/course.hpp>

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
/// is `Eager`, it spends registers on reading the first addend a plane early.
template <class T, int Run, int Runs, int StepX, int StepY, bool Eager>
class Storer {
 public:
  using Real = stencil::Real<T>;
  using Results = Array<Array<Real, Run>, Runs>;

  /// (x, y) is the first result's place in the tile.
  SPTC_WARP Storer(const stencil::Sweep& sweep, const stencil::Course& course,
                   const stencil::Leg& leg, int x, int y)
      : sweep_(sweep),
        course_(course),
        first_{leg.x + x, leg.y + y, leg.z},
        planes_(leg.planes),
        plane_(-2 * course.lead),
        // The shuffle keeps the compiler from working the step out again for each plane.
        step_(warp::shuffle(between_planes(sweep.y), 0)),
        next_(first_in(sweep.y, plane_)) {
    const int last_x = first_[0] + (leg.planes - 1) * course.x_step + (Runs - 1) * StepX + Run - 1;
    whole_ = course.aligned_results && first_[0] >= 0 && last_x < sweep.axis[0].extent &&
             first_[1] + (Runs - 1) * StepY < sweep.axis[1].extent;
    plain_ = whole_ && sweep.addends == 0;
    if (Eager && whole_ && !plain_ && plane_ == 0) early_ = read_addend(0, 0);
  }

  /// Takes the oldest sums, times alpha, after each plane of the march. During the lead they belong
  /// to another block, and are dropped.
  SPTC_WARP void store(Results results) {
    if (plain_ && plane_ >= 0) write_whole(results);
    if (__builtin_expect(!plain_, 0)) {
      if (whole_) {
        store_with_addends(results);
      } else if (plane_ >= 0) {
        store_singly(plane_, results);
      }
    }
    next_ += step_;
    ++plane_;
  }

 private:
  using Words = Array<std::uint32_t, Run * sizeof(T) / 4>;
  using Stored = Array<Words, Runs>;

  SPTC_WARP std::int64_t between_runs(const stencil::Grid& grid) const {
    return StepX + StepY * grid.stride[1];
  }
  /// A line's other strides are zero.
  SPTC_WARP std::int64_t between_planes(const stencil::Grid& grid) const {
    return course_.x_step + grid.stride[2];
  }
  SPTC_WARP T* first_in(const stencil::Grid& grid, int plane) const {
    return static_cast<T*>(grid.origin) + first_[0] + first_[1] * grid.stride[1] +
           first_[2] * grid.stride[2] + plane * between_planes(grid);
  }

  SPTC_WARP void write_whole(const Results& results) const {
    SPTC_UNROLL
    for (int r = 0; r < Runs; ++r) write_run(next_ + r * between_runs(sweep_.y), results[r]);
  }

  SPTC_WARP Stored read_addend(int a, int plane) const {
    constexpr int ahead = 3;
    const stencil::Grid& grid = sweep_.addend[a].grid;
    const T* first = first_in(grid, plane);
    Stored stored;
    SPTC_UNROLL
    for (int r = 0; r < Runs; ++r) {
      const T* from = first + r * between_runs(grid);
      if (plane + ahead < planes_) warp::prefetch(from + ahead * between_planes(grid));
      stored[r] = warp::read<Words>(from);
    }
    return stored;
  }

  SPTC_WARP void add(int a, const Stored& stored, Results& results) const {
    const auto scale = static_cast<Real>(sweep_.addend[a].scale);
    const auto values = bit_cast<Array<T, Runs * Run>>(stored);
    SPTC_UNROLL
    for (int e = 0; e < Runs * Run; ++e) results[e / Run][e % Run] += scale * values[e];
  }

  SPTC_WARP void store_with_addends(Results& results) {
    if (plane_ >= 0) {
      if constexpr (Eager) add(0, early_, results);
      SPTC_NO_UNROLL
      for (int a = Eager ? 1 : 0; a < sweep_.addends; ++a) add(a, read_addend(a, plane_), results);
      write_whole(results);
    }
    if (Eager && plane_ >= -1 && plane_ + 1 < planes_) early_ = read_addend(0, plane_ + 1);
  }

  template <class Body>
  SPTC_WARP void for_inside(int plane, const Body& body) const {
    const int x = first_[0] + plane * course_.x_step;
    SPTC_UNROLL
    for (int e = 0; e < Runs * Run; ++e) {
      const int r = e / Run;
      if (sweep_.axis[0].contains(x + r * StepX + e % Run) &&
          sweep_.axis[1].contains(first_[1] + r * StepY)) {
        body(r, e % Run);
      }
    }
  }

  SPTC_WARP void store_singly(int plane, Results& results) const {
    SPTC_NO_UNROLL
    for (int a = 0; a < sweep_.addends; ++a) {
      const stencil::Addend& addend = sweep_.addend[a];
      const T* first = first_in(addend.grid, plane);
      for_inside(plane, [&](int r, int i) {
        results[r][i] += static_cast<Real>(addend.scale) * first[r * between_runs(addend.grid) + i];
      });
    }
    for_inside(plane, [&](int r, int i) { next_[r * between_runs(sweep_.y) + i] = results[r][i]; });
  }

  const stencil::Sweep& sweep_;
  const stencil::Course& course_;
  stencil::Point first_;
  int planes_;
  int plane_;
  std::int64_t step_;
  T* next_;
  bool whole_;
  bool plain_;
  Stored early_{};
};

}  // namespace sptc::detail::SPTC_BACKEND
