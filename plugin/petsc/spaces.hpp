// Where the plugin works: starts Kokkos and the GPU, and runs kernels there under PETSc's log.
#pragma once

#include <functional>

#include <sptc/core/space.hpp>

#include "petsc/objects.hpp"

namespace sptc::plugin {

using detail::Executor;

/// -sptc_device. What is `emulated` is the GPU's memory: a second copy of everything, on the host.
enum class DeviceOption { automatic, gpu, host, emulated };

/// Fails if this build cannot serve it.
PetscErrorCode set_device_option(DeviceOption option);
DeviceOption device_option();

/// These three start nothing, and are the same on all ranks. Where ranks hand their rows over, the
/// last two hold only in a leader's work.
bool is_built_and_told_to_use_gpu();
bool may_use_gpu();
bool uses_gpu_at_any_size();
/// Runs a leader's work, or from within that, work that all ranks share.
PetscErrorCode as_leader(bool leads, const std::function<PetscErrorCode()>& body);

/// Whether PETSc's messages take the GPU's memory.
bool messages_take_gpu_memory();

/// If an object with so many rows on this rank is likely to need the GPU, that starts in the
/// background.
void expect_rows(std::int64_t rows);

/// False for one that is emulated.
bool is_real_gpu(bool on_gpu);

/// Starts Kokkos and, if it is asked for, the GPU. If that is impossible, `obstacle` says why.
PetscErrorCode try_to_start(bool on_gpu, std::string* obstacle);
/// The same, but an obstacle is an error.
PetscErrorCode start_kokkos();

/// Once started. On the GPU, it works on PETSc's stream.
detail::Space space_of(bool on_gpu);

/// While the body runs, that is this instance.
PetscErrorCode with_gpu_space(const detail::Space& space,
                              const std::function<PetscErrorCode()>& body);

/// Counts the copies and reductions for which the host has waited.
std::int64_t& waits_for_gpu();

/// Does nothing unless the GPU has been started.
PetscErrorCode wait_for_gpu();

/// Starts Kokkos if need be.
PetscErrorCode with_executor(bool on_gpu, const std::function<PetscErrorCode(Executor&)>& body);

/// Runs code that launches kernels and may throw.
PetscErrorCode logged(bool on_gpu, const std::function<void()>& body);
PetscErrorCode log_flops(bool on_gpu, PetscLogDouble flops);

/// These wait, and are counted in PETSc's log.
PetscErrorCode copy_to_gpu(void* to, const void* from, std::int64_t bytes);
PetscErrorCode copy_from_gpu(void* to, const void* from, std::int64_t bytes);

/// Whatever holds memory from Kokkos must give it back before Kokkos or PETSc's stream ends, even
/// if the program has not destroyed its owner.
class KokkosMemoryHolder {
 public:
  KokkosMemoryHolder(const KokkosMemoryHolder&) = delete;
  KokkosMemoryHolder& operator=(const KokkosMemoryHolder&) = delete;

  virtual void release_memory() = 0;

 protected:
  KokkosMemoryHolder();
  ~KokkosMemoryHolder();
};

}  // namespace sptc::plugin
