// The differences between versions of Kokkos Kernels: 3.4 has neither handles nor instances.
#pragma once

#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>
#include <Kokkos_Core.hpp>
#include <any>
#include <memory>

namespace sptc::detail {

/// Kokkos Kernels' own product. `cache` keeps its handle for the next call with the same types.
template <class Exec, class Scalar, class Matrix, class X, class Y>
void kokkos_kernels_spmv(const Exec& exec, [[maybe_unused]] std::any& cache, const char mode[],
                         const Scalar& alpha, const Matrix& A, const X& x, const Scalar& beta,
                         const Y& y) {
#if KOKKOS_VERSION >= 40300
  using Handle = KokkosSparse::SPMVHandle<Exec, Matrix, X, Y>;
  if (std::any_cast<std::shared_ptr<Handle>>(&cache) == nullptr) cache = std::make_shared<Handle>();
  KokkosSparse::spmv(exec, std::any_cast<std::shared_ptr<Handle>&>(cache).get(), mode, alpha, A, x,
                     beta, y);
#else
  exec.fence();
  KokkosSparse::spmv(mode, alpha, A, x, beta, y);
#endif
}

}  // namespace sptc::detail
