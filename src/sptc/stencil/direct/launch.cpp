// The kernels of `direct` that take a list of terms.
#include <sptc/stencil/launch.hpp>

#include <sptc/stencil/direct/blocked.hpp>
#include <sptc/stencil/direct/gather.hpp>

namespace sptc::detail::SPTC_BACKEND {

struct BlockTeam {
  static constexpr int size = 256;
  static constexpr int batch = 4;

  static SPTC_WARP int rank() { return warp::thread(); }
  static SPTC_WARP void sync() { warp::sync_block(); }

  /// There is no division after the first point.
  template <class Body>
  static SPTC_WARP void for_cells(const stencil::Point& box, const Body& body) {
    const auto split = [&](int i) {
      return stencil::Point{i % box[0], i / box[0] % box[1], i / box[0] / box[1]};
    };
    const stencil::Point stride = split(size);
    for (stencil::Point p = split(rank()); p[2] < box[2];) {
      body(p);
      p = {p[0] + stride[0], p[1] + stride[1], p[2] + stride[2]};
      if (p[0] >= box[0]) p = {p[0] - box[0], p[1] + 1, p[2]};
      if (p[1] >= box[1]) p = {p[0], p[1] - box[1], p[2] + 1};
    }
  }
};

template <class T>
struct BlockedKernel {
  static constexpr int threads = BlockTeam::size;
  static constexpr int blocks = 3;

  stencil::Blocking blocking;

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    stencil::BlockedTile<T, BlockTeam>(blocking, block, shared).run();
  }
};

void run_blocked(void* stream, const stencil::Blocking& blocking) {
  stencil::with_storage(blocking.sweep.storage, [&](auto value) {
    using Kernel = BlockedKernel<decltype(value)>;
    warp::resident_blocks<Kernel>(blocking.scratch_bytes);
    warp::launch_blocks(stream, static_cast<std::uint32_t>(blocking.tiles), blocking.scratch_bytes,
                        Kernel{blocking});
  });
}

void run_gather(void* stream, const stencil::Sweep& sweep, const stencil::TermTable& table) {
  const auto launch = [&](const auto& kernel) {
    warp::launch_blocks(stream, kernel.count(), 0, kernel);
  };
  stencil::with_storage(sweep.storage, [&](auto value) {
    using T = decltype(value);
    if (sweep.coefficients.origin == nullptr) return launch(GatherKernel<T, false>(sweep, table));
    launch(GatherKernel<T, true>(sweep, table));
  });
}

}  // namespace sptc::detail::SPTC_BACKEND
