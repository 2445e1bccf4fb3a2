#include "pc/several_products.hpp"

#include <sptc/multigrid/report.hpp>
#include <sptc/product/placement.hpp>

#include "aij/aijsptc.hpp"
#include "aij/block_arrays.hpp"
#include "aij/blocks.hpp"
#include "aij/each_block.hpp"
#include "aij/resident.hpp"
#include "petsc/solver_options.hpp"
#include "report/events.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {

PetscErrorCode SeveralProducts::prepare(Mat A, const Shape& shape, int width,
                                        std::string* failure) {
  Blocks blocks;
  const auto copy = [&](std::optional<multigrid::BlockMatrix>& to, const detail::Csr& csr) {
    const detail::Space space = space_of(shape.on_gpu);
    const detail::PoolScope scope(space);
    to.emplace(space, csr, shape.transposed, shape.storage, width * shape.fields,
               &to == &diagonal_ ? shape.method : Method::csr);
    entries_ += static_cast<PetscLogDouble>(csr.pattern.entries);
  };

  PetscFunctionBegin;
  shape_ = shape;
  width_ = width;
  entries_ = 0;
  diagonal_.reset();
  off_diagonal_.reset();
  if (!shape.on_gpu || !has_rows_on_gpu(A)) PetscCall(bring_to_host(A));
  if (is_resident(A)) {
    try {
      copy(diagonal_, resident_of(A).rows.local);
    } catch (const std::exception& error) {
      *failure = error.what();
    }
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(blocks_of(A, &blocks));
  PetscCall(for_blocks(A, [&](Mat block, const OperatorPtr& op) {
    return build_from_csr(block, *op, shape.on_gpu, failure, [&](const detail::Csr& csr) {
      copy(block == blocks.diagonal ? diagonal_ : off_diagonal_, csr);
    });
  }));
  is_parallel_ = blocks.off_diagonal != nullptr;
  if (is_parallel_) PetscCall(ghosts_.follow(A));
  if (is_parallel_)
    PetscCall(
        ghosts_.reserve(shape.on_gpu, width * shape.fields, shape.storage.scalar_bytes, failure));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SeveralProducts::apply(multigrid::BlockOperands operands) {
  const bool on_gpu = shape_.on_gpu;
  const int width = operands.width *= shape_.fields;
  const auto multiply = [&](const std::optional<multigrid::BlockMatrix>& by,
                            const multigrid::BlockOperands& with, bool adds) {
    return !by ? PETSC_SUCCESS : during(Event::dense_mult, [&] {
      return logged(on_gpu, [&] { by->apply(space_of(on_gpu), with, adds); });
    });
  };
  const auto own_product = [&] { return multiply(diagonal_, operands, false); };

  PetscFunctionBegin;
  PetscCall(log_flops(on_gpu, 2 * entries_ * width));
  if (!is_parallel_) PetscFunctionReturn(own_product());
  PetscCall(ghosts_.reserve(on_gpu, width, shape_.storage.scalar_bytes));
  const auto [ghosts, strides] = ghosts_.ghosts();
  if (shape_.transposed) {
    PetscCall(multiply(off_diagonal_, {width, operands.x, ghosts}, false));
    PetscCall(ghosts_.add_to_owners({operands.y, strides}, own_product));
  } else {
    PetscCall(ghosts_.fetch({const_cast<void*>(operands.x), strides}, own_product));
    PetscCall(multiply(off_diagonal_, {width, ghosts, operands.y}, true));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

std::string SeveralProducts::describe() const {
  return diagonal_ ? multigrid::method_and_precision(diagonal_->report()) : "";
}

PetscErrorCode spmm_method_of(Mat A, Method* method) {
  OperatorPtr op;

  PetscFunctionBegin;
  PetscCall(find_operator(A, &op));
  *method = op ? op->options().spmm_method : Method::automatic;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode block_pays(Mat A, std::int64_t columns, bool only_scales, bool* pays) {
  MatInfo info;

  PetscFunctionBegin;
  *pays = std::is_same_v<PetscScalar, double> && columns > 1 &&
          solvers_option() != SolversOption::never && (is_aijsptc(A) || is_resident(A));
  if (!*pays || solvers_option() == SolversOption::always) PetscFunctionReturn(PETSC_SUCCESS);
  *pays = belongs_on_gpu(A);
  if (!*pays) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  *pays = detail::columns_gain_together(A->rmap->N / A->rmap->size,
                                        static_cast<std::int64_t>(info.nz_used) / A->rmap->size,
                                        columns, only_scales);
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
