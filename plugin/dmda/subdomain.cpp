#include "dmda/subdomain.hpp"

#include <petsc/private/dmdaimpl.h>
#include <petsc/private/isimpl.h>

namespace sptc::plugin {

PetscErrorCode read_subdomain(DM dm, std::optional<Subdomain>* subdomain) {
  PetscBool is_dmda = PETSC_FALSE;
  DMDALocalInfo info;
  ISLocalToGlobalMapping mapping = nullptr;

  PetscFunctionBegin;
  subdomain->reset();
  PetscCall(PetscObjectTypeCompare(object(dm), DMDA, &is_dmda));
  if (!is_dmda || !dm->setupcalled || dm->bind_below > 0) PetscFunctionReturn(PETSC_SUCCESS);
  // A piece of another grid has offsets.
  const auto& data = *static_cast<const DM_DA*>(dm->data);
  if (data.xo != 0 || data.yo != 0 || data.zo != 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DMDAGetLocalInfo(dm, &info));
  PetscCall(DMGetLocalToGlobalMapping(dm, &mapping));
  Subdomain part{static_cast<int>(info.dim),
                 info.dof,
                 info.sw,
                 info.st == DMDA_STENCIL_STAR,
                 {{{info.mx, info.bx, info.xs, info.xm, info.gxs, info.gxm},
                   {info.my, info.by, info.ys, info.ym, info.gys, info.gym},
                   {info.mz, info.bz, info.zs, info.zm, info.gzs, info.gzm}}},
                 mapping->indices};
  for (int a = part.dimensions; a < 3; ++a) part.axes[a] = {1, DM_BOUNDARY_NONE, 0, 1, 0, 1};
  PetscInt ghosted_points = 1;
  for (const Subdomain::Axis& axis : part.axes) {
    if (axis.count < 1 || axis.boundary == DM_BOUNDARY_TWIST) PetscFunctionReturn(PETSC_SUCCESS);
    ghosted_points *= axis.ghosted_count;
  }
  if (mapping->bs == part.fields && mapping->n == ghosted_points) *subdomain = part;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
