// Sends a pass to a GPU, or runs it on a CPU.
#include <algorithm>
#include <numeric>

#include <sptc/krylov/launch.hpp>
#include <sptc/mma/dispatch.hpp>

namespace sptc::detail::krylov {
namespace {

template <class Pass>
void sum_on_host(const Executor& executor, const Pass& pass, const Launch& launch) {
  const std::int64_t share =
      std::max<std::int64_t>(divide_up<std::int64_t>(launch.length, most_parts), 4096);
  const std::int64_t parts = divide_up(launch.length, share);
  const auto scalars = pass.scalars(*launch.state);
  executor.for_each(parts, [&](std::int64_t part) {
    const Pass own = pass;
    Numbers<larger(Pass::sums, 1)> sums{};
    for (std::int64_t i = part * share, end = std::min(i + share, launch.length); i < end; ++i) {
      Numbers<inputs_of<Pass>> in;
      for (int k = 0; k < inputs_of<Pass>; ++k)
        in[k] = own.inputs[k] != nullptr ? own.inputs[k][i] : 0;
      own.apply(i, in, scalars, sums.items);
    }
    for (int s = 0; s < Pass::sums; ++s) launch.parts[s * most_parts + part] = sums[s];
  });
  for (int s = 0; s < Pass::sums; ++s) {
    const double* first = launch.parts + s * most_parts;
    launch.sums[launch.first_sum + s] = std::accumulate(first, first + parts, 0.0);
  }
}

}  // namespace

void run_pass(const Executor& executor, const AnyPass& pass, const Launch& launch) {
  if (executor.gpu || executor.emulates)
    return SPTC_KERNEL("krylov::pass", launch_pass)(executor.stream, pass, launch);
  std::visit(
      [&](const auto& own) {
        if (is_skipped<std::decay_t<decltype(own)>>(*launch.state)) return;
        if (!launch.has_sums) sum_on_host(executor, own, launch);
        if (launch.concludes) own.conclude(*launch.state, launch.sums);
      },
      pass);
}

void run_passes(const Executor& executor, const std::vector<PassCall>& calls) {
  if (executor.gpu || executor.emulates)
    return SPTC_KERNEL("krylov::passes", launch_passes)(executor.stream, calls);
  for (const PassCall& call : calls) run_pass(executor, *call.pass, call.launch);
}

}  // namespace sptc::detail::krylov
