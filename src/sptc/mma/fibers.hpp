// Runs the threads of a block as fibers on one host thread.
#pragma once

#include <cstdint>
#include <functional>

namespace sptc::detail::mma::emulated {

/// Acts for the whole warp once all lanes wait for it; `operands[l]` is what lane l passed.
using Collective = void (*)(void* const* operands);

/// Calls `body(block)` in each thread of `warps` warps, for block = 0 to blocks - 1, and returns
/// when all are done. A warp runs as far as it can before the next starts. Passes on any exception;
/// throws std::logic_error if lanes wait for different collectives, or only some warps at a
/// barrier.
void run_threads(std::int64_t blocks, int warps, const std::function<void(std::int64_t)>& body);

/// The number of the caller in its block, and in its warp.
int thread();
int lane();

/// Suspends the calling lane until all of its warp have arrived and `collective` has run.
void meet(Collective collective, void* operand);

/// Suspends the calling thread until all of its block have arrived.
void sync_block();

/// For a whole warp: lets the block's other warps run.
void pause();

}  // namespace sptc::detail::mma::emulated
