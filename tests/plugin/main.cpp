// Unless a test says otherwise, products are forced to strips: on the GPU if PETSc has one, and
// otherwise in the emulator.
#include <iostream>

#include "support.hpp"
#ifdef PETSC_HAVE_CUDA
#include <cuda_runtime.h>
#endif

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
#ifdef PETSC_HAVE_CUDA
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::cout << "skipped: there is no GPU\n";
    return SPTC_SKIPPED;
  }
#endif
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  PetscCall(SptcRegister());
  PetscCall(PetscOptionsSetValue(nullptr, "-mat_sptc_method", "strips"));
  const int status = RUN_ALL_TESTS();
  PetscCall(PetscFinalize());
  return status;
}
