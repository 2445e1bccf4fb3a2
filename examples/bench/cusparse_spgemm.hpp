// cuSPARSE's sparse products, by each of its algorithms. They keep their buffers, so that a product
// with new values allocates nothing. P^T A P is a transposition and two products.
#pragma once

#include <iomanip>
#include <sstream>

#include "cusparse_baseline.hpp"
#include "sparse_problem.hpp"

namespace bench {

using GpuBuffer = std::shared_ptr<void>;

inline GpuBuffer gpu_buffer(std::size_t bytes) {
  void* memory = nullptr;
  if (cudaMalloc(&memory, bytes) != cudaSuccess)
    throw std::runtime_error("no room for " + std::to_string(bytes >> 20) + " MiB");
  return {memory, cudaFree};
}

template <class View>
View unset_view(std::int64_t size) {
  return View(Kokkos::view_alloc(std::string("sptc::bench::rival"), Kokkos::WithoutInitializing),
              size);
}

using RowOffsets = SparseMatrix::row_map_type::non_const_type;

inline SparseMatrix unset_matrix(const RowOffsets& offsets, int columns, std::int64_t entries) {
  return {"sptc::bench::rival",
          static_cast<int>(offsets.size()) - 1,
          columns,
          static_cast<int>(entries),
          unset_view<SparseMatrix::values_type>(entries),
          offsets,
          unset_view<SparseMatrix::index_type>(entries)};
}

/// C = A B. The default algorithm stands for the interface `SpGEMMreuse`.
class CusparsePair {
 public:
  CusparsePair(cusparseHandle_t library, cusparseSpGEMMAlg_t algorithm, const SparseMatrix& A,
               const SparseMatrix& B)
      : library_(library),
        algorithm_(algorithm),
        a_(describe_csr(A, A.values.data(), CUDA_R_64F)),
        b_(describe_csr(B, B.values.data(), CUDA_R_64F)),
        offsets_(unset_view<RowOffsets>(A.numRows() + 1)) {
    cusparseSpMatDescr_t c;
    require(cusparseCreateCsr(&c, A.numRows(), B.numCols(), 0, offsets_.data(), nullptr, nullptr,
                              CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                              CUDA_R_64F));
    c_ = owned(c, cusparseDestroySpMat);
    cusparseSpGEMMDescr_t plan;
    require(cusparseSpGEMM_createDescr(&plan));
    plan_ = owned(plan, cusparseSpGEMM_destroyDescr);
    if (algorithm == CUSPARSE_SPGEMM_DEFAULT) {
      start_reuse();
    } else {
      start();
    }
  }

  void again() {
    if (algorithm_ == CUSPARSE_SPGEMM_DEFAULT) return with_values(cusparseSpGEMMreuse_compute);
    with_values(cusparseSpGEMM_compute, &compute_bytes_, kept_[1].get());
    with_values(cusparseSpGEMM_copy);
  }

  const SparseMatrix& result() const { return result_; }

 private:
  static constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

  template <class Function, class... Last>
  void with_values(Function function, Last... last) {
    const double alpha = 1;
    const double beta = 0;
    require(function(library_, plain, plain, &alpha, a_.get(), b_.get(), &beta, c_.get(),
                     CUDA_R_64F, algorithm_, plan_.get(), last...));
  }

  template <class Function, class... Last>
  void with_patterns(Function function, Last... last) {
    require(function(library_, plain, plain, a_.get(), b_.get(), c_.get(), algorithm_, plan_.get(),
                     last...));
  }

  void allocate_result() {
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t entries = 0;
    require(cusparseSpMatGetSize(c_.get(), &rows, &columns, &entries));
    result_ = unset_matrix(offsets_, static_cast<int>(columns), entries);
    require(cusparseCsrSetPointers(c_.get(), offsets_.data(), result_.graph.entries.data(),
                                   result_.values.data()));
  }

  void start() {
    std::size_t bytes = 0;
    with_values(cusparseSpGEMM_workEstimation, &bytes, nullptr);
    kept_[0] = gpu_buffer(bytes);
    with_values(cusparseSpGEMM_workEstimation, &bytes, kept_[0].get());
    if (algorithm_ == CUSPARSE_SPGEMM_ALG1) {
      with_values(cusparseSpGEMM_compute, &compute_bytes_, nullptr);
    } else {
      // The share of the multiplications that ALG3 takes at once, as in NVIDIA's sample.
      constexpr float chunk = 0.2F;
      bytes = 0;
      with_values(cusparseSpGEMM_estimateMemory, chunk, &bytes, nullptr, nullptr);
      const GpuBuffer estimate = gpu_buffer(bytes);
      with_values(cusparseSpGEMM_estimateMemory, chunk, &bytes, estimate.get(), &compute_bytes_);
    }
    kept_[1] = gpu_buffer(compute_bytes_);
    with_values(cusparseSpGEMM_compute, &compute_bytes_, kept_[1].get());
    allocate_result();
    with_values(cusparseSpGEMM_copy);
  }

