#include "pc/level_product.hpp"

#include <sptc/multigrid/report.hpp>
#include <sptc/sparse/kronecker.hpp>

#include "aij/aijsptc.hpp"
#include "aij/block_arrays.hpp"
#include "aij/block_product.hpp"
#include "aij/blocks.hpp"
#include "aij/each_block.hpp"
#include "aij/halo.hpp"
#include "aij/resident.hpp"
#include "pc/exceptions.hpp"
#include "report/narrowing.hpp"
#include "stencil/matrix.hpp"

namespace sptc::plugin {

using multigrid::Kernel;

namespace {

/// A DMDA with several fields interpolates by a maij matrix, which applies one matrix to each.
/// Gives that one, or else the matrix itself.
PetscErrorCode get_matrix_of_field(Mat A, Mat* of_field) {
  PetscBool is_maij = PETSC_FALSE;

  PetscFunctionBegin;
  *of_field = A;
  if (A != nullptr)
    PetscCall(PetscObjectTypeCompareAny(object(A), &is_maij, MATSEQMAIJ, MATMPIMAIJ, ""));
  if (is_maij) PetscCall(MatMAIJGetAIJ(A, of_field));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode is_copied(Mat A, bool on_gpu, bool* copied) {
  OperatorPtr op;

  PetscFunctionBegin;
  if (A != nullptr && is_aijsptc(A)) PetscCall(get_operator(A, &op));
  *copied = is_resident(A) || (op && (on_gpu || !is_guest(A)) && op->options().allow_fusing());
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode add_fingerprint(Mat A, Fingerprint* patterns, Fingerprint* values) {
  patterns->push_back(object(A)->id);
  if (const PetscErrorCode status = get_matrix_of_field(A, &A)) return status;
  if (is_aijsptc(A)) {
    return for_blocks(A, [&](Mat block, const OperatorPtr& op) {
      patterns->insert(patterns->end(),
                       {object(block)->id, block->nonzerostate, op->pattern_version()});
      values->insert(values->end(), {object(block)->state, op->values_version()});
      return PetscErrorCode{PETSC_SUCCESS};
    });
  }
  patterns->push_back(A->nonzerostate);
  values->insert(values->end(), {object(A)->state, is_stencilsptc(A) ? stencil_of(A).version : 0});
  return PETSC_SUCCESS;
}

PetscErrorCode while_uploading(const std::vector<Mat>& matrices, bool on_gpu,
                               const std::function<PetscErrorCode()>& body) {
  std::vector<OperatorPtr> under_way;
  const auto start = [&](Mat block, const OperatorPtr& op) {
    detail::ArrivingCsr csr;
    // Whoever builds from it meets the same failure.
    std::string failure;
    under_way.push_back(op);
    return fetch_csr(block, *op, true, &csr, &failure);
  };
  PetscErrorCode status = PETSC_SUCCESS;
  for (Mat A : matrices) {
    bool copied = false;
    if (status == PETSC_SUCCESS) status = get_matrix_of_field(A, &A);
    if (status == PETSC_SUCCESS && on_gpu) status = is_copied(A, true, &copied);
    if (copied && !is_guest(A) && !is_resident(A)) status = for_blocks(A, start);
  }
  if (status == PETSC_SUCCESS) status = body();
  for (const OperatorPtr& op : under_way) {
    op->gpu_copy.settle();
    op->release_copy_unless_values_change();
  }
  return status;
}

LevelProduct::~LevelProduct() { static_cast<void>(MatDestroy(&matrix_)); }

void LevelProduct::copy_resident(bool same_pattern, std::string* failure) {
  Resident& resident = resident_of(matrix_);
  entries_ = static_cast<PetscLogDouble>(resident.entries);
  try {
    if (storage_ == multigrid::Storage{sizeof(PetscScalar)}) {
      diagonal_ = resident.format(transposed_);
    } else {
      diagonal_->prepare(space_of(true), resident.rows.local, transposed_, Kernel::automatic,
                         storage_, same_pattern);
    }
  } catch (const std::exception& error) {
    *failure = error.what();
  }
}

/// A level's operator is multiplied outside the cycle too, so in fp64 one format serves both.
PetscErrorCode LevelProduct::share_format(Mat block, plugin::Operator& op, bool* is_shared) {
  MatInfo info;

  PetscFunctionBegin;
  if (transposed_ || matrix_->rmap->N != matrix_->cmap->N || !arrays_.on_gpu || is_guest(block) ||
      !(storage_ == multigrid::Storage{sizeof(PetscScalar)}) ||
      precision_in_force(Precision::native) != Precision::native)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(prepare_for_cycle(block, op));
  const detail::Plan& plan = op.plan(block, false);
  *is_shared = plan.has_format() && plan.format()->takes_updates();
  if (!*is_shared) PetscFunctionReturn(PETSC_SUCCESS);
  diagonal_->borrow(plan.format(), plan.report());
  PetscCall(MatGetInfo(block, MAT_LOCAL, &info));
  entries_ += info.nz_used;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LevelProduct::copy_blocks(Mat of_field, int fields, bool same_pattern,
                                         std::string* failure) {
  if (diagonal_.use_count() != 1) diagonal_ = std::make_shared<multigrid::WorkMatrix>();
  if (is_resident(matrix_)) {
    copy_resident(same_pattern, failure);
    return PETSC_SUCCESS;
  }
  entries_ = 0;
  return for_blocks(of_field, [&](Mat block, const OperatorPtr& op) {
    const Kernel kernel = !op->off_diagonal || block == of_field ? Kernel::automatic
                          : transposed_                          ? Kernel::csr
                                                                 : Kernel::csr_correction;
    multigrid::WorkMatrix& copy = kernel == Kernel::automatic ? *diagonal_ : off_diagonal_;
    bool is_shared = false;
    if (kernel == Kernel::automatic && fields == 1) {
      if (const PetscErrorCode status = share_format(block, *op, &is_shared)) return status;
    }
    if (is_shared) return PetscErrorCode{PETSC_SUCCESS};
    return build_from_csr(block, *op, arrays_.on_gpu, failure, [&](const detail::Csr& csr) {
      const detail::Space space = space_of(arrays_.on_gpu);
      const detail::SharedCsr whole =
          fields > 1 ? detail::for_each_field(space, csr, fields) : detail::SharedCsr(csr);
      entries_ += static_cast<PetscLogDouble>(whole.pattern.entries);
      copy.prepare(space, whole, transposed_, kernel, storage_, same_pattern);
    });
  });
}

PetscErrorCode LevelProduct::prepare(Mat A, bool transposed, const CycleArrays& arrays,
                                     const multigrid::Storage& storage, std::string* failure) {
  Fingerprint patterns{transposed ? 1 : 0};
  Fingerprint values;
  const bool same_matrix = A == matrix_ && transposed == transposed_;
  Mat of_field = nullptr;

  PetscFunctionBegin;
  PetscCall(PetscObjectReference(object(A)));
  PetscCall(MatDestroy(&matrix_));
  matrix_ = A;
  transposed_ = transposed;
  arrays_ = arrays;
  const bool same_storage = std::exchange(storage_, storage) == storage;
  PetscCall(get_matrix_of_field(A, &of_field));
  const int fields = of_field != A ? static_cast<int>(A->rmap->bs) : 1;
  if (!arrays.on_gpu || !has_rows_on_gpu(A)) PetscCall(bring_to_host(of_field));
  PetscCall(is_copied(of_field, arrays.on_gpu, &own_));
  if (!own_) {
    release_memory();
    if (!same_matrix || Vec(x_) == nullptr)
      PetscCall(transposed ? MatCreateVecs(A, y_.out(), x_.out())
                           : MatCreateVecs(A, x_.out(), y_.out()));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  Blocks blocks;
  PetscCall(blocks_of(of_field, &blocks));
  parallel_ = blocks.off_diagonal != nullptr;
  if (parallel_) PetscCall(ghosts_.follow(of_field));
  if (parallel_)
    PetscCall(ghosts_.reserve(arrays.on_gpu, fields, arrays.arithmetic.bytes(), failure));
  PetscCall(add_fingerprint(A, &patterns, &values));
  if (patterns != patterns_ || values != values_ || !same_storage)
    PetscCall(copy_blocks(of_field, fields, patterns == patterns_, failure));
  patterns_ = std::move(patterns);
  values_ = std::move(values);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LevelProduct::multiply(const detail::Space& space, const Operands& operands) {
  const bool on_gpu = arrays_.on_gpu;

  PetscFunctionBegin;
  if (!own_) {
    PetscCall(arrays_.copy({operands.x, storage_.scale}, x_));
    PetscCall(transposed_ ? MatMultTranspose(matrix_, x_, y_) : MatMult(matrix_, x_, y_));
    PetscCall(arrays_.update(y_, 1, operands));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  const auto diagonal = [&] { return logged(on_gpu, [&] { diagonal_->apply(space, operands); }); };
  PetscCall(parallel_ ? multiply_across_ranks(ghosts_, off_diagonal_, transposed_, on_gpu, operands,
                                              diagonal)
                      : diagonal());
  PetscCall(log_flops(on_gpu, 2 * entries_));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void LevelProduct::apply(const detail::Space& space, const Operands& operands) {
  throw_if_failed(multiply(space, operands));
}

PetscErrorCode LevelProduct::prepare_blocks(int width, Method method, std::string* failure) {
  Mat of_field = nullptr;

  PetscFunctionBegin;
  PetscCall(get_matrix_of_field(matrix_, &of_field));
  const int fields = of_field != matrix_ ? static_cast<int>(matrix_->rmap->bs) : 1;
  PetscCall(blocks_.emplace().prepare(
      of_field, {transposed_, arrays_.on_gpu, storage_, method, fields}, width, failure));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void LevelProduct::apply_to_block(const detail::Space& /*space*/,
                                  const multigrid::BlockOperands& operands) {
  throw_if_failed(blocks_->apply(operands));
}

std::string LevelProduct::describe() const {
  return own_ ? multigrid::method_and_precision(diagonal_->report()) : "MatMult";
}

void LevelProduct::release_memory() {
  diagonal_ = std::make_shared<multigrid::WorkMatrix>();
  off_diagonal_.release();
  ghosts_.release_buffers();
  release_blocks();
  patterns_.clear();
}

}  // namespace sptc::plugin
