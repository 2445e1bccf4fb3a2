// The GPU's kernels for any rows of a matrix on a grid.
#include <sptc/stencil/matrix/columns.hpp>
#include <sptc/stencil/matrix/tiles.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class T>
struct RowKernel {
  static constexpr int threads = 256;
  static constexpr int blocks = 6;

  stencil::RowSweep sweep;

  SPTC_WARP void operator()(std::uint32_t block, void* /*shared*/) const {
    const auto fields = static_cast<std::uint32_t>(sweep.table.fields);
    const std::uint64_t result = std::uint64_t{block} * threads + warp::thread();
    const auto i = static_cast<std::int64_t>(fields == 1 ? result : result / fields);
    if (i >= sweep.points.count()) return;
    sweep.make<T>(i, sweep.points.point(i), static_cast<int>(result - i * fields));
  }
};

void run_row_sweep(void* stream, const stencil::RowSweep& sweep) {
  const auto blocks = static_cast<std::uint32_t>(divide_up<std::int64_t>(
      sweep.points.count() * sweep.table.fields, RowKernel<float>::threads));
  if (sweep.table.storage == stencil::Storage::fp64)
    return warp::launch_blocks(stream, blocks, 0, RowKernel<double>{sweep});
  warp::launch_blocks(stream, blocks, 0, RowKernel<float>{sweep});
}

template <class T>
std::int64_t launch_box(void* stream, const stencil::RowSweep& sweep, double* dot_parts) {
  // On an H100, lower tiles are a fifth faster with two fields, and an eighth slower with one.
  using Tall = TileKernel<T, 8>;
  using Low = TileKernel<T, 4>;
  if (sweep.table.fields == 1 && Tall::serves(sweep)) return Tall::launch(stream, sweep, dot_parts);
  if (Low::serves(sweep)) return Low::launch(stream, sweep, dot_parts);
  return ColumnKernel<T>::launch(stream, sweep, dot_parts);
}

std::int64_t run_box_sweep(void* stream, const stencil::RowSweep& sweep, double* dot_parts) {
  const bool is_wide = sweep.table.storage == stencil::Storage::fp64;
  return (is_wide ? launch_box<double> : launch_box<float>)(stream, sweep, dot_parts);
}

}  // namespace sptc::detail::SPTC_BACKEND
