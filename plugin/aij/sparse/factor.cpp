#include "aij/sparse/factor.hpp"

#include "aij/aijsptc.hpp"
#include "aij/block_arrays.hpp"
#include "aij/blocks.hpp"
#include "aij/resident.hpp"

namespace sptc::plugin {
namespace {

detail::Numbering numbering_of(PetscLayout layout) {
  int rank = 0;
  MPI_Comm_rank(layout->comm, &rank);
  return {rank, std::vector<std::int64_t>(layout->range, layout->range + layout->size + 1)};
}

}  // namespace

bool can_be_factor(Mat A) {
  if (is_guest(A) && (!is_aijsptc(A) || family_of(A)->is_parallel)) return false;
  return is_resident(A) || (family_of(A) != nullptr && A->assembled == PETSC_TRUE &&
                            A->factortype == MAT_FACTOR_NONE && A->structure_only == PETSC_FALSE);
}

FactorRows::~FactorRows() {
  for (const Block& block : blocks_) block.op->gpu_copy.settle();
}

PetscErrorCode FactorRows::fetch(Mat A, bool on_gpu) {
  Blocks blocks;
  const PetscInt* ghosts = nullptr;

  PetscFunctionBegin;
  matrix_ = A;
  if (!on_gpu || !has_rows_on_gpu(A)) PetscCall(bring_to_host(A));
  marks_ = {object(A)->id, A->nonzerostate};
  if (is_resident(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(is_aijsptc(A) ? blocks_of(A, &blocks) : find_blocks(A, &blocks));
  for (Mat block : {blocks.diagonal, blocks.off_diagonal}) {
    if (block == nullptr) continue;
    Block& own = blocks_.emplace_back(Block{std::make_shared<Operator>(MatOptions()), {}});
    if (is_aijsptc(block)) {
      PetscCall(get_operator(block, &own.op));
      PetscCall(own.op->observe_closely(block));
    }
    PetscCall(fetch_csr(block, *own.op, on_gpu, &own.arrays, &failure_));
    marks_.insert(marks_.end(),
                  {object(block)->id, block->nonzerostate, own.op->pattern_version()});
  }
  if (blocks.off_diagonal == nullptr) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatMPIAIJGetSeqAIJ(A, nullptr, nullptr, &ghosts));
  if (ghosts != nullptr) ghosts_.assign(ghosts, ghosts + blocks.off_diagonal->cmap->n);
  PetscFunctionReturn(PETSC_SUCCESS);
}

detail::RankRows FactorRows::get(const detail::Space& space, int block) const {
  if (!failure_.empty()) throw std::runtime_error(failure_);
  if (blocks_.empty()) return resident_of(matrix_).rows;
  const detail::Numbering rows = numbering_of(matrix_->rmap);
  const detail::Numbering columns = numbering_of(matrix_->cmap);
  const detail::Csr& diagonal = blocks_.front().arrays.await();
  if (blocks_.size() == 1) return {detail::SharedCsr(diagonal), rows, columns};
  return join_blocks(space, rows, columns, diagonal, blocks_.back().arrays.await(), ghosts_, block);
}

void FactorRows::add_pattern_marks(std::vector<std::int64_t>& marks) const {
  marks.insert(marks.end(), marks_.begin(), marks_.end());
}

}  // namespace sptc::plugin
