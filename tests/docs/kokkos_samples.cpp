// What the manual's C++ samples take for granted.
#include <iostream>

#include <sptc/matrix_market.hpp>
#include <sptc/multigrid.hpp>
#include <sptc/solver.hpp>
#include <sptc/spgemm.hpp>
#include <sptc/spmv.hpp>
#include <sptc/stencil.hpp>
#include <sptc/sweeps.hpp>
#ifdef SPTC_WITH_HALO
#include <sptc/halo.hpp>
#endif

namespace samples {

using Exec = Kokkos::DefaultExecutionSpace;
using Matrix = KokkosSparse::CrsMatrix<double, int, Exec::device_type, void, int>;
using Line = Kokkos::View<double*, Exec>;
using Plane = Kokkos::View<double**, Exec>;

void multiply(const Exec& exec, double alpha, const Matrix& A, const Line& x, double beta,
              const Line& y) {
#include "kokkos-1.inc"
}

void multiply(const Exec& exec, const Matrix& A, const Matrix& B, const Matrix& P) {
#include "kokkos-2.inc"
}

void sweep(const Exec& exec, const Matrix& A, const Line& b, const Line& x){
#include "kokkos-3.inc"
}

Matrix read() {
#include "kokkos-4.inc"
  return A;  // NOLINT(performance-no-automatic-move)
}

void solve(const Exec& exec, const Matrix& A, const Line& b, const Line& x) {
#include "kokkos-multigrid-1.inc"
}

void precondition(const Exec& exec, const std::vector<Matrix>& operators,
                  const std::vector<Matrix>& interpolations, const Line& r, const Line& z) {
#include "kokkos-multigrid-2.inc"
}

void diffuse(const Exec& exec, double r, double alpha, const Plane& x, double beta,
             const Plane& y) {
#include "stencils-1.inc"
}

void shoot(const Exec& exec, const sptc::Stencil& laplacian, int steps, Kokkos::View<double***> now,
           Kokkos::View<double***> before, const Kokkos::View<double***>& v,
           const Kokkos::View<double***>& g, const Plane& wavelet, const Plane& traces) {
#include "stencils-2.inc"
}

#ifdef SPTC_WITH_HALO
void exchange(const Exec& exec, MPI_Comm cartesian, int nx, int ny, const Plane& u, const Plane& v,
              sptc::StencilOperator& inner_op, const sptc::Box& inner_box) {
#include "halos-1.inc"
}
#endif

}  // namespace samples
