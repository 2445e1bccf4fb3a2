// What stands behind sptc::spmv: the checks at the door, and the contents of a handle.
#pragma once

#include <any>
#include <typeindex>
#include <vector>

#include <sptc/core/half.hpp>
#include <sptc/product/plan.hpp>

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
  int element_bytes;
  Strides strides;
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

  /// Describes the vectors if the call is an SpMM. Returns why sptc's kernels cannot serve it, or
  /// null.
  const char* classify(const VectorShape& x, const VectorShape& y, Vectors& vectors) const;
  /// Each kind of call has a slot of its own, so as to displace no other's format.
  Slot& select(bool transposed, bool served, const Vectors& vectors = {});
  const Plan& latest() const { return slots_[latest_].plan; }
  Plan& latest() { return slots_[latest_].plan; }

 private:
  MatrixKey key_;
  std::type_index space_ = typeid(void);
  std::any matrix_;
  std::vector<Slot> slots_;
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
  using Input = typename X::non_const_value_type;
  if (!std::is_same_v<Scalar, float> && !std::is_same_v<Scalar, double>) {
    return "sptc's kernels take float and double only";
  }
  if (!(std::is_same_v<Scalar, Input> || (std::is_same_v<Input, Half> && int{X::rank} == 2)) ||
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
  Strides strides{static_cast<std::int64_t>(view.stride(0)), 1};
  if constexpr (int{View::rank} == 2) strides.column = static_cast<std::int64_t>(view.stride(1));
  return {static_cast<std::int64_t>(view.extent(0)), static_cast<std::int64_t>(view.extent(1)),
          view.data(), sizeof(typename View::value_type), strides};
}

template <class Matrix>
Csr csr_of(const Matrix& A) {
  return {{A.numRows(), A.numCols(), static_cast<std::int64_t>(A.nnz()),
           IndexArray(A.graph.row_map.data()), IndexArray(A.graph.entries.data())},
          ValueArray(A.values.data())};
}

}  // namespace sptc::detail
