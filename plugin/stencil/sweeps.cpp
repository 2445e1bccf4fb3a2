// SOR and incomplete factors, built from a stencilsptc matrix's own entries.
#include <sptc/stencil/matrix/expansion.hpp>

#include "aij/sweeps/sor.hpp"
#include "petsc/ranks.hpp"
#include "stencil/operations.hpp"

namespace sptc::plugin {
namespace {

/// x += what one iteration from zero makes of the residual, which without a shift is an iteration
/// from x.
PetscErrorCode correct_by_sweeps(Mat A, Vec b, const SorCall& call, Vec x, bool* is_done) {
  std::array<Vec, 2> work{};
  auto& [residual, change] = work;

  PetscFunctionBegin;
  for (std::size_t i = 0; i < work.size(); ++i) {
    const std::string name = "sptc_sor_vector_" + std::to_string(i);
    PetscCall(PetscObjectQuery(object(A), name.c_str(), reinterpret_cast<PetscObject*>(&work[i])));
    if (work[i] != nullptr) continue;
    PetscCall(MatCreateVecs(A, &work[i], nullptr));
    PetscCall(PetscObjectCompose(object(A), name.c_str(), object(work[i])));
    PetscCall(PetscObjectDereference(object(work[i])));
  }
  PetscCall(multiply(A, false, -1, x, 1, b, residual));
  PetscCall(relax_from_zero(A, residual, call, change, is_done));
  PetscCall(on_all_ranks(A, is_done));
  if (*is_done) PetscCall(VecAXPY(x, 1, change));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode relax_stencil(Mat A, Vec b, PetscReal omega, MatSORType flags, PetscReal shift,
                             PetscInt outer, PetscInt inner, Vec x) {
  const SorCall call{omega, flags, shift};
  const bool is_global = (flags & SOR_SYMMETRIC_SWEEP) != 0 && A->rmap->size > 1;
  const bool is_single = outer == 1 && call.is_from_zero();
  bool is_ours = inner == 1 && !is_global && (is_single || call.shift_of_diagonal() == 0);
  Mat copy = nullptr;

  PetscFunctionBegin;
  PetscCall(share_block_edits(A));
  for (; is_ours && outer > 0; --outer) {
    if ((flags & SOR_ZERO_INITIAL_GUESS) != 0) {
      PetscCall(relax_from_zero(A, b, call, x, &is_ours));
      PetscCall(on_all_ranks(A, &is_ours));
    } else {
      PetscCall(correct_by_sweeps(A, b, call, x, &is_ours));
    }
    if (!is_ours) break;
    flags = static_cast<MatSORType>(flags & ~SOR_ZERO_INITIAL_GUESS);
  }
  A->factorerrortype = MAT_FACTOR_NOERROR;
  if (is_ours) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(get_assembled(A, &copy));
  PetscCall(MatSOR(copy, b, omega, flags, shift, outer, inner, x));
  A->factorerrortype = copy->factorerrortype;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode install_stencil_sweeps(Mat A) {
  const RowSource source{[](Mat of) { return stencil_of(of).version; },
                         [](Mat of, const detail::Space& space) {
                           const StencilMatrix& matrix = stencil_of(of);
                           return expand_diagonal_block(space, matrix.grid.layout, matrix.entries,
                                                        matrix.pattern);
                         },
                         get_assembled, adapt_factors_to_stencils};
  A->ops->sor = relax_stencil;
  return set_row_source(A, &source);
}

}  // namespace sptc::plugin
