#include "aij/halo.hpp"

namespace sptc::plugin {

PetscErrorCode multiply_across_ranks(GhostRows& ghosts, detail::multigrid::WorkMatrix& thin,
                                     bool transposed, bool on_gpu, const detail::Operands& operands,
                                     const GhostRows::Work& diagonal_product) {
  const auto multiply = [&](const detail::Operands& with) {
    if (ghosts.count() == 0) return PetscErrorCode{PETSC_SUCCESS};
    return logged(on_gpu, [&] { thin.apply(space_of(on_gpu), with); });
  };
  const auto [values, strides] = ghosts.ghosts();

  PetscFunctionBegin;
  if (transposed) {
    PetscCall(multiply({operands.alpha, operands.x, 0, nullptr, values}));
    PetscCall(ghosts.add_to_owners({operands.y, strides}, diagonal_product));
  } else {
    detail::Operands rest = operands;
    rest.x = values;
    PetscCall(ghosts.fetch({const_cast<void*>(operands.x), strides}, diagonal_product));
    PetscCall(multiply(rest));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void Halo::release_memory() {
  ghost_rows.release_buffers();
  for (Thin& each : thin) {
    each.matrix.release();
    each.version = {};
  }
}

}  // namespace sptc::plugin
