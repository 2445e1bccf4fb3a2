#include <sptc/core/pooled_patterns.hpp>

#include <numeric>

#ifdef KOKKOS_ENABLE_CUDA
#include <cub/device/device_radix_sort.cuh>
#endif

namespace sptc::detail {

Offsets offsets_of(const Space& space, const Pooled<std::int32_t>& counts) {
  const std::int32_t* count = counts.data();
  return offsets_of(
      space, "sptc::offsets", counts.size(), KOKKOS_LAMBDA(std::int64_t i) { return count[i]; });
}

void sort_by_key(const Space& space, Pooled<std::uint32_t>& keys, Pooled<std::uint32_t>& values,
                 std::uint32_t largest) {
  const std::int64_t count = keys.size();
  Pooled<std::uint32_t> other_keys(space, count);
  Pooled<std::uint32_t> other_values(space, count);
#ifdef KOKKOS_ENABLE_CUDA
  if (const auto* gpu = std::get_if<Kokkos::Cuda>(&space)) {
    cub::DoubleBuffer<std::uint32_t> key_pair(keys.data(), other_keys.data());
    cub::DoubleBuffer<std::uint32_t> value_pair(values.data(), other_values.data());
    std::size_t bytes = 0;
    const auto sort = [&](void* work) {
      const cudaError_t error = cub::DeviceRadixSort::SortPairs(
          work, bytes, key_pair, value_pair, static_cast<std::uint32_t>(count), 0,
          32 - __builtin_clz(largest | 1U), gpu->cuda_stream());
      if (error != cudaSuccess)
        throw std::runtime_error(std::string("sptc: a sort failed: ") + cudaGetErrorString(error));
    };
    sort(nullptr);
    sort(Pooled<char>(space, static_cast<std::int64_t>(bytes)).data());
    if (key_pair.selector != 0) keys = other_keys;
    if (value_pair.selector != 0) values = other_values;
    return;
  }
#endif
  wait_for(space);
  std::vector<std::uint32_t> next(std::size_t{largest} + 2);
  for (std::int64_t i = 0; i < count; ++i) ++next[keys.data()[i] + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (std::int64_t i = 0; i < count; ++i) {
    const std::uint32_t place = next[keys.data()[i]]++;
    other_keys.data()[place] = keys.data()[i];
    other_values.data()[place] = values.data()[i];
  }
  keys = other_keys;
  values = other_values;
}

}  // namespace sptc::detail
