// `direct` on a GPU for any list of terms, with variable coefficients, several fields, any strides.
#pragma once

#include <sptc/mma/block.hpp>
#include <sptc/stencil/sweep.hpp>

namespace sptc::detail::SPTC_BACKEND {

/// Threads lie along a row in the order of memory. Each makes `batch` results of one field, so that
/// it has several loads in flight and decodes each term once for all of them.
template <class T, bool Variable>
class GatherKernel {
 public:
  static constexpr int threads = 256;
  static constexpr int blocks = 4;

  GatherKernel(const stencil::Sweep& sweep, const stencil::TermTable& table)
      : sweep_(sweep),
        table_(table),
        step_x_(sweep.dimensions == 1 ? divide_up(sweep.axis[0].extent, int{batch}) : 0),
        step_z_(sweep.dimensions == 1 ? 0 : 1),
        row_(sweep.dimensions == 1 ? step_x_ : sweep.axis[0].extent),
        side_by_side_(sweep.x.stride[3] < sweep.x.stride[0] ? table.fields : 1),
        across_(sweep.dimensions == 3 ? 64 : threads),
        tiles_x_(static_cast<std::uint32_t>(
            divide_up<std::int64_t>(std::int64_t{row_} * side_by_side_, across_))),
        tiles_y_(divide_up(sweep.axis[1].extent, threads / across_)),
        groups_(table.fields / side_by_side_) {}

  std::uint32_t count() const {
    return tiles_x_ * tiles_y_ * groups_ * divide_up(sweep_.axis[2].extent, int{batch});
  }

  SPTC_WARP void operator()(std::uint32_t block, void* /*shared*/) const {
    const std::int64_t place = std::int64_t{block % tiles_x_} * across_ + warp::thread() % across_;
    const std::uint32_t line = block / tiles_x_;
    const std::uint32_t slab = line / tiles_y_;
    const int x = static_cast<int>(place / side_by_side_);
    const int y =
        static_cast<int>(line % tiles_y_) * (threads / across_) + warp::thread() / across_;
    const int z = static_cast<int>(slab / groups_) * batch;
    const int field = static_cast<int>(place % side_by_side_ + slab % groups_);
    if (x >= row_ || y >= sweep_.axis[1].extent) return;
    int count = batch;
    while (!is_inside(x + (count - 1) * step_x_, y, z + (count - 1) * step_z_)) --count;

    const stencil::Point point{x, y, z};
    const stencil::Point radius{sweep_.axis[0].radius, sweep_.axis[1].radius,
                                sweep_.axis[2].radius};
    const stencil::Term* first = table_.terms + table_.starts[field];
    const stencil::Term* last = table_.terms + table_.starts[field + 1];
    Sums sums{};
    if (is_inside(x - radius[0], y - radius[1], z - radius[2]) &&
        is_last_inside(x + radius[0], y + radius[1], z + radius[2])) {
      for (const stencil::Term* term = first; term != last; ++term)
        add(sums, *term, point, batch, read_inside(*term, point));
    } else {
      SPTC_NO_UNROLL
      for (const stencil::Term* term = first; term != last; ++term)
        add(sums, *term, point, count, read_anywhere(*term, point, count));
    }
    SPTC_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (i < count) sweep_.finish<T>(sums[i], x + i * step_x_, y, z + i * step_z_, field);
    }
  }

 private:
  using Real = stencil::Real<T>;
  static constexpr int batch = Variable ? 4 : 8;
  using Sums = Array<Real, batch>;

  SPTC_WARP bool is_inside(int x, int y, int z) const {
    return sweep_.axis[0].contains(x) && sweep_.axis[1].contains(y) && sweep_.axis[2].contains(z);
  }

  /// The same for the last result of a batch that starts there.
  SPTC_WARP bool is_last_inside(int x, int y, int z) const {
    return is_inside(x + (batch - 1) * step_x_, y, z + (batch - 1) * step_z_);
  }

  SPTC_WARP Sums read_inside(const stencil::Term& term, const stencil::Point& point) const {
    const stencil::Grid& grid = sweep_.x;
    const T* first = grid.at<T>(point[0], point[1], point[2]) +
                     grid.offset(term.offset[0], term.offset[1], term.offset[2], term.from);
    Sums values;
    SPTC_UNROLL
    for (int i = 0; i < batch; ++i) values[i] = first[i * grid.offset(step_x_, 0, step_z_)];
    return values;
  }

  SPTC_WARP Sums read_anywhere(const stencil::Term& term, const stencil::Point& point,
                               int count) const {
    const int x = point[0] + term.offset[0];
    const int y = point[1] + term.offset[1];
    const int z = point[2] + term.offset[2];
    if (is_inside(x, y, z) && is_last_inside(x, y, z)) return read_inside(term, point);
    Sums values{};
    SPTC_NO_UNROLL
    for (int i = count - 1; i >= 0; --i) {
      SPTC_UNROLL
      for (int j = batch - 1; j > 0; --j) values[j] = values[j - 1];
      values[0] =
          look_up(sweep_, x + i * step_x_, y, z + i * step_z_).template value<T>(sweep_, term.from);
    }
    return values;
  }

  SPTC_WARP void add(Sums& sums, const stencil::Term& term, const stencil::Point& point, int count,
                     const Sums& values) const {
    const stencil::Grid& grid = sweep_.coefficients;
    SPTC_UNROLL
    for (int i = 0; i < batch; ++i) {
      auto weight = static_cast<Real>(term.weight);
      if constexpr (Variable) {
        const T* factors = grid.at<T>(point[0], point[1], point[2], term.number);
        weight *= factors[smaller(i, count - 1) * grid.offset(step_x_, 0, step_z_)];
      }
      sums[i] += weight * values[i];
    }
  }

  stencil::Sweep sweep_;
  stencil::TermTable table_;
  int step_x_;  ///< between a thread's results
  int step_z_;
  int row_;           ///< the points of a row at which threads start
  int side_by_side_;  ///< the fields that alternate within a row
  int across_;        ///< a block's threads in one row
  std::uint32_t tiles_x_;
  std::uint32_t tiles_y_;
  std::uint32_t groups_;  ///< of fields that lie apart
};

}  // namespace sptc::detail::SPTC_BACKEND
