// The kernels of `direct` that take a list of terms or of points.
#include <sptc/stencil/launch.hpp>

#include <sptc/stencil/direct/blocked.hpp>
#include <sptc/stencil/direct/gather.hpp>

namespace sptc::detail::SPTC_BACKEND {

struct BlockTeam {
  static constexpr int size = 256;
  static constexpr int lanes = mma::warp_size;
  static constexpr int batch = 8;

  static SPTC_WARP int rank() { return warp::thread(); }
  static SPTC_WARP void sync() { warp::sync_block(); }

  /// One thread's points of a box, with no division after the first.
  class Walk {
   public:
    SPTC_WARP explicit Walk(const stencil::Point& box)
        : box_(box), stride_(split(size)), p_(split(rank())) {}

    SPTC_WARP bool done() const { return p_[2] >= box_[2]; }
    SPTC_WARP stencil::Point take() {
      const stencil::Point taken = p_;
      p_ = {p_[0] + stride_[0], p_[1] + stride_[1], p_[2] + stride_[2]};
      if (p_[0] >= box_[0]) p_ = {p_[0] - box_[0], p_[1] + 1, p_[2]};
      if (p_[1] >= box_[1]) p_ = {p_[0], p_[1] - box_[1], p_[2] + 1};
      return taken;
    }

   private:
    SPTC_WARP stencil::Point split(unsigned i) const {
      const unsigned row = i / box_[0];
      return {static_cast<int>(i % box_[0]), static_cast<int>(row % box_[1]),
              static_cast<int>(row / box_[1])};
    }

    stencil::Point box_;
    stencil::Point stride_;
    stencil::Point p_;
  };

  template <class Body>
  static SPTC_WARP void for_cells(const stencil::Point& box, const Body& body) {
    for (Walk walk(box); !walk.done();) body(walk.take());
  }

  /// Has a batch of loads in flight.
  template <class To, class ValueAt>
  static SPTC_WARP void fill(To* to, const stencil::Point& box, const ValueAt& value_at) {
    const int count = box[0] * box[1] * box[2];
    Walk walk(box);
    for (int cell = rank(); cell < count; cell += batch * size) {
      Array<decltype(value_at(box)), batch> values{};
      SPTC_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (cell + i * size < count) values[i] = value_at(walk.take());
      }
      SPTC_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (cell + i * size < count) to[cell + i * size] = values[i];
      }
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

template <class T>
struct PointKernel {
  static constexpr int threads = 128;
  static constexpr int blocks = 1;

  stencil::PointSweep sweep;

  SPTC_WARP void operator()(std::uint32_t block, void* /*shared*/) const {
    const std::uint32_t site = block * threads + warp::thread();
    if (site < static_cast<std::uint32_t>(sweep.sites.count))
      sweep.visit<T>(static_cast<int>(site));
  }
};

void run_points(void* stream, const stencil::PointSweep& sweep) {
  stencil::with_storage(sweep.storage, [&](auto value) {
    using Kernel = PointKernel<decltype(value)>;
    warp::launch_blocks(stream, divide_up(sweep.sites.count, int{Kernel::threads}), 0,
                        Kernel{sweep});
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
