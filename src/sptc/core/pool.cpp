#include <sptc/core/pool.hpp>

#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>

#include <sptc/core/parallel.hpp>
#include <sptc/core/transfer.hpp>

namespace sptc::detail {
namespace {

std::atomic<std::int64_t> pooled_bytes{0};
std::atomic<std::int64_t> pooled_peak{0};

std::shared_ptr<void> allocate_in(const HostExec& exec, std::int64_t bytes) {
  const auto view =
      std::make_shared<Buffer<char, HostExec>>(uninitialized<char>(exec, "sptc::pool", bytes));
  return {view, view->data()};
}

#ifdef KOKKOS_ENABLE_CUDA

struct OpenScope {
  cudaMemPool_t pool;
  cudaStream_t stream;
};

thread_local std::optional<OpenScope> open_scope;

void require_of_pool(cudaError_t error, const std::string& task) {
  if (error == cudaSuccess) return;
  // Or the next launch would report it.
  static_cast<void>(cudaGetLastError());
  throw std::runtime_error("sptc: " + task + " on the GPU: " + cudaGetErrorString(error));
}

cudaMemPool_t pool_of(const Kokkos::Cuda& exec) {
  static std::mutex one_at_a_time;
  static std::map<int, cudaMemPool_t> pools;
  const std::lock_guard lock(one_at_a_time);
  cudaMemPool_t& pool = pools[exec.cuda_device()];
  if (pool != nullptr) return pool;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = exec.cuda_device();
  std::uint64_t kept = UINT64_MAX;
  require_of_pool(cudaMemPoolCreate(&pool, &properties), "making a pool");
  require_of_pool(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept),
                  "making a pool");
  return pool;
}

std::shared_ptr<void> allocate_in(const Kokkos::Cuda& exec, std::int64_t bytes) {
  cudaMemPool_t pool = pool_of(exec);
  void* memory = nullptr;
  require_of_pool(
      cudaMallocFromPoolAsync(&memory, bytes, pool, static_cast<cudaStream_t>(stream_of(exec))),
      "allocating " + std::to_string(bytes) + " bytes");
  return {memory, [pool](void* freed) {
            if (open_scope && open_scope->pool == pool) {
              cudaFreeAsync(freed, open_scope->stream);
              return;
            }
            cudaDeviceSynchronize();
            cudaFree(freed);
            cudaMemPoolTrimTo(pool, 0);
          }};
}

#endif

/// A small copy is not worth the pinned buffers.
void copy_between(const Space& space, void* to, const void* from, std::int64_t bytes,
                  [[maybe_unused]] bool upward) {
  if (bytes == 0) return;
#ifdef KOKKOS_ENABLE_CUDA
  if (const auto* gpu = std::get_if<Kokkos::Cuda>(&space)) {
    auto* stream = static_cast<cudaStream_t>(stream_of(*gpu));
    if (bytes >= 1 << 20)
      return (upward ? upload : download)({{}, true, 0, stream}, to, from, bytes);
    require_of_pool(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying");
    return require_of_pool(cudaStreamSynchronize(stream), "copying");
  }
#endif
  wait_for(space);
  std::memcpy(to, from, bytes);
}

}  // namespace

PoolScope::PoolScope([[maybe_unused]] const Space& space) {
#ifdef KOKKOS_ENABLE_CUDA
  const auto* gpu = std::get_if<Kokkos::Cuda>(&space);
  is_outermost_ = gpu != nullptr && !open_scope;
  if (is_outermost_) open_scope = OpenScope{pool_of(*gpu), gpu->cuda_stream()};
#endif
}

PoolScope::~PoolScope() {
  if (!is_outermost_) return;
#ifdef KOKKOS_ENABLE_CUDA
  std::uint64_t reserved = 0;
  cudaMemPoolGetAttribute(open_scope->pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
  if (reserved > 0) {
    cudaStreamSynchronize(open_scope->stream);
    cudaMemPoolTrimTo(open_scope->pool, 0);
  }
  open_scope.reset();
#endif
}

std::shared_ptr<void> allocate_pooled(const Space& space, std::int64_t bytes) {
  // No array is null, so that null can stand for none.
  std::shared_ptr<void> memory = std::visit(
      [&](const auto& exec) { return allocate_in(exec, std::max<std::int64_t>(bytes, 1)); }, space);
  const std::int64_t held = pooled_bytes += bytes;
  for (std::int64_t peak = pooled_peak; peak < held;) {
    if (pooled_peak.compare_exchange_weak(peak, held)) break;
  }
  return {memory.get(), [memory, bytes](void* /*freed*/) { pooled_bytes -= bytes; }};
}

PoolUse take_pool_use() {
  const std::int64_t bytes = pooled_bytes;
  return {bytes, pooled_peak.exchange(bytes)};
}

void copy_to_space(const Space& space, void* to, const void* from, std::int64_t bytes) {
  copy_between(space, to, from, bytes, true);
}

void copy_to_host(const Space& space, void* to, const void* from, std::int64_t bytes) {
  copy_between(space, to, from, bytes, false);
}

}  // namespace sptc::detail
