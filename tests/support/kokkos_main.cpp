#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <iostream>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
#ifdef KOKKOS_ENABLE_CUDA
  // A Kokkos with CUDA cannot start without a GPU.
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::cout << "skipped: there is no GPU\n";
    return SPTC_SKIPPED;
  }
#endif
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return RUN_ALL_TESTS();
}
