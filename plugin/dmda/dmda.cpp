#include "dmda/dmda.hpp"

#include <petsc/private/dmimpl.h>

#include "dmda/interpolation.hpp"
#include "dmda/pattern.hpp"
#include "petsc/wrap.hpp"

namespace sptc::plugin {
namespace {

PetscErrorCode create_dmda(Function<DM> displaced, DM da) {
  PetscFunctionBegin;
  PetscCall(displaced(da));
  PetscCall((wrap<create_grid_matrix, 4>(da->ops->creatematrix)));
  PetscCall((wrap<create_grid_interpolation, 4>(da->ops->createinterpolation)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode register_dmda() {
  PetscFunctionBegin;
  PetscCall(DMInitializePackage());
  PetscCall((wrap_constructor<create_dmda, DM>(DMList, DMDA)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
