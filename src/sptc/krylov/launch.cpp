// A pass on a GPU. Each thread block leaves its part of the sums, and the last to end adds them up.
#include <sptc/krylov/launch.hpp>
#include <sptc/mma/handoff.hpp>

namespace sptc::detail::SPTC_BACKEND {

SPTC_WARP double sum_of_warp(double own) {
  SPTC_UNROLL
  for (int bit = 1; bit < mma::warp_size; bit *= 2) own += warp::shuffle(own, warp::lane() ^ bit);
  return own;
}

template <class Pass>
struct PassKernel {
  static constexpr int inputs = krylov::inputs_of<Pass>;
  static constexpr int threads = 256;
  static constexpr int warps = threads / mma::warp_size;
  static constexpr int blocks = inputs > 16 ? 1 : inputs > 8 ? 2 : 3;
  /// The entries whose loads a thread has in flight together.
  static constexpr int batch = inputs > 8 ? 1 : inputs > 4 ? 2 : 4;
  static constexpr int shared_bytes = 8 * (1 + warps * Pass::sums);

  Pass pass;
  krylov::Launch launch;
  std::uint32_t all_blocks;

  SPTC_WARP void go_over_entries(std::uint32_t block, double* sums) const {
    const auto scalars = pass.scalars(*launch.state);
    for (std::int64_t first = std::int64_t{block} * threads * batch + warp::thread();
         first < launch.length; first += std::int64_t{all_blocks} * threads * batch) {
      Array<krylov::Numbers<inputs>, batch> in{};
      SPTC_UNROLL
      for (int b = 0; b < batch; ++b) {
        SPTC_UNROLL
        for (int k = 0; k < inputs; ++k) {
          if (pass.inputs[k] != nullptr && first + b * threads < launch.length)
            in[b][k] = pass.inputs[k][first + b * threads];
        }
      }
      SPTC_UNROLL
      for (int b = 0; b < batch; ++b) {
        if (first + b * threads < launch.length)
          pass.apply(first + b * threads, in[b], scalars, sums);
      }
    }
  }

  /// Says whether this block is the last.
  SPTC_WARP bool leave_parts(std::uint32_t block, const double* sums, double* shared) const {
    SPTC_UNROLL
    for (int s = 0; s < Pass::sums; ++s) {
      const double sum = sum_of_warp(sums[s]);
      if (warp::lane() == 0) shared[1 + s * warps + warp::thread() / mma::warp_size] = sum;
    }
    warp::sync_block();
    if (const int s = warp::thread(); s < Pass::sums) {
      double sum = 0;
      for (int w = 0; w < warps; ++w) sum += shared[1 + s * warps + w];
      warp::publish(launch.parts + s * krylov::most_parts + block, sum);
    }
    warp::sync_block();
    if (warp::thread() == 0)
      shared[0] = warp::arrives_last(&launch.state->arrivals, all_blocks) ? 1 : 0;
    warp::sync_block();
    return shared[0] != 0;
  }

  SPTC_WARP void add_parts() const {
    constexpr int at_once = 4;
    for (int s = warp::thread() / mma::warp_size; s < Pass::sums; s += warps) {
      const double* parts = launch.parts + s * krylov::most_parts;
      double sum = 0;
      for (std::uint32_t p = warp::lane(); p < all_blocks; p += at_once * mma::warp_size) {
        Array<double, at_once> some{};
        SPTC_UNROLL
        for (int k = 0; k < at_once; ++k) {
          if (p + k * mma::warp_size < all_blocks)
            some[k] = warp::poll(parts + p + k * mma::warp_size);
        }
        sum += (some[0] + some[1]) + (some[2] + some[3]);
      }
      sum = sum_of_warp(sum);
      if (warp::lane() == 0) launch.sums[launch.first_sum + s] = sum;
    }
    warp::sync_block();
  }

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    // All threads must have read the state before the last one changes it.
    const bool is_skipped = krylov::is_skipped<Pass>(*launch.state);
    warp::sync_block();
    if (is_skipped) return;
    if (!launch.has_sums) {
      krylov::Numbers<larger(Pass::sums, 1)> sums{};
      go_over_entries(block, sums.items);
      if (std::is_base_of_v<krylov::NoSums, Pass>) return;
      if (!leave_parts(block, sums.items, static_cast<double*>(shared))) return;
      add_parts();
    }
    if (launch.concludes && warp::thread() == 0) pass.conclude(*launch.state, launch.sums);
  }
};

/// Passes with the same number of blocks, as many as a kernel's arguments hold.
template <class Pass>
struct SeveralPasses {
  using One = PassKernel<Pass>;
  static constexpr int threads = One::threads;
  static constexpr int blocks = One::blocks;
  static constexpr int most = 4096 / sizeof(One);

  Array<One, most> each;

  SPTC_WARP void operator()(std::uint32_t block, void* shared) const {
    each[static_cast<int>(block / each[0].all_blocks)](block % each[0].all_blocks, shared);
  }
};

template <class Pass>
PassKernel<Pass> kernel_for(const Pass& pass, const krylov::Launch& launch) {
  using Kernel = PassKernel<Pass>;
  const auto wanted = divide_up<std::int64_t>(launch.length, Kernel::threads * Kernel::batch);
  const int most = smaller(warp::resident_blocks<Kernel>(Kernel::shared_bytes), krylov::most_parts);
  return {pass, launch,
          static_cast<std::uint32_t>(
              launch.has_sums ? 1 : larger<std::int64_t>(smaller<std::int64_t>(wanted, most), 1))};
}

void launch_pass(void* stream, const krylov::AnyPass& pass, const krylov::Launch& launch) {
  std::visit(
      [&](const auto& own) {
        const auto kernel = kernel_for(own, launch);
        warp::launch_blocks(stream, kernel.all_blocks, kernel.shared_bytes, kernel);
      },
      pass);
}

/// A pass over many vectors fills the GPU by itself.
template <class Pass>
void launch_alike(void* stream, const std::vector<krylov::PassCall>& calls) {
  if constexpr (PassKernel<Pass>::inputs > 8) {
    for (const krylov::PassCall& call : calls) launch_pass(stream, *call.pass, call.launch);
  } else {
    SeveralPasses<Pass> kernel{};
    int count = 0;
    for (const krylov::PassCall& call : calls) {
      kernel.each[count++] = kernel_for(std::get<Pass>(*call.pass), call.launch);
      if (count < kernel.most && &call != &calls.back()) continue;
      warp::launch_blocks(stream, count * kernel.each[0].all_blocks, PassKernel<Pass>::shared_bytes,
                          kernel);
      count = 0;
    }
  }
}

void launch_passes(void* stream, const std::vector<krylov::PassCall>& calls) {
  std::visit([&](const auto& first) { launch_alike<std::decay_t<decltype(first)>>(stream, calls); },
             *calls.front().pass);
}

}  // namespace sptc::detail::SPTC_BACKEND
