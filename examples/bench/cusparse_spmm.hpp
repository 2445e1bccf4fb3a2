// cuSPARSE's SpMM at its best: CSR, preprocessed, by the fastest of its algorithms; and for an x by
// columns, after transposing that if it is faster. For f16 and bf16 it gets the matrix and x
// already converted, at no cost, and writes fp32.
#pragma once

#include <sptc/spmm/staging.hpp>

#include "cusparse_baseline.hpp"
#include "dense_problem.hpp"

namespace bench {

/// The matrix and x in the type that cuSPARSE reads.
struct Factors {
  cudaDataType type;
  int bytes;
  void* values;
  void* x;
  Scale scale;
  Tolerance tolerance;
};

inline auto describe_dense(std::int64_t rows, std::int64_t columns, std::int64_t leading,
                           void* data, cudaDataType type, bool by_columns) {
  cusparseDnMatDescr_t dense;
  require(cusparseCreateDnMat(&dense, rows, columns, leading, data, type,
                              by_columns ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW));
  return owned(dense, cusparseDestroyDnMat);
}

/// Inf if cuSPARSE lacks this combination, or if one call shows it to be far slower than `best`.
template <class Scalar, class Input>
double time_cusparse_spmm(const DenseProblem<Scalar, Input>& p, const Factors& f,
                          cusparseHandle_t library, cusparseSpMMAlg_t algorithm, bool transposes,
                          double best) {
  constexpr cudaDataType output = sizeof(Scalar) == 8 ? CUDA_R_64F : CUDA_R_32F;
  constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
  const auto alpha = static_cast<Scalar>(f.scale.alpha);
  const Scalar beta = 0;
  const std::int64_t k = p.A.numCols();
  const auto n = static_cast<int>(p.x.extent(1));
  const int pitch = transposes ? (n + 3) / 4 * 4 : n;
  const Kokkos::View<char*, Device> copy("sptc::bench::transposed",
                                         transposes ? k * pitch * f.bytes : 0);
  const bool x_by_columns = p.by_columns && !transposes;
  const auto matrix = describe_csr(p.A, f.values, f.type);
  const auto in = describe_dense(k, n, x_by_columns ? k : pitch, transposes ? copy.data() : f.x,
                                 f.type, x_by_columns);
  const auto out = describe_dense(p.A.numRows(), n, p.by_columns ? p.A.numRows() : n, p.y.data(),
                                  output, p.by_columns);
  const auto call = [&](auto function, auto last) {
    return function(library, plain, plain, &alpha, matrix.get(), in.get(), &beta, out.get(), output,
                    algorithm, last);
  };
  std::size_t bytes = 0;
  if (call(cusparseSpMM_bufferSize, &bytes) == CUSPARSE_STATUS_NOT_SUPPORTED) return HUGE_VAL;
  const Kokkos::View<char*, Device> buffer("sptc::bench::cusparse", bytes);
  require(call(cusparseSpMM_preprocess, buffer.data()));
  const auto product = [&] {
    if (transposes) {
      sptc::detail::spmm::stage(Exec(),
                                {f.x,
                                 {n, f.bytes, {1, k}},
                                 k,
                                 f.bytes == 8 ? sptc::Precision::fp64 : sptc::Precision::fp32,
                                 copy.data(),
                                 pitch,
                                 nullptr});
    }
    require(call(cusparseSpMM, buffer.data()));
  };
  product();
  if (seconds_per_call_in(1, product) > 1.5 * best + 20e-6) return HUGE_VAL;
  checked(p, "cuSPARSE", f.tolerance, product, f.scale.largest);
  return seconds_per_call(product);
}

template <class AnyProblem>
double time_cusparse_spmm(const AnyProblem& p, const Factors& f) {
  const auto library = start_cusparse();
  double best = HUGE_VAL;
  for (const bool transposes : {true, false}) {
    if (transposes && (!p.by_columns || f.bytes == 2)) continue;
    for (const auto algorithm :
         {CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3, CUSPARSE_SPMM_CSR_ALG1})
      best = std::min(best, time_cusparse_spmm(p, f, library.get(), algorithm, transposes, best));
  }
  return best;
}

template <class Narrow, class AnyProblem>
double time_cusparse_spmm(const AnyProblem& p, sptc::Precision precision, cudaDataType type) {
  const Scale scale = scale_of(p.A.values);
  const auto values = narrowed<Narrow>(p.A.values, 1 / scale.alpha);
  const auto x = narrowed<Narrow>(p.x, 1);
  return time_cusparse_spmm(p, {type, 2, values.data(), x.data(), scale, Tolerance(precision)});
}

/// cuSPARSE has no tf32 product and no narrow one on fp64 vectors: there it runs as the vectors
/// are.
template <class Scalar, class Input>
double time_cusparse(const DenseProblem<Scalar, Input>& p, sptc::Precision precision) {
  namespace mma = sptc::detail::mma;
  constexpr bool single = std::is_same_v<Scalar, float>;
  if constexpr (single) {
    if (precision == sptc::Precision::f16 || sizeof(Input) == 2)
      return time_cusparse_spmm<mma::F16>(p, sptc::Precision::f16, CUDA_R_16F);
    if (precision == sptc::Precision::bf16)
      return time_cusparse_spmm<mma::Bf16>(p, precision, CUDA_R_16BF);
  }
  return time_cusparse_spmm(p, {single ? CUDA_R_32F : CUDA_R_64F,
                                sizeof(Scalar),
                                p.A.values.data(),
                                p.x.data(),
                                {},
                                Tolerance(single ? sptc::Precision::fp32 : sptc::Precision::fp64)});
}

}  // namespace bench
