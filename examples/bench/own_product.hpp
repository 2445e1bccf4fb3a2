// Times sptc::spmv, with one vector or several.
#pragma once

#include <sptc/spmv.hpp>

#include "inputs.hpp"
#include "problem.hpp"
#include "results.hpp"
#include "timing.hpp"

namespace bench {

/// Fills in what it measures. `checksum(handle)` runs one more product.
template <class AnyProblem, class Checksum>
void time_sptc(const AnyProblem& p, Result& result, const Checksum& checksum) {
  const auto product_with = [&p](sptc::SpmvHandle& handle) {
    sptc::spmv(&handle, "N", 1, p.A, p.x, 0, p.y);
  };
  // `auto` sets up only once the matrix has been used a few times, and reviews that after many.
  const auto set_up = [&](sptc::SpmvHandle& handle) {
    do {
      product_with(handle);
    } while (sptc::detail::state_of(&handle).latest().stale());
    sptc::detail::state_of(&handle).latest().skip_to_review();
    product_with(handle);
  };
  {
    // The first set-up in a process also loads the kernels.
    sptc::SpmvHandle warm_up(result.requested);
    set_up(warm_up);
  }
  sptc::SpmvHandle handle(result.requested);
  const auto product = [&] { product_with(handle); };
  set_up(handle);
  result.report = handle.report();
  result.time_s = seconds_per_call(product);
  result.error =
      checked(p, sptc::name(result.report.method), Tolerance(result.report.precision), product);
  handle.refresh();
  result.checksum = checksum(handle);
  result.refresh_s = handle.report().setup_seconds - result.report.setup_seconds;
  result.bytes =
      result.report.bytes_per_entry * static_cast<double>(result.entries) +
      static_cast<double>(p.x.size() * sizeof(*p.x.data()) + p.y.size() * sizeof(*p.y.data()));
}

template <class AnyProblem>
double time_kokkos_kernels(const AnyProblem& p) {
  using Scalar = typename decltype(p.y)::value_type;
  std::any handle;
  const auto product = [&] {
    sptc::detail::kokkos_kernels_spmv(Exec(), handle, "N", Scalar{1}, p.A, p.x, Scalar{0}, p.y);
  };
  checked(p, "Kokkos Kernels",
          Tolerance(sptc::detail::resolve(sptc::Precision::native, sizeof(Scalar))), product);
  return seconds_per_call(product);
}

/// What all of a matrix's results have in common.
inline Result result_for(const Input& input, const Matrix& matrix) {
  Result result;
  result.input = input.name;
  result.matrix_class = input.matrix_class;
  result.rows = matrix.rows;
  result.columns = matrix.columns;
  result.entries = matrix.entries();
  result.baseline = "Kokkos Kernels";
  return result;
}

}  // namespace bench
