// What the main functions of the Kokkos tests share.
#pragma once

#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <iostream>

namespace test {

/// A Kokkos with CUDA cannot start without a GPU.
inline bool lacks_its_gpu() {
#ifdef KOKKOS_ENABLE_CUDA
  if (int gpus = 0; cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::cout << "skipped: there is no GPU\n";
    return true;
  }
#endif
  return false;
}

inline int run_with_kokkos(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return RUN_ALL_TESTS();
}

}  // namespace test
