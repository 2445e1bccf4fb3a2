#include "spmm.hpp"

#include "dense_problem.hpp"
#include "own_product.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "cusparse_spmm.hpp"
#endif

namespace bench {
namespace {

template <class AnyProblem>
void time_case(const AnyProblem& p, Result result, const SpmmCase& c, Log& log) {
  result.operation = "spmm";
  result.n = c.n;
  result.layout = c.by_columns ? "left" : "right";
  result.vectors = c.vectors;
#ifdef KOKKOS_ENABLE_CUDA
  if (result.entries > 0) {
    result.baseline = "cuSPARSE";
    result.baseline_s = time_cusparse(p, c.precision);
  }
#endif
  if (result.baseline_s == 0) result.baseline_s = result.kokkos_kernels_s = time_kokkos_kernels(p);
  for (const sptc::Method method : c.methods) {
    result.requested = {method, c.precision, c.reorder};
    time_sptc(p, result, [&](sptc::SpmvHandle& handle) {
      sptc::spmv(&handle, "N", 1, p.A, p.x, 0, p.y);
      return sum_of(p.y);
    });
    log.add(result);
  }
}

}  // namespace

template <class Scalar>
void time_spmm(const Input& input, const Matrix& matrix, const std::vector<SpmmCase>& cases,
               Log& log) {
  using CrsMatrix = typename Problem<Scalar>::CrsMatrix;
  constexpr bool single = std::is_same_v<Scalar, float>;
  std::optional<CrsMatrix> A;
  for (const SpmmCase& c : cases) {
    if ((c.vectors == "fp64") == single) continue;
    if (!A) A = sptc::detail::to_crs_matrix<CrsMatrix>(matrix, input.name);
    if (c.vectors != "f16") {
      time_case(dense_problem<Scalar, Scalar>(*A, c.n, c.by_columns), result_for(input, matrix), c,
                log);
    } else if constexpr (single) {
      time_case(dense_problem<Scalar, sptc::Half>(*A, c.n, c.by_columns), result_for(input, matrix),
                c, log);
    }
  }
}

template void time_spmm<float>(const Input&, const Matrix&, const std::vector<SpmmCase>&, Log&);
template void time_spmm<double>(const Input&, const Matrix&, const std::vector<SpmmCase>&, Log&);

}  // namespace bench
