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

#include <sptc/core/half.hpp>

namespace sptc::detail {

/// `cache` keeps its handle for the next call with the same types.
template <class Exec, class Scalar, class Matrix, class X, class Y>
void call_kokkos_kernels(const Exec& exec, [[maybe_unused]] std::any& cache, const char mode[],
                         const Scalar& alpha, const Matrix& A, const X& x, const Scalar& beta,
                         const Y& y) {
  // Some transposed products scale the old y by a beta of zero, which with some BLAS keeps a NaN.
  constexpr bool scales_by_zero = KOKKOS_VERSION < 40600 || Y::rank > 1;
  if (scales_by_zero && beta == Scalar(0) && (mode[0] == 'T' || mode[0] == 'H'))
    Kokkos::deep_copy(exec, y, Scalar(0));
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

template <class Layout, class... Views>
constexpr bool any_has_layout = (std::is_same_v<typename Views::array_layout, Layout> || ...);

/// Between a contiguous vector and one column of a View of any rank and element type.
template <class Vector, class View, bool Back>
struct CopyColumn {
  Vector vector;
  View view;
  std::size_t column;

  KOKKOS_FUNCTION void operator()(std::size_t row) const {
    if constexpr (Back) {
      view.access(row, column) = vector(row);
    } else if constexpr (std::is_same_v<typename View::non_const_value_type, Half>) {
      vector(row) = static_cast<float>(view.access(row, column));
    } else {
      vector(row) = view.access(row, column);
    }
  }
};

template <bool Back, class Exec, class Vector, class View>
void copy_column(const Exec& exec, const Vector& vector, const View& view, std::size_t column) {
  Kokkos::parallel_for(
      "sptc::spmv::column",
      Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::size_t>>(exec, 0, vector.size()),
      CopyColumn<Vector, View, Back>{vector, view, column});
}

/// Through contiguous copies of the columns, one at a time.
template <class Exec, class Scalar, class Matrix, class X, class Y>
void by_single_columns(const Exec& exec, const char mode[], const Scalar& alpha, const Matrix& A,
                       const X& x, const Scalar& beta, const Y& y) {
  using Element = typename X::non_const_value_type;
  using Input = std::conditional_t<std::is_same_v<Element, Half>, Scalar, Element>;
  const auto label = Kokkos::view_alloc(exec, std::string("sptc::spmv::contiguous"));
  const Kokkos::View<Input*, typename Y::device_type> in(label, x.extent(0));
  const Kokkos::View<Scalar*, typename Y::device_type> out(label, y.extent(0));
  std::any cache;
  for (std::size_t column = 0; column < x.extent(1); ++column) {
    copy_column<false>(exec, in, x, column);
    if (beta != Scalar(0)) copy_column<false>(exec, out, y, column);
    call_kokkos_kernels(exec, cache, mode, alpha, A, in, beta, out);
    copy_column<true>(exec, out, y, column);
  }
}

/// Kokkos Kernels' own product, kept clear of two faults: cuSPARSE does nothing, in silence, if
/// there are too many columns for one launch, and the host kernels ignore a single vector's stride.
/// It cannot compute with Half, and its kernels for several strided vectors take minutes to
/// compile.
template <class Exec, class Scalar, class Matrix, class X, class Y>
void kokkos_kernels_spmv(const Exec& exec, std::any& cache, const char mode[], const Scalar& alpha,
                         const Matrix& A, const X& x, const Scalar& beta, const Y& y) {
  constexpr bool several = int{X::rank} == 2;
  constexpr bool any_strides = any_has_layout<Kokkos::LayoutStride, X, Y>;
  if constexpr (std::is_same_v<typename X::non_const_value_type, Half> ||
                (several && any_strides)) {
    by_single_columns(exec, mode, alpha, A, x, beta, y);
  } else {
    if constexpr (several) {
      constexpr std::size_t widest = 65535;
      if (x.extent(1) > widest) {
        for (std::size_t first = 0; first < x.extent(1); first += widest) {
          const std::pair columns(first, std::min<std::size_t>(first + widest, x.extent(1)));
          std::any unused_cache;
          kokkos_kernels_spmv<Exec, Scalar, Matrix, X, Y>(
              exec, unused_cache, mode, alpha, A, Kokkos::subview(x, Kokkos::ALL, columns), beta,
              Kokkos::subview(y, Kokkos::ALL, columns));
        }
        return;
      }
    }
    if constexpr (any_strides || (several && any_has_layout<Kokkos::LayoutRight, X, Y>)) {
      if (x.extent(1) == 1 && (x.stride(0) != 1 || y.stride(0) != 1))
        return by_single_columns(exec, mode, alpha, A, x, beta, y);
    }
    call_kokkos_kernels(exec, cache, mode, alpha, A, x, beta, y);
  }
}

}  // namespace sptc::detail
