#include <sptc/core/transfer.hpp>

#include <cstring>

#ifdef SPTC_WITH_CUDA
#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <stdexcept>
#include <vector>

#include <sptc/core/host_threads.hpp>
#endif

namespace sptc::detail {
namespace {

struct Copy {
  char* to;
  const char* from;
  std::int64_t bytes;
  bool upward;
  int gpu = -1;  ///< none
};

#ifdef SPTC_WITH_CUDA

constexpr std::int64_t chunk_bytes = 1 << 20;

void require_copied(cudaError_t error) {
  if (error != cudaSuccess)
    throw std::runtime_error(std::string("sptc: copying to or from the GPU: ") +
                             cudaGetErrorString(error));
}

/// One thread's pair of pinned chunks, each with a stream.
struct Channel {
  char* pinned = nullptr;
  std::array<cudaStream_t, 2> streams{};

  void open() {
    if (pinned != nullptr) return;
    for (cudaStream_t& stream : streams)
      require_copied(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    require_copied(cudaMallocHost(&pinned, 2 * chunk_bytes));
  }

  /// While one chunk travels, the host copies the other.
  void carry(const Copy& copy, std::int64_t first, std::int64_t end) {
    require_copied(cudaSetDevice(copy.gpu));
    open();
    for (std::int64_t chunk = first; chunk < end + 2; ++chunk) {
      char* buffer = pinned + chunk % 2 * chunk_bytes;
      cudaStream_t stream = streams[chunk % 2];
      const auto size = [&](std::int64_t at) { return std::min(chunk_bytes, copy.bytes - at); };
      require_copied(cudaStreamSynchronize(stream));
      if (const std::int64_t at = (chunk - 2) * chunk_bytes; !copy.upward && chunk >= first + 2)
        std::memcpy(copy.to + at, buffer, size(at));
      if (chunk >= end) continue;
      const std::int64_t at = chunk * chunk_bytes;
      if (copy.upward) std::memcpy(buffer, copy.from + at, size(at));
      require_copied(cudaMemcpyAsync(copy.upward ? copy.to + at : buffer,
                                     copy.upward ? buffer : copy.from + at, size(at),
                                     cudaMemcpyDefault, stream));
    }
  }
};

std::mutex one_copy_at_a_time;
std::map<int, std::array<Channel, most_host_threads>> channels_of_gpus;

void copy_in_chunks(const Copy& copy) {
  const std::lock_guard lock(one_copy_at_a_time);
  auto& channels = channels_of_gpus[copy.gpu];
  const std::int64_t chunks = (copy.bytes + chunk_bytes - 1) / chunk_bytes;
  share_among_threads(chunks, std::min<std::int64_t>(chunks / 2, usable_cores()),
                      [&](int thread, std::int64_t first, std::int64_t end) {
                        channels[thread].carry(copy, first, end);
                      });
}

#endif

/// Waits for the executor, whose work may use either array.
Copy ready([[maybe_unused]] const Executor& executor, void* to, const void* from,
           std::int64_t bytes, bool upward) {
  Copy copy{static_cast<char*>(to), static_cast<const char*>(from), bytes, upward};
#ifdef SPTC_WITH_CUDA
  if (executor.gpu) {
    require_copied(cudaGetDevice(&copy.gpu));
    require_copied(cudaStreamSynchronize(static_cast<cudaStream_t>(executor.stream)));
  }
#endif
  return copy;
}

void carry_out(const Copy& copy) {
  if (copy.bytes == 0) return;
#ifdef SPTC_WITH_CUDA
  if (copy.gpu >= 0) return copy_in_chunks(copy);
#endif
  std::memcpy(copy.to, copy.from, copy.bytes);
}

}  // namespace

void select_gpu([[maybe_unused]] int number) {
#ifdef SPTC_WITH_CUDA
  if (const cudaError_t error = cudaSetDevice(number); error != cudaSuccess)
    throw std::runtime_error(std::string("sptc: selecting the GPU: ") + cudaGetErrorString(error));
#endif
}

void prepare_transfers(int gpu) {
  select_gpu(gpu);
#ifdef SPTC_WITH_CUDA
  const std::lock_guard lock(one_copy_at_a_time);
  for (int thread = 0; thread < std::min(usable_cores(), most_host_threads); ++thread)
    channels_of_gpus[gpu][thread].open();
#endif
}

void upload(const Executor& executor, void* to, const void* from, std::int64_t bytes) {
  carry_out(ready(executor, to, from, bytes, true));
}

void download(const Executor& executor, void* to, const void* from, std::int64_t bytes) {
  carry_out(ready(executor, to, from, bytes, false));
}

std::shared_future<void> start_upload(const Executor& executor, void* to, const void* from,
                                      std::int64_t bytes, const std::shared_future<void>& before) {
  return std::async(std::launch::async, [before, copy = ready(executor, to, from, bytes, true)] {
    if (before.valid()) before.get();
    carry_out(copy);
  });
}

}  // namespace sptc::detail
