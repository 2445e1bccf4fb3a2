// Completes and stores one thread's results of a star whose step has factors.
//
// Such a step reads more of other grids than of x. While a plane's sums are made, those travel to
// shared memory, where each thread has places of its own; and x itself comes from registers.
#pragma once

#include <optional>

#include <sptc/stencil/march/store.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// A sweep as y = sponge * (alpha * gain * S x + b * diagonal * x + f * source) + c * factor * old,
/// where the old values may be damped twice. A null grid counts as 1; the others have y's strides.
template <class T>
struct WholeStep {
  enum Stream { gain, sponge, diagonal, source, factor, old, streams };

  Array<const T*, streams> origin{};
  Array<int, streams> place{};  ///< among those that are there
  int count = 0;
  T b = 0;
  T f = 0;
  T c = 0;
  bool damps_old = false;

  /// Empty if the sweep has another form.
  static std::optional<WholeStep> of(const stencil::Sweep& sweep) {
    WholeStep step;
    bool fits = true;
    const auto alike = [](const stencil::Grid& p, const stencil::Grid& q) {
      return p.stride[1] == q.stride[1] && p.stride[2] == q.stride[2];
    };
    const auto take = [&](Stream stream, const stencil::Grid& grid) {
      if (grid.origin == nullptr) return;
      fits &= alike(grid, sweep.y);
      step.origin[stream] = static_cast<const T*>(grid.origin);
      step.place[stream] = step.count++;
    };
    take(gain, sweep.gain);
    take(sponge, sweep.sponge);
    for (int a = 0; a < sweep.addends; ++a) {
      const auto& [grid, scale, by, dampings] = sweep.addend[a];
      const auto number = static_cast<T>(scale);
      const bool within = sweep.sponge.origin == nullptr || dampings == 1;
      fits &= number != 0;
      if (within && step.b == 0 && grid.origin == sweep.x.origin && alike(grid, sweep.x)) {
        step.b = number;
        take(diagonal, by);
      } else if (step.c == 0 && grid.origin != nullptr && dampings != 1) {
        step.c = number;
        step.damps_old = dampings == 2;
        take(old, grid);
        take(factor, by);
      } else {
        fits &= within && step.f == 0 && by.origin == nullptr;
        step.f = number;
        take(source, grid);
      }
    }
    return fits ? std::optional(step) : std::nullopt;
  }
};

/// In each plane each of the block's `Threads` has `Rows` rows of `Run` adjacent results, and
/// a warp lies along a row.
template <class T, int Threads, int Run, int Rows>
class FactorStorer {
 public:
  using Values = Array<Array<T, Run>, Rows>;
  /// A warp's row has room to start where in a sector its data does; see Tiling::stage_offset.
  static constexpr int row_bytes = mma::warp_size * Run * sizeof(T) + stencil::sector_bytes;
  static constexpr int stream_bytes = Threads / mma::warp_size * Rows * row_bytes;

