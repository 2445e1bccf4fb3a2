#include "plugin/dmda/comparison.hpp"

#include <petsc/private/matimpl.h>

namespace test {
namespace {

using StoredRow = std::pair<std::vector<PetscInt>, Vector>;

StoredRow stored_row(Mat A, PetscInt row) {
  PetscInt length = 0;
  const PetscInt* columns = nullptr;
  const PetscScalar* values = nullptr;
  OK(MatGetRow(A, row, &length, &columns, &values));
  StoredRow stored{{columns, columns + length}, {values, values + length}};
  OK(MatRestoreRow(A, row, &length, &columns, &values));
  return stored;
}

auto layout_facts(PetscLayout layout) {
  return std::tuple(layout->n, layout->N, layout->rstart, layout->bs, layout->mapping);
}

auto matrix_facts(Mat A) {
  MatInfo info;
  DM da = nullptr;
  OK(MatGetInfo(A, MAT_LOCAL, &info));
  OK(MatGetDM(A, &da));
  const auto& stencil = A->stencil;
  return std::tuple(std::string(reinterpret_cast<PetscObject>(A)->type_name), layout_facts(A->rmap),
                    layout_facts(A->cmap), info.nz_used, info.nz_allocated, info.nz_unneeded,
                    info.mallocs, A->num_ass, A->assembled, A->was_assembled, A->ops->load,
                    A->ops->getrowij, A->ops->setvalues, A->ops->setup, da, stencil.dim,
                    std::vector(stencil.dims, stencil.dims + 4),
                    std::vector(stencil.starts, stencil.starts + 4));
}

}  // namespace

EventCount::EventCount(const char* name) {
  OK(PetscLogDefaultBegin());
  OK(PetscLogEventGetId(name, &event_));
  before_ = total();
}

int EventCount::total() const {
  PetscEventPerfInfo info;
  OK(PetscLogEventGetPerfInfo(0, event_, &info));
  return info.count;
}

OwnedMat grid_matrix(DM da, MatType type) {
  OwnedMat A;
  OK(DMSetMatType(da, type));
  OK(DMCreateMatrix(da, A.out()));
  return A;
}

void expect_identical(Mat ours, Mat plain) {
  ASSERT_EQ(matrix_facts(ours), matrix_facts(plain));
  if (!plain->assembled) return;
  for (PetscInt row = plain->rmap->rstart; row < plain->rmap->rend; ++row)
    ASSERT_EQ(stored_row(ours, row), stored_row(plain, row)) << "row " << row;
}

}  // namespace test
