// What stands behind sptc::spmv: the checks at the door, and the contents of a handle.
#pragma once

#include <any>
#include <array>
#include <typeindex>

#include <sptc/spmv/plan.hpp>

namespace sptc {
class SpmvHandle;
}

namespace sptc::detail {

/// Tells one matrix from another.
struct MatrixKey {
  std::int64_t rows = -1;
  std::int64_t columns = -1;
  std::int64_t entries = -1;
  const void* offsets = nullptr;
  const void* indices = nullptr;
  const void* values = nullptr;
};

struct VectorShape {
  std::int64_t rows;
  std::int64_t columns;
  const void* data;
  std::size_t contiguous_bytes;  ///< zero for a strided View
};

/// Returns whether the mode transposes.
bool check_call(const char* mode, const MatrixKey& matrix, const VectorShape& x,
                const VectorShape& y);

class HandleState {
 public:
  struct Slot {
    Plan plan;
    std::any kokkos_kernels;
  };

  explicit HandleState(Options options);

  void values_changed(bool other_array);
  void pattern_changed();

  /// Notes any change of matrix or execution space, and returns whether there was one.
  bool attach(const MatrixKey& key, std::type_index space);
  /// While the arrays live, no other matrix can take their addresses and pass for this one.
  void keep_alive(std::any matrix) { matrix_ = std::move(matrix); }

  /// Calls that sptc's kernels cannot serve have slots of their own, so as to displace no format.
  Slot& select(bool transposed, bool served);
  const Report& report() const { return slots_[latest_].plan.report(); }

 private:
  MatrixKey key_;
  std::type_index space_ = typeid(void);
  std::any matrix_;
  std::array<Slot, 4> slots_;
  std::size_t latest_ = 0;
};

HandleState& state_of(SpmvHandle* handle);

template <class Exec, class Data>
constexpr bool can_access =
    Kokkos::SpaceAccessibility<Exec, typename Data::memory_space>::accessible;

template <class Scalar>
struct RealOf {
  using type = Scalar;
};
template <class Real>
struct RealOf<Kokkos::complex<Real>> {
  using type = Real;
};

/// Null if the library holds kernels for these types.
template <class Exec, class Matrix, class X, class Y>
constexpr const char* why_not_compiled() {
  using Scalar = typename Matrix::non_const_value_type;
  if (int{X::rank} != 1) return "sptc has no kernels for several vectors at once";
  if (!std::is_same_v<Scalar, float> && !std::is_same_v<Scalar, double>) {
    return "sptc's kernels take float and double only";
  }
  if (!std::is_same_v<Scalar, typename X::non_const_value_type> ||
      !std::is_same_v<Scalar, typename Y::non_const_value_type>) {
    return "the matrix and the vectors have different scalar types";
  }
  if (sizeof(typename Matrix::ordinal_type) < 4 || sizeof(typename Matrix::size_type) < 4) {
    return "sptc's kernels take 32- and 64-bit indices only";
  }
  return is_compiled_space<Exec> ? nullptr : "sptc has no kernels for this execution space";
}

template <class View>
VectorShape shape_of(const View& view) {
  return {static_cast<std::int64_t>(view.extent(0)), static_cast<std::int64_t>(view.extent(1)),
          view.data(),
          view.span_is_contiguous() ? view.size() * sizeof(typename View::value_type) : 0};
}

template <class Matrix>
Csr csr_of(const Matrix& A) {
  return {{A.numRows(), A.numCols(), static_cast<std::int64_t>(A.nnz()),
           IndexArray(A.graph.row_map.data()), IndexArray(A.graph.entries.data())},
          ValueArray(A.values.data())};
}

}  // namespace sptc::detail
