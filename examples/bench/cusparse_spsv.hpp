// cuSPARSE's solve with a lower triangle.
#pragma once

#include "cusparse_spgemm.hpp"

namespace bench {

/// Making it is the analysis.
class CusparseSolve {
 public:
  CusparseSolve(cusparseHandle_t library, const SparseMatrix& L, const DenseVector& b,
                const DenseVector& x)
      : library_(library),
        matrix_(describe_csr(L, L.values.data(), CUDA_R_64F)),
        b_(describe(b)),
        x_(describe(x)) {
    cusparseFillMode_t side = CUSPARSE_FILL_MODE_LOWER;
    cusparseDiagType_t diagonal = CUSPARSE_DIAG_TYPE_NON_UNIT;
    require(cusparseSpMatSetAttribute(matrix_.get(), CUSPARSE_SPMAT_FILL_MODE, &side, sizeof side));
    require(cusparseSpMatSetAttribute(matrix_.get(), CUSPARSE_SPMAT_DIAG_TYPE, &diagonal,
                                      sizeof diagonal));
    cusparseSpSVDescr_t plan;
    require(cusparseSpSV_createDescr(&plan));
    plan_ = owned(plan, cusparseSpSV_destroyDescr);
    std::size_t bytes = 0;
    call(cusparseSpSV_bufferSize, &bytes);
    buffer_ = gpu_buffer(bytes);
    call(cusparseSpSV_analysis, buffer_.get());
  }

  void solve() const { call(cusparseSpSV_solve); }

 private:
  static std::shared_ptr<cusparseDnVecDescr> describe(const DenseVector& v) {
    cusparseDnVecDescr_t vector;
    require(cusparseCreateDnVec(&vector, v.size(), v.data(), CUDA_R_64F));
    return owned(vector, cusparseDestroyDnVec);
  }

  template <class Function, class... Last>
  void call(Function function, Last... last) const {
    const double alpha = 1;
    require(function(library_, CUSPARSE_OPERATION_NON_TRANSPOSE, &alpha, matrix_.get(), b_.get(),
                     x_.get(), CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT, plan_.get(), last...));
  }

  cusparseHandle_t library_;
  GpuBuffer buffer_;
  std::shared_ptr<cusparseSpMatDescr> matrix_;
  std::shared_ptr<cusparseDnVecDescr> b_, x_;
  std::shared_ptr<cusparseSpSVDescr> plan_;
};

}  // namespace bench
