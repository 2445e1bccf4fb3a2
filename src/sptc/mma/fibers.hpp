// Runs the 32 lanes of a warp as fibers on one host thread.
#pragma once

#include <cstdint>
#include <functional>

namespace sptc::detail::mma::emulated {

/// Acts for the whole warp once all lanes wait for it; `operands[l]` is what lane l passed.
using Collective = void (*)(void* const* operands);

/// Calls `body(warp)` in each of 32 lanes, for warp = 0 to warps - 1, and returns when all are
/// done. Passes on any exception; throws std::logic_error if lanes wait for different collectives.
void run_lanes(std::int64_t warps, const std::function<void(std::int64_t)>& body);

/// The number of the calling lane.
int lane();

/// Suspends the calling lane until all have arrived and `collective` has run.
void meet(Collective collective, void* operand);

}  // namespace sptc::detail::mma::emulated
