// Estimates a matrix's largest eigenvalue with sptc::spmv.
#include <KokkosBlas1_nrm2.hpp>
#include <cstdio>

#include <sptc/matrix_market.hpp>
#include <sptc/spmv.hpp>

using Exec = Kokkos::DefaultExecutionSpace;
using Matrix =
    KokkosSparse::CrsMatrix<double, int, Kokkos::Device<Exec, Exec::memory_space>, void, int>;
using Vector = Kokkos::View<double*, Exec>;

void power_method(const Matrix& A) {
  Vector x("x", A.numCols());
  Vector y("y", A.numRows());
  Kokkos::parallel_for(
      "start", x.size(), KOKKOS_LAMBDA(int i) { x(i) = 1 + i % 3; });
  double norm = KokkosBlas::nrm2(x);

  sptc::SpmvHandle handle;
  for (int step = 0; step < 200 && norm > 0; ++step) {
    sptc::spmv(Exec(), &handle, "N", 1 / norm, A, x, 0.0, y);
    norm = KokkosBlas::nrm2(y);
    std::swap(x, y);
  }
  std::printf("The size of the largest eigenvalue is %.6f\n%s", norm,
              sptc::to_string(handle.report()).c_str());
}

int main(int argc, char** argv) {
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    if (argc != 2) throw std::invalid_argument("usage: sptc-power-method FILE.mtx");
    power_method(sptc::read_matrix_market<Matrix>(argv[1]));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