  /// (x, y) is the first result's place in the tile.
  SPTC_WARP FactorStorer(const stencil::Sweep& sweep, const WholeStep<T>& step,
                         const stencil::Tiling& tiling, const stencil::BlockRange& range, int x,
                         int y, void* shared)
      : sweep_(sweep),
        step_(step),
        offset_(range.x + x + (range.y + y) * sweep.y.stride[1] +
                (range.z - 2 * tiling.lead) * sweep.y.stride[2]),
        plane_(-2 * tiling.lead) {
    for_cells([&](int r, int i) {
      if (sweep.axis[0].contains(range.x + x + i) && range.y + y + r < sweep.axis[1].extent)
        inside_ |= 1U << (r * Run + i);
    });
    SPTC_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const auto row = reinterpret_cast<std::uintptr_t>(sweep.y.origin) +
                       (offset_of(r) - warp::lane() * Run) * sizeof(T);
      places_[r] = static_cast<char*>(shared) +
                   (warp::thread() / mma::warp_size * Rows + r) * row_bytes +
                   (row & stencil::chunk_bytes) + warp::lane() * Run * sizeof(T);
    }
    whole_ = tiling.aligned_results && inside_ == all_inside;
    planes_ = inside_ == 0 ? 0 : range.planes;
  }

  /// Takes the sums, times alpha, that a plane completes, and x at their points. It comes
  /// `after_fetch` if the march has closed a group of copies since the plane before.
  SPTC_WARP void store(const Values& sums, const Values& centre, bool after_fetch) {
    if (after_fetch) {
      warp::await_copies<1>();
    } else {
      warp::await_copies<0>();
    }
    if (is_own()) write(complete(sums, centre));
    ++plane_;
    offset_ += sweep_.y.stride[2];
    if (is_own()) fetch();
    warp::commit_copies();
  }

 private:
  using Step = WholeStep<T>;
  static constexpr unsigned all_inside = (1U << Rows * Run) - 1;

  template <class Body>
  static SPTC_WARP void for_cells(const Body& body) {
    SPTC_UNROLL
    for (int e = 0; e < Rows * Run; ++e) body(e / Run, e % Run);
  }

  SPTC_WARP bool is_own() const {
    return static_cast<unsigned>(plane_) < static_cast<unsigned>(planes_);
  }
  SPTC_WARP bool is_inside(int r, int i) const { return (inside_ >> (r * Run + i) & 1U) != 0; }
  SPTC_WARP bool has(int stream) const { return step_.origin[stream] != nullptr; }
  SPTC_WARP T* place_of(int stream, int r) const {
    return reinterpret_cast<T*>(places_[r] + step_.place[stream] * stream_bytes);
  }
  SPTC_WARP std::int64_t offset_of(int r) const { return offset_ + r * sweep_.y.stride[1]; }

  SPTC_WARP void fetch() const {
    if (whole_) {
      SPTC_UNROLL
      for (int s = 0; s < Step::streams; ++s) {
        if (!has(s)) continue;
        SPTC_UNROLL
        for (int r = 0; r < Rows; ++r)
          warp::copy_async<Run * sizeof(T)>(place_of(s, r), step_.origin[s] + offset_of(r));
      }
      return;
    }
    SPTC_NO_UNROLL
    for (int s = 0; s < Step::streams; ++s) {
      if (!has(s)) continue;
      for_cells([&](int r, int i) {
        if (is_inside(r, i))
          warp::copy_async<sizeof(T)>(place_of(s, r) + i, step_.origin[s] + offset_of(r) + i);
      });
    }
  }

  SPTC_WARP Values read(int stream) const {
    Values values;
    SPTC_UNROLL
    for (int r = 0; r < Rows; ++r) values[r] = read_run<Run>(place_of(stream, r));
    return values;
  }

  SPTC_WARP void multiply(Values& values, int stream) const {
    if (!has(stream)) return;
    const Values by = read(stream);
    for_cells([&](int r, int i) { values[r][i] *= by[r][i]; });
  }

  static SPTC_WARP void add(Values& values, T scale, const Values& other) {
    for_cells([&](int r, int i) { values[r][i] += scale * other[r][i]; });
  }

  SPTC_WARP Values complete(Values results, Values centre) const {
    multiply(results, Step::gain);
    if (step_.b != 0) {
      multiply(centre, Step::diagonal);
      add(results, step_.b, centre);
    }
    if (has(Step::source)) {
      add(results, step_.f, read(Step::source));
    } else {
      for_cells([&](int r, int i) { results[r][i] += step_.f; });
    }
    multiply(results, Step::sponge);
    if (!has(Step::old)) return results;
    Values old = read(Step::old);
    multiply(old, Step::factor);
    if (step_.damps_old && has(Step::sponge)) {
      const Values sponge = read(Step::sponge);
      for_cells([&](int r, int i) { old[r][i] *= sponge[r][i] * sponge[r][i]; });
    }
    add(results, step_.c, old);
    return results;
  }

  SPTC_WARP void write(const Values& values) const {
    T* y = static_cast<T*>(sweep_.y.origin);
    if (whole_) {
      SPTC_UNROLL
      for (int r = 0; r < Rows; ++r) write_run(y + offset_of(r), values[r]);
    } else {
      for_cells([&](int r, int i) {
        if (is_inside(r, i)) y[offset_of(r) + i] = values[r][i];
      });
    }
  }

  const stencil::Sweep& sweep_;
  const Step& step_;
  Array<char*, Rows> places_;
  std::int64_t offset_;  ///< of the first result in the plane that is next to be complete
  int plane_;
  int planes_;
  unsigned inside_ = 0;  ///< a bit for each result that is in the box
  bool whole_;           ///< whether all are, in aligned runs
};

}  // namespace sptc::detail::SPTC_BACKEND
