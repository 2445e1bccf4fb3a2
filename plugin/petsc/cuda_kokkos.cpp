#include "petsc/cuda_kokkos.hpp"

#include <dlfcn.h>

#include <optional>
#include <stdexcept>

namespace sptc::plugin {

#ifdef KOKKOS_ENABLE_CUDA

namespace {

std::optional<Kokkos::Cuda> instance;
void* stream_of_instance = nullptr;

}  // namespace

bool kokkos_lacks_its_gpu() {
  int count = 0;
  return cudaGetDeviceCount(&count) != cudaSuccess || count == 0;
}

std::string library_of_another_kokkos() {
  Dl_info common{};
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&Kokkos::finalize), &common);
  dladdr(reinterpret_cast<void*>(&Kokkos::Cuda::impl_finalize), &own);
  return common.dli_fbase != own.dli_fbase ? common.dli_fname : "";
}

std::vector<std::uint64_t> identities_of_gpus() {
  int count = 0;
  std::vector<std::uint64_t> identities;
  for (int gpu = 0; cudaGetDeviceCount(&count) == cudaSuccess && gpu < count; ++gpu) {
    cudaDeviceProp properties{};
    cudaGetDeviceProperties(&properties, gpu);
    identities.push_back(
        std::hash<std::string_view>()({properties.uuid.bytes, sizeof properties.uuid}));
  }
  return identities;
}

bool is_gpu_memory(const void* address) {
  cudaPointerAttributes attributes{};
  return cudaPointerGetAttributes(&attributes, address) == cudaSuccess &&
         (attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged);
}

void initialize_kokkos(int gpu) {
  auto settings = Kokkos::InitializationSettings().set_disable_warnings(true);
  if (gpu >= 0) settings.set_device_id(gpu);
  Kokkos::initialize(settings);
}

int gpu_of_kokkos() { return Kokkos::Cuda().cuda_device(); }

detail::Space space_on(void* stream) {
  if (instance && stream == stream_of_instance) return *instance;
  drop_space_on_stream();
  stream_of_instance = stream;
  return instance.emplace(static_cast<cudaStream_t>(stream));
}

void drop_space_on_stream() {
  // Cached vectors may still be written there.
  if (instance) cudaDeviceSynchronize();
  instance.reset();
}

#else

bool kokkos_lacks_its_gpu() { return false; }

std::string library_of_another_kokkos() { return ""; }
std::vector<std::uint64_t> identities_of_gpus() { return {}; }
bool is_gpu_memory(const void* /*address*/) { return false; }

void initialize_kokkos(int /*gpu*/) { Kokkos::initialize(); }

int gpu_of_kokkos() { return -1; }

detail::Space space_on(void* /*stream*/) { throw std::logic_error("sptc: Kokkos has no CUDA"); }

void drop_space_on_stream() {}

#endif

}  // namespace sptc::plugin
