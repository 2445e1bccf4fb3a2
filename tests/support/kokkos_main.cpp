#include "start.hpp"

int main(int argc, char** argv) {
  return test::lacks_its_gpu() ? SPTC_SKIPPED : test::run_with_kokkos(argc, argv);
}
