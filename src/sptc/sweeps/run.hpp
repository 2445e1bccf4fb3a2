// Runs a task of launch.hpp in the way that its place calls for. On a GPU it does not wait.
#pragma once

#include <sptc/core/kernel_label.hpp>
#include <sptc/core/place.hpp>
#include <sptc/sweeps/host.hpp>

namespace sptc::detail::sweeps {

template <class Task>
void run(const Place& place, const char* name, const Task& task) {
  void* stream = place.stream();
  const KernelLabel label(name);
#ifdef KOKKOS_ENABLE_CUDA
  if (is_gpu_space(place.space)) return gpu::run_sweep_task(stream, task);
#endif
  place.emulated ? emulated::run_sweep_task(stream, task) : run_on_host(task);
}

}  // namespace sptc::detail::sweeps