  void start_reuse() {
    std::array<std::size_t, 5> bytes{};
    with_patterns(cusparseSpGEMMreuse_workEstimation, &bytes[0], nullptr);
    GpuBuffer estimate = gpu_buffer(bytes[0]);
    with_patterns(cusparseSpGEMMreuse_workEstimation, &bytes[0], estimate.get());
    with_patterns(cusparseSpGEMMreuse_nnz, &bytes[1], nullptr, &bytes[2], nullptr, &bytes[3],
                  nullptr);
    GpuBuffer counting = gpu_buffer(bytes[1]);
    const GpuBuffer copying = gpu_buffer(bytes[2]);
    kept_[0] = gpu_buffer(bytes[3]);
    with_patterns(cusparseSpGEMMreuse_nnz, &bytes[1], counting.get(), &bytes[2], copying.get(),
                  &bytes[3], kept_[0].get());
    estimate = counting = nullptr;
    allocate_result();
    Kokkos::deep_copy(Exec(), result_.values, 0.0);
    with_patterns(cusparseSpGEMMreuse_copy, &bytes[4], nullptr);
    kept_[1] = gpu_buffer(bytes[4]);
    with_patterns(cusparseSpGEMMreuse_copy, &bytes[4], kept_[1].get());
    again();
  }

  cusparseHandle_t library_;
  cusparseSpGEMMAlg_t algorithm_;
  std::array<GpuBuffer, 2> kept_;
  std::size_t compute_bytes_ = 0;
  std::shared_ptr<cusparseSpMatDescr> a_, b_, c_;
  std::shared_ptr<cusparseSpGEMMDescr> plan_;
  RowOffsets offsets_;
  SparseMatrix result_;
};

class CusparseProduct {
 public:
  CusparseProduct(const SparseProblem& p, cusparseHandle_t library, cusparseSpGEMMAlg_t algorithm)
      : p_(p), library_(library), right_(library, algorithm, p.A, p.P ? *p.P : p.A) {
    if (!p.P) return;
    restriction_ =
        unset_matrix(unset_view<RowOffsets>(p.P->numCols() + 1), p.P->numRows(), p.P->nnz());
    std::size_t bytes = 0;
    transposition(cusparseCsr2cscEx2_bufferSize, &bytes);
    buffer_ = gpu_buffer(bytes);
    transposition(cusparseCsr2cscEx2, buffer_.get());
    whole_.emplace(library, algorithm, restriction_, right_.result());
  }

  void again() {
    right_.again();
    if (!whole_) return;
    transposition(cusparseCsr2cscEx2, buffer_.get());
    whole_->again();
  }

  const SparseMatrix& result() const { return (whole_ ? *whole_ : right_).result(); }

 private:
  template <class Function, class Last>
  void transposition(Function function, Last last) {
    const SparseMatrix& P = *p_.P;
    require(function(library_, P.numRows(), P.numCols(), P.nnz(), P.values.data(),
                     P.graph.row_map.data(), P.graph.entries.data(), restriction_.values.data(),
                     const_cast<int*>(restriction_.graph.row_map.data()),
                     restriction_.graph.entries.data(), CUDA_R_64F, CUSPARSE_ACTION_NUMERIC,
                     CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1, last));
  }

  const SparseProblem& p_;
  cusparseHandle_t library_;
  CusparsePair right_;
  SparseMatrix restriction_;
  GpuBuffer buffer_;
  std::optional<CusparsePair> whole_;
};

/// The best times, which are zero if no algorithm succeeds. It adds those of each to `details`.
inline ProductTimes time_cusparse(const SparseProblem& p, std::string& details) {
  const auto library = start_cusparse();
  const auto shorter = [](double a, double b) { return a > 0 && (b == 0 || a < b) ? a : b; };
  ProductTimes best;
  std::ostringstream text;
  text << std::fixed << std::setprecision(2);
  for (const auto& [name, algorithm] : {std::pair("ALG1", CUSPARSE_SPGEMM_ALG1),
                                        {"ALG2", CUSPARSE_SPGEMM_ALG2},
                                        {"ALG3", CUSPARSE_SPGEMM_ALG3},
                                        {"SpGEMMreuse", CUSPARSE_SPGEMM_DEFAULT}}) {
    ProductTimes times;
    std::string failure;
    try {
      time_product<CusparseProduct>(p, times, library.get(), algorithm);
    } catch (const std::exception& error) {
      // Or the next launch would report it.
      static_cast<void>(cudaGetLastError());
      failure = std::string("failed (") + error.what() + ")";
    }
    text << "; " << name << ' ';
    if (times.first > 0) text << times.first * 1e3 << '/';
    if (times.again > 0) text << times.again * 1e3;
    text << failure;
    // Reuse is never slower than starting afresh.
    const double again = shorter(best.again, shorter(times.first, times.again));
    best = {shorter(best.first, times.first), again,
            algorithm == CUSPARSE_SPGEMM_DEFAULT ? best.recomputed : again};
  }
  details += text.str();
  return best;
}

}  // namespace bench
