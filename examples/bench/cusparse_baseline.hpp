// cuSPARSE at its best: CSR, preprocessed, by the faster of its algorithms. For f16 and bf16 it
// gets the matrix and x already converted, at no cost, and writes fp32.
#pragma once

#include <cusparse.h>

#include <sptc/mma/precision.hpp>

#include "owned.hpp"
#include "problem.hpp"
#include "timing.hpp"

namespace bench {

inline void require(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) {
    throw std::runtime_error(std::string("cuSPARSE: ") + cusparseGetErrorString(status));
  }
}

inline auto start_cusparse() {
  cusparseHandle_t library;
  require(cusparseCreate(&library));
  auto owner = owned(library, cusparseDestroy);
  require(cusparseSetStream(library, Exec().cuda_stream()));
  return owner;
}

template <class CrsMatrix>
auto describe_csr(const CrsMatrix& A, void* values, cudaDataType type) {
  cusparseSpMatDescr_t matrix;
  require(cusparseCreateCsr(&matrix, A.numRows(), A.numCols(), A.nnz(),
                            const_cast<int*>(A.graph.row_map.data()), A.graph.entries.data(),
                            values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, type));
  return owned(matrix, cusparseDestroySpMat);
}

/// Multiplies `values`, of type `input`, by `x` and by `alpha` into p.y.
template <class Scalar>
double time_cusparse(const Problem<Scalar>& p, Tolerance tolerance, cudaDataType input,
                     void* values, void* x, Scalar alpha, double scale) {
  constexpr cudaDataType output = sizeof(Scalar) == 8 ? CUDA_R_64F : CUDA_R_32F;
  constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
  const Scalar beta = 0;
  const auto library = start_cusparse();
  cusparseDnVecDescr_t in, out;
  require(cusparseCreateDnVec(&in, p.A.numCols(), x, input));
  const auto in_owner = owned(in, cusparseDestroyDnVec);
  require(cusparseCreateDnVec(&out, p.A.numRows(), p.y.data(), output));
  const auto out_owner = owned(out, cusparseDestroyDnVec);

  double best = std::numeric_limits<double>::infinity();
  for (const auto algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
    const auto matrix = describe_csr(p.A, values, input);
    const auto call = [&](auto function, auto last) {
      require(function(library.get(), plain, &alpha, matrix.get(), in, &beta, out, output,
                       algorithm, last));
    };
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    const Kokkos::View<char*, Device> buffer("sptc::bench::cusparse", bytes);
#if CUDART_VERSION >= 12040
    call(cusparseSpMV_preprocess, buffer.data());
#endif
    const auto product = [&] { call(cusparseSpMV, buffer.data()); };
    checked(p, "cuSPARSE", tolerance, product, scale);
    best = std::min(best, seconds_per_call(product));
  }
  return best;
}

template <class Input, class View>
Kokkos::View<std::uint16_t*, Device> narrowed(const View& from, double factor) {
  const Kokkos::View<std::uint16_t*, Device> to("sptc::bench::narrow", from.size());
  Kokkos::parallel_for(
      "sptc::bench::narrow", from.size(), KOKKOS_LAMBDA(std::size_t i) {
        to(i) = Input::narrow(static_cast<float>(from.data()[i] * factor));
      });
  return to;
}

/// One scale for the whole matrix keeps f16 in range.
struct Scale {
  double largest = 0;
  double alpha = 1;
};

template <class View>
Scale scale_of(const View& values) {
  double largest = 0;
  Kokkos::parallel_reduce(
      "sptc::bench::largest", values.size(),
      KOKKOS_LAMBDA(std::size_t e, double& most) {
        if (isfinite(values(e))) most = fmax(most, fabs(double{values(e)}));
      },
      Kokkos::Max<double>(largest));
  return {largest, std::ldexp(1.0, largest > 0 ? std::ilogb(largest) - 14 : 0)};
}

template <class Input>
double time_cusparse_16_bit(const Problem<float>& p, sptc::Precision precision, cudaDataType type) {
  const auto [largest, alpha] = scale_of(p.A.values);
  const auto values = narrowed<Input>(p.A.values, 1 / alpha);
  const auto x = narrowed<Input>(p.x, 1);
  return time_cusparse(p, Tolerance(precision), type, values.data(), x.data(),
                       static_cast<float>(alpha), largest);
}

/// cuSPARSE has no tf32 product and no narrow one on fp64 vectors: there it runs as the vectors
/// are.
template <class Scalar>
double time_cusparse(const Problem<Scalar>& p, sptc::Precision precision) {
  namespace mma = sptc::detail::mma;
  constexpr bool single = std::is_same_v<Scalar, float>;
  if constexpr (single) {
    if (precision == sptc::Precision::f16) {
      return time_cusparse_16_bit<mma::F16>(p, precision, CUDA_R_16F);
    }
    if (precision == sptc::Precision::bf16) {
      return time_cusparse_16_bit<mma::Bf16>(p, precision, CUDA_R_16BF);
    }
  }
  return time_cusparse(p, Tolerance(single ? sptc::Precision::fp32 : sptc::Precision::fp64),
                       single ? CUDA_R_32F : CUDA_R_64F, p.A.values.data(), p.x.data(), Scalar{1},
                       0);
}

}  // namespace bench
