#include "petsc/spaces.hpp"

#include <cstdlib>
#include <future>
#include <mutex>
#include <unordered_set>
#include <vector>

#include <sptc/core/requests.hpp>
#include <sptc/core/transfer.hpp>

#include "petsc/cuda_kokkos.hpp"
#include "petsc/gpus.hpp"
#if SPTC_PETSC_HAS_CUDA
#include <petscdevice_cuda.h>
#endif

namespace sptc::plugin {
namespace {

constexpr bool built_for_gpu = kokkos_has_cuda;
/// Those of a matrix that is worth a copy on the GPU, if its rows are short.
constexpr std::int64_t least_rows_for_an_early_start = 20'000;

DeviceOption chosen_device = DeviceOption::automatic;
/// Since PetscInitialize.
bool started = false;
bool kokkos_is_ours = false;
bool kokkos_has_ended = false;
/// PETSc's, when it was last asked.
void* current_stream = nullptr;
/// Why the GPU that was started is of no use; empty if it is.
std::string gpu_obstacle;
bool is_leading = false;
/// Whether the GPU and the stream are PETSc's. Otherwise the stream is CUDA's default one.
bool follows_petsc = false;
const detail::Space* lent_space = nullptr;
std::future<void> early_start;

struct Holders {
  std::mutex mutex;
  std::unordered_set<KokkosMemoryHolder*> live;
};

/// Never destroyed: PETSc's objects and Kokkos may outlast any static object.
Holders& holders() {
  static auto* const only = new Holders;
  return *only;
}

void end_kokkos_at_exit() {
  std::atexit([] {
    if (Kokkos::is_initialized()) Kokkos::finalize();
  });
}

PetscErrorCode release_all_memory() {
  // One holder may destroy another.
  auto& live = holders().live;
  for (KokkosMemoryHolder* holder : std::vector(live.begin(), live.end())) {
    if (live.count(holder) > 0) holder->release_memory();
  }
  drop_space_on_stream();
  started = false;
  return PETSC_SUCCESS;
}

/// Also makes the GPU that PETSc has chosen for this rank the current one.
PetscErrorCode find_stream() {
  PetscFunctionBegin;
#if SPTC_PETSC_HAS_CUDA
  cudaStream_t stream = nullptr;
  PetscCheck(
      follows_petsc || !PetscDeviceInitialized(PETSC_DEVICE_CUDA), PETSC_COMM_SELF, PETSC_ERR_SUP,
      "sptc has spread this node's ranks over its GPUs, and PETSc has since started on another; "
      "-device_select -1 makes sptc follow PETSc");
  if (follows_petsc) PetscCall(PetscDeviceInitialize(PETSC_DEVICE_CUDA));
  if (follows_petsc) PetscCall(PetscGetCurrentCUDAStream(&stream));
  current_stream = stream;
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_gpu(int* gpu) {
  PetscFunctionBegin;
  *gpu = own_choice_of_gpu();
#if SPTC_PETSC_HAS_CUDA
  follows_petsc = *gpu < 0 || PetscDeviceInitialized(PETSC_DEVICE_CUDA);
  if (!follows_petsc) PetscFunctionReturn(PETSC_SUCCESS);
  PetscDeviceContext context = nullptr;
  PetscDevice device = nullptr;
  PetscInt number = 0;
  PetscCall(find_stream());
  PetscCall(PetscDeviceContextGetCurrentContext(&context));
  PetscCall(PetscDeviceContextGetDevice(context, &device));
  PetscCall(PetscDeviceGetDeviceId(device, &number));
  *gpu = static_cast<int>(number);
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

std::string why_no_use(int gpu) {
  if (follows_petsc && gpu != gpu_of_kokkos()) {
    return "the program has started Kokkos on GPU " + std::to_string(gpu_of_kokkos()) +
           ", and PETSc uses GPU " + std::to_string(gpu) + "; -device_select can make them agree";
  }
  return detail::why_too_old(
      std::visit([](const auto& exec) { return detail::device_of(exec).capability; },
                 space_on(current_stream)));
}

/// A program may start PETSc again, but Kokkos starts only once. So if nobody has started it, it is
/// ours, and ends with the process.
PetscErrorCode start() {
  static bool watches_kokkos = false;
  int gpu = -1;

  PetscFunctionBegin;
  if (built_for_gpu) PetscCall(find_gpu(&gpu));
  PetscCall(guarded([gpu] {
    if (!Kokkos::is_initialized()) {
      initialize_kokkos(gpu);
      kokkos_is_ours = true;
      end_kokkos_at_exit();
    }
    gpu_obstacle = built_for_gpu ? why_no_use(gpu) : "";
    if (std::exchange(watches_kokkos, true)) return;
    Kokkos::push_finalize_hook([] {
      static_cast<void>(release_all_memory());
      kokkos_has_ended = true;
    });
  }));
  // PETSc runs these callbacks last first, so ours comes before that which ends the stream.
  PetscCall(PetscRegisterFinalize([] {
    // Again, so as to come before the static objects that have been made since. Kokkos Kernels has
    // some that Kokkos uses at its end.
    if (kokkos_is_ours) end_kokkos_at_exit();
    return release_all_memory();
  }));
  started = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

std::string why_no_kokkos() {
#if KOKKOS_VERSION >= 30700
  kokkos_has_ended = kokkos_has_ended || Kokkos::is_finalized();
#endif
  if (kokkos_has_ended) return "Kokkos has been finalized, and cannot start again";
  static const std::string other = library_of_another_kokkos();
  if (!other.empty())
    return "the program loads another Kokkos, " + other + "; build sptc with a static one";
  static const bool lacks_gpu = kokkos_lacks_its_gpu();
  return lacks_gpu ? "there is no GPU, without which this Kokkos cannot start" : "";
}

template <class Copy>
PetscErrorCode transfer(Copy copy, void* to, const void* from, std::int64_t bytes) {
  ++waits_for_gpu();
  return guarded([&] { copy({{}, is_real_gpu(true), 0, current_stream}, to, from, bytes); });
}

}  // namespace

PetscErrorCode set_device_option(DeviceOption option) {
  PetscFunctionBegin;
  PetscCheck(option != DeviceOption::gpu || built_for_gpu, PETSC_COMM_WORLD, PETSC_ERR_SUP,
             "-sptc_device gpu needs a plugin that was built with a Kokkos that has CUDA");
  chosen_device = option;
  PetscFunctionReturn(PETSC_SUCCESS);
}

DeviceOption device_option() { return chosen_device; }

bool is_built_and_told_to_use_gpu() {
  return scalars_are_served && chosen_device != DeviceOption::host &&
         (built_for_gpu || chosen_device != DeviceOption::automatic);
}

bool may_use_gpu() { return is_built_and_told_to_use_gpu() && (is_leading || !hands_rows_over()); }

bool uses_gpu_at_any_size() { return may_use_gpu() && chosen_device != DeviceOption::automatic; }

PetscErrorCode as_leader(bool leads, const std::function<PetscErrorCode()>& body) {
  return with_value(is_leading, leads, body);
}

bool messages_take_gpu_memory() { return follows_petsc && mpi_takes_device_memory(); }

/// Any failure comes again when the GPU is needed.
void expect_rows(std::int64_t rows) {
  if (rows < least_rows_for_an_early_start || early_start.valid() || started || !is_leader() ||
      !is_real_gpu(is_built_and_told_to_use_gpu()))
    return;
  early_start = std::async(std::launch::async, [] {
    const auto count = static_cast<int>(identities_of_gpus().size());
    if (count > 0) detail::prepare_transfers(likely_gpu(count));
  });
  static_cast<void>(PetscRegisterFinalize([] {
    early_start = {};
    return PetscErrorCode{PETSC_SUCCESS};
  }));
}

bool is_real_gpu(bool on_gpu) { return on_gpu && chosen_device != DeviceOption::emulated; }

PetscErrorCode try_to_start(bool on_gpu, std::string* obstacle) {
  PetscFunctionBegin;
  // Such a Kokkos would start the GPU even to work on the host.
  if (built_for_gpu && hands_rows_over() && !is_leading) {
    *obstacle = "ranks share a GPU, and only their solves are handed to it";
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  *obstacle = started ? "" : why_no_kokkos();
  if (!started && obstacle->empty()) PetscCall(start());
  if (started && is_real_gpu(on_gpu)) *obstacle = gpu_obstacle;
  PetscCheck(obstacle->empty() || chosen_device != DeviceOption::gpu, PETSC_COMM_SELF,
             PETSC_ERR_LIB, "sptc: -sptc_device gpu was asked for, but %s", obstacle->c_str());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode start_kokkos() {
  std::string obstacle;

  PetscFunctionBegin;
  if (!started) PetscCall(as_leader(true, [&] { return try_to_start(false, &obstacle); }));
  PetscCheck(obstacle.empty(), PETSC_COMM_SELF, PETSC_ERR_LIB, "sptc: %s", obstacle.c_str());
  PetscFunctionReturn(PETSC_SUCCESS);
}

detail::Space space_of(bool on_gpu) {
  if (!is_real_gpu(on_gpu)) return detail::HostExec();
  if (lent_space != nullptr) return *lent_space;
  if (find_stream() != PETSC_SUCCESS) throw std::runtime_error("sptc: PETSc has no CUDA stream");
  return space_on(current_stream);
}

PetscErrorCode with_gpu_space(const detail::Space& space,
                              const std::function<PetscErrorCode()>& body) {
  return with_value(lent_space, &space, body);
}

std::int64_t& waits_for_gpu() {
  static std::int64_t count = 0;
  return count;
}

PetscErrorCode wait_for_gpu() {
  if (!started || !is_real_gpu(may_use_gpu()) || !gpu_obstacle.empty()) return PETSC_SUCCESS;
  return guarded([] { detail::wait_for(space_of(true)); });
}

PetscErrorCode with_executor(bool on_gpu, const std::function<PetscErrorCode(Executor&)>& body) {
  PetscFunctionBegin;
  PetscCall(start_kokkos());
  const detail::Space space = space_of(on_gpu);
  Executor executor = std::visit([](const auto& exec) { return detail::executor_of(exec); }, space);
  PetscCall(body(executor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode logged(bool on_gpu, const std::function<void()>& body) {
  PetscFunctionBegin;
  if (is_real_gpu(on_gpu)) PetscCall(PetscLogGpuTimeBegin());
  PetscCall(guarded(body));
  if (is_real_gpu(on_gpu)) PetscCall(PetscLogGpuTimeEnd());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode log_flops(bool on_gpu, PetscLogDouble flops) {
  return is_real_gpu(on_gpu) ? PetscLogGpuFlops(flops) : PetscLogFlops(flops);
}

PetscErrorCode copy_to_gpu(void* to, const void* from, std::int64_t bytes) {
  PetscFunctionBegin;
  PetscCall(transfer(detail::upload, to, from, bytes));
  PetscCall(PetscLogCpuToGpu(bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode copy_from_gpu(void* to, const void* from, std::int64_t bytes) {
  PetscFunctionBegin;
  PetscCall(transfer(detail::download, to, from, bytes));
  PetscCall(PetscLogGpuToCpu(bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

KokkosMemoryHolder::KokkosMemoryHolder() {
  const std::lock_guard lock(holders().mutex);
  holders().live.insert(this);
}

KokkosMemoryHolder::~KokkosMemoryHolder() {
  const std::lock_guard lock(holders().mutex);
  holders().live.erase(this);
}

}  // namespace sptc::plugin
