// Triangular solves and Gauss-Seidel for Kokkos Kernels' CrsMatrix, in the order of its rows.
//
// A is square, each row has its diagonal entry, and its columns ascend. Vectors are rank-1 Views of
// float or double, and may overlap; all arithmetic is in fp64. Bad input throws
// std::invalid_argument, and leaves x untouched.
#pragma once

#include <KokkosSparse_CrsMatrix.hpp>
#include <stdexcept>

#include <sptc/product/sweep_state.hpp>

#include <sptc/version.h>

namespace sptc {
namespace detail {

struct SweepHandles {
  template <class Handle>
  static SweepState& state(Handle* handle) {
    if (handle == nullptr)
      throw std::invalid_argument(std::string(Handle::name) + ": the handle is null");
    return handle->state_;
  }
};

template <class Exec, class Data>
constexpr void require_sweepable() {
  using Scalar = typename Data::non_const_value_type;
  static_assert(is_compiled_space<Exec>,
                "sptc's sweeps: the execution space must be Kokkos::Cuda or the host's default");
  static_assert(can_access<Exec, Data>,
                "sptc's sweeps: the execution space must be able to access A, b and x");
  static_assert(std::is_same_v<Scalar, float> || std::is_same_v<Scalar, double>,
                "sptc's sweeps: the scalar types must be float or double");
}

template <class Exec, class Matrix>
SweptMatrix swept_matrix(const Matrix& A) {
  require_sweepable<Exec, Matrix>();
  return {csr_of(A), static_cast<std::int64_t>(A.graph.row_map.size()),
          static_cast<std::int64_t>(A.values.size()), A.values};
}

template <class Exec, bool IsWritten, class View>
VectorShape swept_vector(const View& view) {
  require_sweepable<Exec, View>();
  static_assert(int{View::rank} == 1, "sptc's sweeps: b and x must be Views of rank 1");
  static_assert(!IsWritten || !std::is_const_v<typename View::value_type>,
                "sptc's sweeps: x must not be const");
  return shape_of(view);
}

template <class Exec, class Handle, class Matrix, class X, class B>
void apply_sweeps(const Exec& exec, Handle* handle, const Matrix& A, const X& x, const B& b,
                  const SweepCall& call) {
  SweepHandles::state(handle).relax(exec, swept_matrix<Exec>(A), swept_vector<Exec, false>(b),
                                    swept_vector<Exec, true>(x), call);
}

}  // namespace detail

/// Holds the schedule of one triangle and a copy of its values. It must be destroyed before Kokkos
/// is finalized. Calls with one handle must not run at the same time.
class SptrsvHandle {
 public:
  explicit SptrsvHandle(Triangle triangle)
      : state_(name, triangle == Triangle::lower, triangle == Triangle::upper) {}

  /// Call it after writing to A's values. The next solve takes them again.
  void refresh() { state_.values_changed(); }
  SweepReport report() const { return state_.report(); }

 private:
  friend struct detail::SweepHandles;
  static constexpr const char* name = "sptc::sptrsv";

  detail::SweepState state_;
};

/// The same for both triangles.
class GaussSeidelHandle {
 public:
  SweepReport report() const { return state_.report(); }

 private:
  friend struct detail::SweepHandles;
  static constexpr const char* name = "sptc::gauss_seidel";

