// Copies between ordinary host memory and an executor's.
#pragma once

#include <future>

#include <sptc/core/executor.hpp>

namespace sptc::detail {

/// These follow the executor's work so far, and return when the copy is complete. A large one goes
/// through pinned buffers, which several threads fill or empty while the GPU serves the others.
void upload(const Executor& executor, void* to, const void* from, std::int64_t bytes);
void download(const Executor& executor, void* to, const void* from, std::int64_t bytes);

/// Starts the GPU and pins those buffers, which otherwise the first copy does. Any thread may call
/// it.
void prepare_transfers(int gpu);

/// Returns at once, and the executor may be given other work meanwhile. The copy begins once the
/// one before, if that is valid, has ended. Both arrays must outlive it.
std::shared_future<void> start_upload(const Executor& executor, void* to, const void* from,
                                      std::int64_t bytes, const std::shared_future<void>& before);

}  // namespace sptc::detail
