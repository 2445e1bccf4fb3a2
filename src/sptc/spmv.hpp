// y = alpha * op(A) * x + beta * y for a Kokkos Kernels CrsMatrix, and one vector or several.
#pragma once

#include <sptc/core/options.hpp>
#include <sptc/core/report.hpp>
#include <sptc/product/handle_state.hpp>
#include <sptc/product/kokkos_versions.hpp>

#include <sptc/version.h>

namespace sptc {

/// Holds sptc's copy of one matrix, which it builds for each orientation: at the first
/// product, or with `automatic` once the matrix has been used a few times.
/// Given another matrix, it starts again. It keeps the matrix's Views alive, so it must be
/// destroyed before Kokkos is finalized. Products with one handle must not run at the same time.
class SpmvHandle {
 public:
  explicit SpmvHandle(Options options = {}) : state_(options) {}
  SpmvHandle(const SpmvHandle&) = delete;
  SpmvHandle& operator=(const SpmvHandle&) = delete;
  ~SpmvHandle() = default;

  /// Call after writing to the matrix's values: the next product takes them again.
  void refresh() { state_.values_changed(false); }
  /// Call after writing to its row offsets or columns: the next product builds a new copy.
  void reset() { state_.pattern_changed(); }

  /// Describes the latest product, and counts those of its kind: plain and transposed products
  /// each have their own report, and so do those with one vector, with columns and with rows.
  Report report() const { return state_.latest().report(); }

 private:
  friend detail::HandleState& detail::state_of(SpmvHandle* handle);

  detail::HandleState state_;
};

/// `mode` is "N", "T", "C" (conjugate) or "H". With beta = 0 the old y is not read, and with
/// alpha = 0 neither A nor x is. Work goes to `exec`, and a GPU is waited for only in set-up.
///
/// sptc's kernels serve contiguous rank-1 Views, and rank-2 Views of any layout, of the matrix's
/// own scalar type, float or double, in the default host space or in CUDA. A rank-2 x may also be
/// of Half. All else goes to Kokkos Kernels, and the report says so.
///
/// Throws std::invalid_argument if the shapes disagree, x and y overlap, or the options cannot be
/// met.
template <class Exec, class Alpha, class Matrix, class X, class Beta, class Y>
void spmv(const Exec& exec, SpmvHandle* handle, const char mode[], const Alpha& alpha,
          const Matrix& A, const X& x, const Beta& beta, const Y& y) {
  static_assert(int{X::rank} == int{Y::rank} && (int{X::rank} == 1 || int{X::rank} == 2),
                "sptc::spmv: x and y must both have rank 1 or both rank 2");
  static_assert(!std::is_const_v<typename Y::value_type>, "sptc::spmv: y must not be const");
  static_assert(detail::can_access<Exec, Matrix> && detail::can_access<Exec, X> &&
                    detail::can_access<Exec, Y>,
                "sptc::spmv: the execution space must be able to access A, x and y");
  using Scalar = typename Y::value_type;
  const detail::Region region("sptc::spmv");
  detail::HandleState& state = detail::state_of(handle);
  const detail::MatrixKey key{A.numRows(),
                              A.numCols(),
                              static_cast<std::int64_t>(A.nnz()),
                              A.graph.row_map.data(),
                              A.graph.entries.data(),
                              A.values.data()};
  const bool transposed = detail::check_call(mode, key, detail::shape_of(x), detail::shape_of(y));
  if (state.attach(key, typeid(Exec))) state.keep_alive(A);

  constexpr const char* wrong_types = detail::why_not_compiled<Exec, Matrix, X, Y>();
  detail::Vectors vectors;
  const char* unserved = wrong_types;
  if constexpr (wrong_types == nullptr) {
    unserved = state.classify(detail::shape_of(x), detail::shape_of(y), vectors);
    if (sizeof(typename Matrix::size_type) == 4 && key.entries > INT32_MAX) {
      unserved = "2^31 entries or more need 64-bit offsets";
    }
  }
  if (Scalar(alpha) == Scalar(0)) unserved = "alpha is zero, so y is only scaled";

  detail::HandleState::Slot& slot = state.select(transposed, unserved == nullptr, vectors);
  const auto by_kokkos_kernels = [&](const Y& result) {
    detail::kokkos_kernels_spmv(exec, slot.kokkos_kernels, mode, Scalar(alpha), A, x, Scalar(beta),
                                result);
  };
  if (unserved != nullptr || slot.plan.stale()) {
    const detail::Device device = detail::device_of(exec);
    const detail::Problem problem{key.rows,
                                  key.columns,
                                  key.entries,
                                  sizeof(typename detail::RealOf<Scalar>::type),
                                  sizeof(typename Matrix::ordinal_type),
                                  device.gpu,
                                  device.capability,
                                  vectors};
    if (unserved != nullptr) {
      slot.plan.decline(problem, device.name, unserved);
    } else if constexpr (wrong_types == nullptr) {
      if (!slot.plan.postpones(problem, device.name)) {
        slot.plan.prepare(
            exec, detail::ArrivingCsr{detail::csr_of(A)},
            [&](void* spare) { by_kokkos_kernels(Y(static_cast<Scalar*>(spare), y.layout())); },
            vectors);
      }
    }
  }
  if constexpr (wrong_types == nullptr) {
    if (slot.plan.is_due_for_review())
      slot.plan.review(exec, detail::ArrivingCsr{detail::csr_of(A)});
    if (slot.plan.apply(exec, {Scalar(alpha), x.data(), Scalar(beta), y.data(), y.data(), vectors}))
      return;
  }
  by_kokkos_kernels(y);
  slot.plan.count(vectors);
}

/// The same, on the default instance of the matrix's execution space.
template <class Alpha, class Matrix, class X, class Beta, class Y>
void spmv(SpmvHandle* handle, const char mode[], const Alpha& alpha, const Matrix& A, const X& x,
          const Beta& beta, const Y& y) {
  sptc::spmv(typename Matrix::execution_space(), handle, mode, alpha, A, x, beta, y);
}

}  // namespace sptc
