#include "spmv.hpp"

#include <numeric>

#include <sptc/spmv.hpp>
#include <sptc/spmv/strips/strips.hpp>

#include "problem.hpp"
#include "timing.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "cusparse_baseline.hpp"
#endif

namespace bench {
namespace {

template <class Scalar>
double checksum(const Problem<Scalar>& p, sptc::SpmvHandle& handle) {
  const auto ramp =
      p.vector_of(p.A.numCols(), [](std::int64_t j) { return static_cast<double>(1 + j); });
  sptc::spmv(&handle, "N", 1, p.A, ramp, 0, p.y);
  const auto y = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), p.y);
  return static_cast<double>(std::accumulate(y.data(), y.data() + y.size(), 0.0L));
}

template <class Scalar>
void time_sptc(const Problem<Scalar>& p, Result& result) {
  const auto product_with = [&p](sptc::SpmvHandle& handle) {
    sptc::spmv(&handle, "N", 1, p.A, p.x, 0, p.y);
  };
  // `auto` sets up only once the matrix has been used a few times.
  const auto set_up = [&](sptc::SpmvHandle& handle) {
    do {
      product_with(handle);
    } while (sptc::detail::state_of(&handle).select(false, true).plan.stale());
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
  result.checksum = checksum(p, handle);
  result.refresh_s = handle.report().setup_seconds - result.report.setup_seconds;
  result.bytes = result.report.bytes_per_entry * static_cast<double>(result.entries) +
                 static_cast<double>((result.rows + result.columns) * sizeof(Scalar));
}

template <class Scalar>
double time_control(const Problem<Scalar>& p, sptc::Precision precision) {
  const sptc::detail::Space space = Exec();
  const auto format = sptc::detail::strips::survey_scalar_control(
      {space, sptc::detail::csr_of(p.A), false, precision});
  format->build(space);
  const auto product = [&] { format->apply(space, {1, p.x.data(), 0, nullptr, p.y.data()}); };
  checked(p, "the scalar control", Tolerance(precision), product);
  return seconds_per_call(product);
}

template <class Scalar>
double time_kokkos_kernels(const Problem<Scalar>& p) {
  std::any handle;
  const auto product = [&] {
    sptc::detail::kokkos_kernels_spmv(Exec(), handle, "N", Scalar{1}, p.A, p.x, Scalar{0}, p.y);
  };
  checked(p, "Kokkos Kernels",
          Tolerance(sptc::detail::resolve(sptc::Precision::native, sizeof(Scalar))), product);
  return seconds_per_call(product);
}

}  // namespace

template <class Scalar>
std::vector<Result> time_spmv(const Input& input, const Matrix& matrix,
                              const std::vector<sptc::Options>& requests) {
  if (requests.empty()) return {};
  const Problem<Scalar> p(matrix, input.name);
  Result common;
  common.input = input.name;
  common.matrix_class = input.matrix_class;
  common.rows = matrix.rows;
  common.columns = matrix.columns;
  common.entries = matrix.entries();
  common.vectors = sizeof(Scalar) == sizeof(double) ? "fp64" : "fp32";
  common.baseline = "Kokkos Kernels";
  common.baseline_s = common.kokkos_kernels_s = time_kokkos_kernels(p);

  std::vector<Result> results;
  for (const sptc::Options& request : requests) {
    Result result = common;
    result.requested = request;
    time_sptc(p, result);
    if (result.report.method == sptc::Method::strips) {
      result.control_s = time_control(p, result.report.precision);
    }
#ifdef KOKKOS_ENABLE_CUDA
    if (matrix.entries() > 0) {
      result.baseline = "cuSPARSE";
      result.baseline_s = time_cusparse(p, request.precision);
    }
#endif
    results.push_back(result);
  }
  return results;
}

template std::vector<Result> time_spmv<float>(const Input&, const Matrix&,
                                              const std::vector<sptc::Options>&);
template std::vector<Result> time_spmv<double>(const Input&, const Matrix&,
                                               const std::vector<sptc::Options>&);

}  // namespace bench
