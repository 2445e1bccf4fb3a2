#include "spaces.hpp"

#include <cstdlib>

#include <sptc/stencil/views.hpp>

#include "arrays.hpp"
#include "summary.hpp"
#if SPTC_PETSC_ON_GPU
#include <petsc_kokkos.hpp>
#endif

namespace sptc::plugin {

PetscErrorCode start_kokkos() {
  static bool started = false;

  PetscFunctionBegin;
  if (started) PetscFunctionReturn(PETSC_SUCCESS);
#ifdef PETSC_HAVE_KOKKOS
  PetscCall(PetscKokkosInitializeCheck());
#endif
  PetscCall(guarded([] {
    if (!Kokkos::is_initialized()) {
      // Not in PetscFinalize: a program may start PETSc again, but Kokkos starts only once.
      Kokkos::initialize();
      std::atexit([] {
        if (Kokkos::is_initialized()) Kokkos::finalize();
      });
    }
    Kokkos::push_finalize_hook(release_all_formats);
  }));
  started = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

detail::Space space_of([[maybe_unused]] bool on_gpu) {
#if SPTC_PETSC_ON_GPU
  if (on_gpu) return PetscGetKokkosExecutionSpace();
#endif
  return detail::HostExec();
}

PetscErrorCode with_executor(bool on_gpu, const std::function<PetscErrorCode(Executor&)>& body) {
  PetscFunctionBegin;
  PetscCall(start_kokkos());
  const detail::Space space = space_of(on_gpu);
  Executor executor =
      std::visit([](const auto& exec) { return detail::stencil::executor_of(exec); }, space);
  PetscCall(body(executor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
