// A call with one row is written straight into the arrays, for as long as its entries are in the
// diagonal block's pattern. Whatever remains goes to MatSetValues, with PETSc's rules and errors.
#include "aij/insertion.hpp"

#include <petsc/private/isimpl.h>

#include <algorithm>
#include <vector>

#include "aij/host_arrays.hpp"
#include "petsc/solver_options.hpp"

namespace sptc::plugin {
namespace {

/// What ISLocalToGlobalMappingApply does, but inline, and with -1 where that would fail or skip.
class LocalNumbering {
 public:
  explicit LocalNumbering(ISLocalToGlobalMapping mapping)
      : blocks_(mapping->indices), size_(mapping->bs), count_(mapping->n * mapping->bs) {}

  PetscInt global(PetscInt local) const {
    if (local < 0 || local >= count_) return -1;
    return size_ == 1 ? blocks_[local] : blocks_[local / size_] * size_ + local % size_;
  }
  bool covers(const PetscInt* locals, PetscInt count) const {
    return *std::max_element(locals, locals + count) < count_;
  }

 private:
  const PetscInt* blocks_;
  PetscInt size_;
  PetscInt count_;
};

PetscErrorCode set_by_petsc(Mat A, PetscInt m, const PetscInt rows[], PetscInt n,
                            const PetscInt columns[], const PetscScalar values[], InsertMode mode) {
  ISLocalToGlobalMapping of_rows = A->rmap->mapping;
  ISLocalToGlobalMapping of_columns = A->cmap->mapping;
  std::array<PetscInt, 1024> few;
  std::vector<PetscInt> many;

  PetscFunctionBeginHot;
  if (m + n > static_cast<PetscInt>(few.size())) PetscCall(guarded([&] { many.resize(m + n); }));
  PetscInt* global = many.empty() ? few.data() : many.data();
  const bool are_alike = of_rows == of_columns && m == n && rows == columns;
  if (of_rows != nullptr) {
    PetscCall(ISLocalToGlobalMappingApply(of_rows, m, rows, global));
    rows = global;
  }
  if (are_alike) {
    columns = rows;
  } else if (of_columns != nullptr) {
    PetscCall(ISLocalToGlobalMappingApply(of_columns, n, columns, global + m));
    columns = global + m;
  }
  PetscCall(MatSetValues(A, m, rows, n, columns, values, mode));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// The function tables of seqaij and mpiaij.
std::array<const _MatOps*, 2> stock_tables{};

bool inserts_like(Mat A, bool parallel) {
  const _MatOps* stock = stock_tables[parallel ? 1 : 0];
  return stock != nullptr && A->ops->setvalues == stock->setvalues;
}

/// Null unless its rows are as its last assembly left them, without gaps. The hook outlasts some
/// changes of type, so this trusts nothing from the time of its installation.
Mat settled_block(Mat A) {
  Mat block = A;
  if (inserts_like(A, true) && stock_tables[1]->getdiagonalblock(A, &block) != PETSC_SUCCESS)
    return nullptr;
  const bool is_settled = inserts_like(block, false) &&
                          (block->assembled || block->was_assembled) &&
                          block->nonzerostate == block->ass_nonzerostate;
  // A PETSc with debugging then looks for Inf and NaN.
  const bool is_checked = PetscDefined(USE_DEBUG) && A->erroriffailure;
  return is_settled && !is_checked && A->factortype == MAT_FACTOR_NONE ? block : nullptr;
}

/// Gives the number of columns that it has dealt with, from the first on.
template <bool Adds>
PetscInt overwrite_row(Mat A, const HostArrays& arrays, PetscInt row, PetscInt n,
                       const PetscInt columns[], const PetscScalar values[]) {
  const LocalNumbering numbering(A->cmap->mapping);
  const PetscInt origin = A->cmap->rstart;
  const PetscInt* const first = arrays.indices + arrays.offsets[row];
  const PetscInt* const end = arrays.indices + arrays.offsets[row + 1];
  const PetscInt* next = first;

  if (!numbering.covers(columns, n)) return 0;
  for (PetscInt k = 0; k < n; ++k) {
    const PetscInt global = numbering.global(columns[k]);
    if (global < 0) continue;
    // Columns that come in the row's own order need no search.
    const PetscInt column = global - origin;
    if (next == end || *next != column) {
      next = std::lower_bound(first, end, column);
      if (next == end || *next != column) return k;
    }
    PetscScalar& entry = arrays.values[next++ - arrays.indices];
    entry = Adds ? entry + values[k] : values[k];
  }
  return n;
}

PetscErrorCode set_local_values(Mat A, PetscInt m, const PetscInt rows[], PetscInt n,
                                const PetscInt columns[], const PetscScalar values[],
                                InsertMode mode) {
  const bool is_plain = m == 1 && n > 0 && values != nullptr && A->rmap->mapping != nullptr &&
                        A->cmap->mapping != nullptr;
  Mat block = is_plain ? settled_block(A) : nullptr;
  HostArrays arrays;
  if (block == nullptr || !find_watched_arrays(block, &arrays))
    return set_by_petsc(A, m, rows, n, columns, values, mode);
  const PetscInt row = LocalNumbering(A->rmap->mapping).global(rows[0]) - A->rmap->rstart;
  PetscInt done = 0;

  PetscFunctionBeginHot;
  if (row >= 0 && row < A->rmap->n) {
    const auto overwrite = mode == ADD_VALUES ? overwrite_row<true> : overwrite_row<false>;
    done = overwrite(A, arrays, row, n, columns, values);
    ++object(block)->state;
    if (mode == ADD_VALUES) PetscCall(PetscLogFlops(done));
  }
  if (done < n) PetscCall(set_by_petsc(A, 1, rows, n - done, columns + done, values + done, mode));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

void install_insertion(Mat A, const Family& family) {
  stock_tables[family.is_parallel ? 1 : 0] = &family.stock;
  if (A->ops->setvalueslocal == nullptr && solvers_option() != SolversOption::never)
    A->ops->setvalueslocal = set_local_values;
}

}  // namespace sptc::plugin
