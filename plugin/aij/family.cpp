#include "aij/family.hpp"

#include <cstring>

namespace sptc::plugin {

std::array<Family, 6>& families() {
  static std::array<Family, 6> all{{{MATSEQAIJ, false, false},
                                    {MATMPIAIJ, true, false},
                                    {MATSEQAIJKOKKOS, false, true},
                                    {MATMPIAIJKOKKOS, true, true},
                                    {MATSEQAIJCUSPARSE, false, true},
                                    {MATMPIAIJCUSPARSE, true, true}}};
  return all;
}

Family* family_of(Mat A) {
  const char* type = object(A)->type_name;
  if (type == nullptr) return nullptr;
  for (Family& family : families()) {
    if (std::strcmp(type, family.type) == 0 && (!family.is_guest || SPTC_PETSC_HAS_CUDA))
      return &family;
  }
  return nullptr;
}

PetscErrorCode learn_functions(Family& family) {
  if (family.stock.mult != nullptr) return PETSC_SUCCESS;
  return without_options([&] {
    Mat model = nullptr;

    PetscFunctionBegin;
    PetscCall(MatCreate(PETSC_COMM_SELF, &model));
    PetscCall(MatSetSizes(model, 0, 0, 0, 0));
    PetscCall(MatSetType(model, family.type));
    family.stock = *model->ops;
    PetscCall(MatDestroy(&model));
    PetscFunctionReturn(PetscErrorCode{PETSC_SUCCESS});
  });
}

PetscErrorCode stock_product(Mat A, bool transposed, Vec x, Vec addend, Vec y) {
  const _MatOps& stock = family_of(A)->stock;
  if (addend == nullptr) return (transposed ? stock.multtranspose : stock.mult)(A, x, y);
  return (transposed ? stock.multtransposeadd : stock.multadd)(A, x, addend, y);
}

PetscErrorCode without_options(const std::function<PetscErrorCode()>& body) {
  const PlainScope plain;
  PetscOptions none = nullptr;

  PetscFunctionBegin;
  PetscCall(PetscOptionsCreate(&none));
  PetscCall(PetscOptionsPush(none));
  const PetscErrorCode status = body();
  PetscCall(PetscOptionsPop());
  PetscCall(PetscOptionsDestroy(&none));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
