#include "aij/block_arrays.hpp"

#include <sptc/core/first_line.hpp>

#include "aij/aijsptc.hpp"
#include "aij/blocks.hpp"
#include "aij/host_arrays.hpp"
#include "report/events.hpp"

namespace sptc::plugin {
namespace {

#if SPTC_PETSC_HAS_CUDA
/// The offsets from MatSeqAIJGetCSRAndMemType may leave out empty rows. The arrays stay where they
/// are when they have been given back.
PetscErrorCode borrow_from_cusparse(Mat A, detail::Csr* csr) {
  const CusparseIndex* offsets = nullptr;
  const CusparseIndex* indices = nullptr;
  const PetscScalar* values = nullptr;

  PetscFunctionBegin;
  PetscCall(MatSeqAIJCUSPARSEGetIJ(A, PETSC_FALSE, &offsets, &indices));
  PetscCall(MatSeqAIJCUSPARSEGetArrayRead(A, &values));
  PetscCall(describe_csr(A, offsets, indices, values, csr));
  PetscCall(MatSeqAIJCUSPARSERestoreArrayRead(A, &values));
  PetscCall(MatSeqAIJCUSPARSERestoreIJ(A, PETSC_FALSE, &offsets, &indices));
  PetscFunctionReturn(PETSC_SUCCESS);
}
#endif

/// aijkokkos uploads values for MatSeqAIJGetCSRAndMemType without noting that its cached transpose
/// is now out of date. Its MatGetDiagonal does both, so that comes first.
PetscErrorCode borrow_from_guest(Mat A, detail::Csr* csr) {
  const PetscInt* offsets = nullptr;
  const PetscInt* indices = nullptr;
  PetscScalar* values = nullptr;
  Vec diagonal = nullptr;

  PetscFunctionBegin;
#if SPTC_PETSC_HAS_CUDA
  if (std::string_view(object(A)->type_name) == MATSEQAIJCUSPARSE)
    PetscFunctionReturn(borrow_from_cusparse(A, csr));
#endif
  PetscCall(MatCreateVecs(A, nullptr, &diagonal));
  PetscCall(A->ops->getdiagonal(A, diagonal));
  PetscCall(VecDestroy(&diagonal));
  PetscCall(MatSeqAIJGetCSRAndMemType(A, &offsets, &indices, &values, nullptr));
  PetscCall(describe_csr(A, offsets, indices, values, csr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode fetch_csr(Mat block, Operator& op, bool on_gpu, detail::ArrivingCsr* csr,
                         std::string* failure) {
  std::int64_t bytes = 0;

  PetscFunctionBegin;
  *csr = {};
  if (is_guest(block)) PetscFunctionReturn(borrow_from_guest(block, &csr->matrix));
  PetscCall(host_csr(block, &csr->matrix));
  if (!on_gpu) PetscFunctionReturn(PETSC_SUCCESS);
  const auto update = [&](const Executor& executor) {
    try {
      bytes = op.gpu_copy.update(executor, csr->matrix);
      *csr = op.gpu_copy.arrays();
    } catch (const std::exception& error) {
      *failure = "its copy on the GPU could not be made: " + detail::first_line(error.what());
      op.release_unused_copy();
    }
    return PetscErrorCode{PETSC_SUCCESS};
  };
  const auto run = [&] { return with_executor(true, update); };
  PetscCall(op.gpu_copy.is_current() || op.off_diagonal ? run() : during(Event::upload, run));
  if (bytes > 0) PetscCall(PetscLogCpuToGpu(bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode spare_upload(Mat A, const detail::RankRows& rows) {
  Blocks blocks;
  OperatorPtr op;
  detail::Csr host;

  PetscFunctionBegin;
  PetscCall(blocks_of(A, &blocks));
  PetscCall(get_operator(blocks.diagonal, &op));
  PetscCall(op->observe_closely(blocks.diagonal));
  PetscCall(host_csr(blocks.diagonal, &host));
  const bool had_pattern = op->gpu_copy.bytes() > 0;
  PetscCall(with_executor(true, [&](const Executor& executor) {
    try {
      write_diagonal_block(space_of(true), rows, op->gpu_copy.write_in_place(executor, host));
    } catch (const std::exception&) {
      // Whoever needs the copy uploads it, or meets the same lack of memory.
      had_pattern ? op->gpu_copy.values_changed() : op->gpu_copy.release();
    }
    return PetscErrorCode{PETSC_SUCCESS};
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode build_from_csr(Mat block, Operator& op, bool on_gpu, std::string* failure,
                              const std::function<void(const detail::Csr&)>& build) {
  detail::ArrivingCsr csr;

  PetscFunctionBegin;
  if (failure->empty()) PetscCall(fetch_csr(block, op, on_gpu, &csr, failure));
  try {
    if (failure->empty()) build(csr.await());
  } catch (const std::exception& error) {
    *failure = error.what();
  }
  op.gpu_copy.settle();
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
