#include "aij/sweeps/rows.hpp"

#include <numeric>

#include "aij/aijsptc.hpp"
#include "aij/block_arrays.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* row_source_name = "sptc_row_source";
/// With more, in proportion to its rows, aij drops its inodes.
constexpr double most_inodes = 0.8;

/// Where each of the matrix's inodes begins, and then its count of rows; empty if it has none.
PetscErrorCode find_inodes(Mat block, std::vector<std::int32_t>* starts) {
  PetscInt count = 0;
  PetscInt* sizes = nullptr;

  PetscFunctionBegin;
  PetscCall(MatInodeGetInodeSizes(block, &count, &sizes, nullptr));
  if (sizes == nullptr || count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  // Later versions of PETSc give the starts.
  if (sizes[0] == 0) {
    starts->assign(sizes, sizes + count + 1);
  } else {
    starts->resize(count + 1);
    std::partial_sum(sizes, sizes + count, starts->begin() + 1);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode set_row_source(Mat A, const RowSource* source) {
  return keep(object(A), row_source_name, source != nullptr ? new RowSource(*source) : nullptr);
}

const RowSource* row_source_of(Mat A) {
  RowSource* source = nullptr;
  if (family_of(A) == nullptr) static_cast<void>(find_kept(object(A), row_source_name, &source));
  return source;
}

bool has_rows_for_sweeps(Mat A) {
  return (is_aijsptc(A) && !is_guest(A)) || row_source_of(A) != nullptr;
}

PetscErrorCode observe_rows(Mat A, bool closely, RowsVersion* version) {
  OperatorPtr op;

  PetscFunctionBegin;
  if (const RowSource* source = row_source_of(A)) {
    const std::int64_t values = source->version(A);
    *version = {A->data, A->nonzerostate, values};
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(get_operator(A, &op));
  op->observe(A);
  if (closely) PetscCall(op->observe_closely(A));
  *version = {op.get(), op->pattern_version(), op->values_version()};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode build_from_rows(
    Mat A, bool on_gpu, bool wants_nodes, std::string* failure,
    const std::function<void(const detail::Csr&, const NodeFinder&)>& build) {
  namespace sweeps = detail::sweeps;
  const RowSource* source = row_source_of(A);
  std::vector<std::int32_t> starts;
  OperatorPtr op;
  const NodeFinder find_nodes = [&](const detail::Pattern& pattern) {
    const detail::Space space = space_of(on_gpu);
    if (!sweeps::can_be_swept(space, pattern))
      throw std::invalid_argument("a row has no diagonal entry");
    if (wants_nodes && source != nullptr)
      starts = sweeps::find_node_starts(space, pattern, most_inodes);
    return starts.empty() ? sweeps::Nodes() : sweeps::Nodes(space, starts);
  };

  PetscFunctionBegin;
  if (source == nullptr) {
    if (wants_nodes) PetscCall(find_inodes(A, &starts));
    PetscCall(get_operator(A, &op));
    PetscFunctionReturn(build_from_csr(A, *op, on_gpu, failure,
                                       [&](const detail::Csr& csr) { build(csr, find_nodes); }));
  }
  try {
    const detail::PoolScope scope(space_of(on_gpu));
    if (failure->empty()) build(source->expand(A, space_of(on_gpu)), find_nodes);
  } catch (const std::exception& error) {
    *failure = error.what();
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode lend_as_aij(Mat A, Mat* aij) {
  const RowSource* source = row_source_of(A);
  *aij = A;
  return source != nullptr ? source->lend_copy(A, aij) : PETSC_SUCCESS;
}

}  // namespace sptc::plugin
