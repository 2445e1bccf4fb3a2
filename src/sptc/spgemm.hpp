// C = op(A) * op(B) and C = P^T * A * P for Kokkos Kernels' CrsMatrix, each as a symbolic and a
// numeric phase.
#pragma once

#include <sptc/product/handle_state.hpp>
#include <sptc/product/kokkos_versions.hpp>
#include <sptc/product/spgemm_state.hpp>

#include <sptc/version.h>

namespace sptc {

/// Holds what the latest symbolic phase has found, and the work space of the numeric one. It must
/// be destroyed before Kokkos is finalized. Calls with one handle must not run at the same time.
class SpgemmHandle {
 public:
  SpgemmReport report() const { return state_.report(); }

 private:
  friend detail::SpgemmState& detail::state_of(SpgemmHandle* handle);

  detail::SpgemmState state_;
};

namespace detail {

template <class Exec, class Matrix>
SpgemmOperand operand_of(const Matrix& A, bool transposed = false) {
  using Scalar = typename Matrix::non_const_value_type;
  static_assert(is_compiled_space<Exec>,
                "sptc::spgemm: the execution space must be Kokkos::Cuda or the host's default");
  static_assert(can_access<Exec, Matrix>,
                "sptc::spgemm: the execution space must be able to access all the matrices");
  static_assert(std::is_same_v<Scalar, float> || std::is_same_v<Scalar, double>,
                "sptc::spgemm: the scalar type must be float or double");
  return {csr_of(A), transposed, static_cast<std::int64_t>(A.graph.row_map.size()),
          static_cast<std::int64_t>(A.values.size())};
}

template <class Exec, class Matrix>
void allocate_product(const Exec& exec, SpgemmState& state,
                      const std::vector<SpgemmOperand>& factors, Matrix& C) {
  using Ordinal = typename Matrix::non_const_ordinal_type;
  using Offset = typename Matrix::non_const_size_type;
  const auto unset = [&](const char* label) {
    return Kokkos::view_alloc(exec, std::string(label), Kokkos::WithoutInitializing);
  };
  Matrix result;
  state.symbolic(exec, factors, sizeof(Offset) == 4 ? INT32_MAX : INT64_MAX, [&](const Pattern& c) {
    result = Matrix(
        "sptc::spgemm", static_cast<Ordinal>(c.rows), static_cast<Ordinal>(c.columns),
        static_cast<Offset>(c.entries),
        typename Matrix::values_type(unset("sptc::spgemm::values"), c.entries),
        typename Matrix::row_map_type::non_const_type(unset("sptc::spgemm::offsets"), c.rows + 1),
        typename Matrix::index_type(unset("sptc::spgemm::indices"), c.entries));
    return operand_of<Exec>(result).matrix.pattern;
  });
  C = result;
}

template <class Exec, class Matrix>
void fill_product(const Exec& exec, SpgemmState& state, const std::vector<SpgemmOperand>& factors,
                  const Matrix& C) {
  static_assert(!std::is_const_v<typename Matrix::value_type>,
                "sptc::spgemm: C's values must not be const");
  state.numeric(exec, factors, operand_of<Exec>(C));
}

}  // namespace detail

/// Makes C a new matrix with the pattern of op(A) * op(B), sorted, and with values yet to be set.
/// The factors' columns may be unsorted and may repeat. It waits for `exec`.
///
/// Throws std::invalid_argument if the shapes disagree or a factor's offsets or columns are out of
/// range, and std::length_error if C's offset type is too narrow. C is then untouched.
template <class Exec, class MatrixA, class MatrixB, class MatrixC>
void spgemm_symbolic(const Exec& exec, SpgemmHandle* handle, const MatrixA& A, bool transpose_a,
                     const MatrixB& B, bool transpose_b, MatrixC& C) {
  detail::allocate_product(
      exec, detail::state_of(handle),
      {detail::operand_of<Exec>(A, transpose_a), detail::operand_of<Exec>(B, transpose_b)}, C);
}

/// Sets C's values, as often as needed, for factors with the patterns of the symbolic phase. It
/// waits for `exec`.
///
/// Throws std::invalid_argument if there was no such phase, any size has changed since, or C's
/// values are a factor's.
template <class Exec, class MatrixA, class MatrixB, class MatrixC>
void spgemm_numeric(const Exec& exec, SpgemmHandle* handle, const MatrixA& A, bool transpose_a,
                    const MatrixB& B, bool transpose_b, const MatrixC& C) {
  detail::fill_product(
      exec, detail::state_of(handle),
      {detail::operand_of<Exec>(A, transpose_a), detail::operand_of<Exec>(B, transpose_b)}, C);
}

/// The same two phases for C = P^T * A * P.
template <class Exec, class MatrixA, class MatrixP, class MatrixC>
void ptap_symbolic(const Exec& exec, SpgemmHandle* handle, const MatrixA& A, const MatrixP& P,
                   MatrixC& C) {
  detail::allocate_product(
      exec, detail::state_of(handle),
      detail::galerkin_factors(detail::operand_of<Exec>(A), detail::operand_of<Exec>(P)), C);
}

template <class Exec, class MatrixA, class MatrixP, class MatrixC>
void ptap_numeric(const Exec& exec, SpgemmHandle* handle, const MatrixA& A, const MatrixP& P,
                  const MatrixC& C) {
  detail::fill_product(
      exec, detail::state_of(handle),
      detail::galerkin_factors(detail::operand_of<Exec>(A), detail::operand_of<Exec>(P)), C);
}

/// All four, on the default instance of A's execution space.
template <class MatrixA, class MatrixB, class MatrixC>
void spgemm_symbolic(SpgemmHandle* handle, const MatrixA& A, bool transpose_a, const MatrixB& B,
                     bool transpose_b, MatrixC& C) {
  sptc::spgemm_symbolic(typename MatrixA::execution_space(), handle, A, transpose_a, B, transpose_b,
                        C);
}

template <class MatrixA, class MatrixB, class MatrixC>
void spgemm_numeric(SpgemmHandle* handle, const MatrixA& A, bool transpose_a, const MatrixB& B,
                    bool transpose_b, const MatrixC& C) {
  sptc::spgemm_numeric(typename MatrixA::execution_space(), handle, A, transpose_a, B, transpose_b,
                       C);
}

template <class MatrixA, class MatrixP, class MatrixC>
void ptap_symbolic(SpgemmHandle* handle, const MatrixA& A, const MatrixP& P, MatrixC& C) {
  sptc::ptap_symbolic(typename MatrixA::execution_space(), handle, A, P, C);
}

template <class MatrixA, class MatrixP, class MatrixC>
void ptap_numeric(SpgemmHandle* handle, const MatrixA& A, const MatrixP& P, const MatrixC& C) {
  sptc::ptap_numeric(typename MatrixA::execution_space(), handle, A, P, C);
}

}  // namespace sptc
