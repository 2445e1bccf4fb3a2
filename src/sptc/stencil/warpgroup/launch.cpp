// Chooses among Hopper's kernels.
#include <sptc/stencil/launch.hpp>

#include <sptc/stencil/warpgroup/marching.hpp>
#include <sptc/stencil/warpgroup/tiled.hpp>

namespace sptc::detail::SPTC_BACKEND {
namespace {

template <class T, bool Volume>
void launch_tiles(void* stream, const stencil::Sweep& sweep,
                  const stencil::warpgroup::Tables& tables) {
  if constexpr (warp::has_warpgroups) {
    using Kernel = TiledKernel<T, Volume>;
    const auto across = [&](int axis, int size) {
      return divide_up<std::uint32_t>(sweep.axis[axis].extent, size);
    };
    const std::uint32_t x = across(0, stencil::warpgroup::tile_width);
    const std::uint32_t y = across(1, Kernel::height);
    Kernel kernel{
        sweep, tables.layout, tables.memory, tables.excess, x, y, x * y * across(2, Kernel::depth)};
    const int bytes = tables.layout.shared_bytes();
    kernel.launched = smaller<std::uint32_t>(kernel.tiles, warp::resident_blocks<Kernel>(bytes));
    warp::launch_blocks(stream, kernel.launched, bytes, kernel);
  }
}

template <class T, bool Large>
void launch_marches(void* stream, const stencil::Sweep& sweep, const stencil::band::Band& band,
                    const stencil::warpgroup::Rows& rows) {
  if constexpr (warp::has_warpgroups) {
    using Kernel = MarchingKernel<T, Large>;
    constexpr int bytes = sizeof(typename Kernel::Shared);
    const auto march =
        stencil::warpgroup::plan_march(sweep, band, rows, warp::resident_blocks<Kernel>(bytes));
    warp::launch_blocks(stream, march.blocks(), bytes, Kernel{sweep, march});
  }
}

}  // namespace

bool has_warpgroup_kernels() { return warp::has_warpgroups; }

void run_marching_groups(void* stream, const stencil::Sweep& sweep, const stencil::band::Band& band,
                         const stencil::warpgroup::Rows& rows) {
  if (sweep.storage != stencil::Storage::f16)
    return launch_marches<float, false>(stream, sweep, band, rows);
  (rows.large ? launch_marches<Half, true> : launch_marches<Half, false>)(stream, sweep, band,
                                                                          rows);
}

void run_tiled_groups(void* stream, const stencil::Sweep& sweep,
                      const stencil::warpgroup::Tables& tables) {
  const bool volume = tables.layout.volume;
  if (sweep.storage == stencil::Storage::f16)
    return (volume ? launch_tiles<Half, true> : launch_tiles<Half, false>)(stream, sweep, tables);
  (volume ? launch_tiles<float, true> : launch_tiles<float, false>)(stream, sweep, tables);
}

}  // namespace sptc::detail::SPTC_BACKEND
