#include <mpi.h>

#include "support/start.hpp"

int main(int argc, char** argv) {
  if (test::lacks_its_gpu()) return SPTC_SKIPPED;
  MPI_Init(&argc, &argv);
  const int status = test::run_with_kokkos(argc, argv);
  MPI_Finalize();
  return status;
}