  detail::SweepState state_{name, true, true};
};

/// Finds the schedule for the handle's triangle of A; the other is ignored. It waits for `exec`.
template <class Exec, class Matrix>
void sptrsv_symbolic(const Exec& exec, SptrsvHandle* handle, const Matrix& A) {
  detail::SweepHandles::state(handle).symbolic(exec, detail::swept_matrix<Exec>(A));
}

/// Solves T x = b, where T is that triangle with the diagonal. It waits for `exec` only when it
/// takes the values: in the first solve, after `refresh()`, and when they are in another array.
template <class Exec, class Matrix, class B, class X>
void sptrsv_solve(const Exec& exec, SptrsvHandle* handle, const Matrix& A, const B& b, const X& x) {
  detail::SweepHandles::state(handle).solve(exec, detail::swept_matrix<Exec>(A),
                                            detail::swept_vector<Exec, false>(b),
                                            detail::swept_vector<Exec, true>(x));
}

/// Finds the schedules. It waits for `exec`.
template <class Exec, class Matrix>
void gauss_seidel_symbolic(const Exec& exec, GaussSeidelHandle* handle, const Matrix& A) {
  detail::SweepHandles::state(handle).symbolic(exec, detail::swept_matrix<Exec>(A));
}

/// Takes A's values; call it again after writing to them. It waits for `exec`.
template <class Exec, class Matrix>
void gauss_seidel_numeric(const Exec& exec, GaussSeidelHandle* handle, const Matrix& A) {
  detail::SweepHandles::state(handle).numeric(exec, detail::swept_matrix<Exec>(A));
}

/// Iterations of SOR for A x = b, from x or from zero. Each is a forward sweep and then a backward
/// one. Another omega or array of values than before repeats the numeric phase; otherwise it does
/// not wait.
template <class Exec, class Matrix, class X, class B>
void symmetric_gauss_seidel_apply(const Exec& exec, GaussSeidelHandle* handle, const Matrix& A,
                                  const X& x, const B& b, bool from_zero, double omega,
                                  int iterations) {
  detail::apply_sweeps(exec, handle, A, x, b, {true, true, from_zero, omega, iterations});
}

/// The same, in one direction.
template <class Exec, class Matrix, class X, class B>
void forward_sweep_gauss_seidel_apply(const Exec& exec, GaussSeidelHandle* handle, const Matrix& A,
                                      const X& x, const B& b, bool from_zero, double omega,
                                      int iterations) {
  detail::apply_sweeps(exec, handle, A, x, b, {true, false, from_zero, omega, iterations});
}

template <class Exec, class Matrix, class X, class B>
void backward_sweep_gauss_seidel_apply(const Exec& exec, GaussSeidelHandle* handle, const Matrix& A,
                                       const X& x, const B& b, bool from_zero, double omega,
                                       int iterations) {
  detail::apply_sweeps(exec, handle, A, x, b, {false, true, from_zero, omega, iterations});
}

/// All seven, on the default instance of A's execution space.
template <class Matrix>
void sptrsv_symbolic(SptrsvHandle* handle, const Matrix& A) {
  sptc::sptrsv_symbolic(typename Matrix::execution_space(), handle, A);
}

template <class Matrix, class B, class X>
void sptrsv_solve(SptrsvHandle* handle, const Matrix& A, const B& b, const X& x) {
  sptc::sptrsv_solve(typename Matrix::execution_space(), handle, A, b, x);
}

template <class Matrix>
void gauss_seidel_symbolic(GaussSeidelHandle* handle, const Matrix& A) {
  sptc::gauss_seidel_symbolic(typename Matrix::execution_space(), handle, A);
}

template <class Matrix>
void gauss_seidel_numeric(GaussSeidelHandle* handle, const Matrix& A) {
  sptc::gauss_seidel_numeric(typename Matrix::execution_space(), handle, A);
}

template <class Matrix, class X, class B>
void symmetric_gauss_seidel_apply(GaussSeidelHandle* handle, const Matrix& A, const X& x,
                                  const B& b, bool from_zero, double omega, int iterations) {
  sptc::symmetric_gauss_seidel_apply(typename Matrix::execution_space(), handle, A, x, b, from_zero,
                                     omega, iterations);
}

template <class Matrix, class X, class B>
void forward_sweep_gauss_seidel_apply(GaussSeidelHandle* handle, const Matrix& A, const X& x,
                                      const B& b, bool from_zero, double omega, int iterations) {
  sptc::forward_sweep_gauss_seidel_apply(typename Matrix::execution_space(), handle, A, x, b,
                                         from_zero, omega, iterations);
}

template <class Matrix, class X, class B>
void backward_sweep_gauss_seidel_apply(GaussSeidelHandle* handle, const Matrix& A, const X& x,
                                       const B& b, bool from_zero, double omega, int iterations) {
  sptc::backward_sweep_gauss_seidel_apply(typename Matrix::execution_space(), handle, A, x, b,
                                          from_zero, omega, iterations);
}

}  // namespace sptc
