// A chain of updates on a GPU.
#include <sptc/krylov/update_chain.hpp>
#include <sptc/mma/block.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <class Scalar>
struct ChainKernel {
  using Chain = krylov::UpdateChain<Scalar>;
  static constexpr int threads = 256;
  static constexpr int blocks = 4;
  /// The entries of a thread. All their loads are in flight before the first is used.
  static constexpr int batch = 2;

  Chain chain;
  std::int64_t length;

  SPTC_WARP void operator()(std::uint32_t block, void* /*shared*/) const {
    const std::int64_t first = std::int64_t{block} * threads * batch + warp::thread();
    Array<Array<Scalar, batch>, Chain::most_terms> in;
    SPTC_UNROLL
    for (int l = 0; l < Chain::most_terms; ++l) {
      const Scalar* x = l < chain.count ? chain.links[l].term.x : nullptr;
      SPTC_UNROLL
      for (int b = 0; b < batch; ++b)
        in[l][b] = x != nullptr && first + b * threads < length ? x[first + b * threads] : 0;
    }
    Array<Scalar, batch> before{};
    Array<Scalar, batch> sums{};
    SPTC_UNROLL
    for (int l = 0; l < Chain::most_terms; ++l) {
      if (l == chain.count) return;
      const typename Chain::Link& link = chain.links[l];
      const bool starts_sum = l == 0 || chain.links[larger(l - 1, 0)].ends_sum;
      SPTC_UNROLL
      for (int b = 0; b < batch; ++b) {
        // Adding minus zero changes nothing, not even the sign of a zero.
        const Scalar so_far = starts_sum ? static_cast<Scalar>(-0.0) : sums[b];
        if (starts_sum) before[b] = sums[b];
        sums[b] = so_far + link.term.factor * (link.term.x != nullptr ? in[l][b] : before[b]);
        if (link.y != nullptr && first + b * threads < length)
          link.y[first + b * threads] = sums[b];
      }
    }
  }
};

void launch_chain(void* stream, krylov::AnyChain chain, std::int64_t length) {
  std::visit(
      [&](const auto* own) {
        using Kernel = ChainKernel<decltype(own->links[0].term.factor)>;
        const auto blocks = divide_up<std::int64_t>(length, Kernel::threads * Kernel::batch);
        warp::launch_blocks(stream, static_cast<std::uint32_t>(blocks), 0, Kernel{*own, length});
      },
      chain);
}

}  // namespace sptc::detail::SPTC_BACKEND
