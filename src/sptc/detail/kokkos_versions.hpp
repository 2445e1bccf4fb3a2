// Calls Kokkos Kernels' product, across its versions: 3.4 has neither handles nor instances.
#pragma once

// Kokkos Kernels 3.4 copies a functor that has an unset member.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif

#include <Kokkos_Core.hpp>
#include <any>
#include <memory>

namespace sptc::detail {

/// `cache` keeps its handle for the next call with the same types.
template <class Exec, class Scalar, class Matrix, class X, class Y>
void call_kokkos_kernels(const Exec& exec, [[maybe_unused]] std::any& cache, const char mode[],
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

template <class View>
constexpr bool may_be_strided = std::is_same_v<typename View::array_layout, Kokkos::LayoutStride> ||
                                (int{View::rank} == 2 &&
                                 std::is_same_v<typename View::array_layout, Kokkos::LayoutRight>);

template <class Exec, class View>
auto contiguous_column(const Exec& exec, const View& view) {
  Kokkos::View<typename View::non_const_value_type*, typename View::device_type> copy(
      Kokkos::view_alloc(exec, std::string("sptc::spmv::contiguous")), view.extent(0));
  Kokkos::deep_copy(exec, copy, view);
  return copy;
}

template <class View>
auto first_column(const View& view) {
  if constexpr (int{View::rank} == 2) {
    return Kokkos::subview(view, Kokkos::ALL, 0);
  } else {
    return view;
  }
}

/// Kokkos Kernels' own product, kept clear of two faults: cuSPARSE does nothing, in silence, if
/// there are too many columns for one launch, and the host kernels ignore a single vector's stride.
template <class Exec, class Scalar, class Matrix, class X, class Y>
void kokkos_kernels_spmv(const Exec& exec, std::any& cache, const char mode[], const Scalar& alpha,
                         const Matrix& A, const X& x, const Scalar& beta, const Y& y) {
  if constexpr (int{X::rank} == 2) {
    constexpr std::size_t most_columns = 65535;
    if (x.extent(1) > most_columns) {
      for (std::size_t first = 0; first < x.extent(1); first += most_columns) {
        const std::pair columns(first, std::min<std::size_t>(first + most_columns, x.extent(1)));
        std::any unused_cache;
        kokkos_kernels_spmv<Exec, Scalar, Matrix, X, Y>(
            exec, unused_cache, mode, alpha, A, Kokkos::subview(x, Kokkos::ALL, columns), beta,
            Kokkos::subview(y, Kokkos::ALL, columns));
      }
      return;
    }
  }
  if constexpr (may_be_strided<X> || may_be_strided<Y>) {
    if (x.extent(1) == 1 && (x.stride(0) != 1 || y.stride(0) != 1)) {
      const auto y_copy = contiguous_column(exec, first_column(y));
      std::any unused_cache;
      call_kokkos_kernels(exec, unused_cache, mode, alpha, A,
                          contiguous_column(exec, first_column(x)), beta, y_copy);
      return Kokkos::deep_copy(exec, first_column(y), y_copy);
    }
  }
  call_kokkos_kernels(exec, cache, mode, alpha, A, x, beta, y);
}

}  // namespace sptc::detail
