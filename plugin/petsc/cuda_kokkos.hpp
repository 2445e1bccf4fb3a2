// All of the plugin that only a Kokkos with CUDA can compile.
#pragma once

#include <sptc/core/space.hpp>

namespace sptc::plugin {

constexpr bool kokkos_has_cuda = std::variant_size_v < detail::Space >> 1;

/// A Kokkos with CUDA cannot start without a GPU, even to work on the host.
bool kokkos_lacks_its_gpu();

/// One without CUDA, whose functions have displaced those of ours; otherwise empty.
std::string library_of_another_kokkos();

/// Of those that this rank sees; the same GPU has the same in every process.
std::vector<std::uint64_t> identities_of_gpus();

/// Unlike PetscGetMemType, it knows before PETSc has started the GPU.
bool is_gpu_memory(const void* address);

/// On this GPU; if it is negative, on the one that Kokkos picks.
void initialize_kokkos(int gpu);
/// That of a Kokkos which has been started; -1 if it has no CUDA.
int gpu_of_kokkos();

/// The instance on a CUDA stream. It is kept until another stream is named, or it is dropped.
detail::Space space_on(void* stream);
void drop_space_on_stream();

}  // namespace sptc::plugin
