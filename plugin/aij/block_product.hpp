// The product with one sequential AIJ matrix, which may be a block of a parallel one.
#pragma once

#include "aij/check.hpp"
#include "aij/operator.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {

constexpr const char* unserved_scalars =
    "sptc's kernels take real scalars in single or double precision only";

PetscErrorCode block_product(Operator& op, const VectorProduct& product);

/// Readies the plan, and the room for the vectors; false if this product is PETSc's.
PetscErrorCode prepare_for_one(Operator& op, const VectorProduct& product, detail::Plan& plan,
                               bool* is_ours);
/// Asks a product with this matrix for the parts of x . y, if its kernel can leave them.
struct DotRequest {
  Mat matrix;
  double* parts;
  std::int64_t count = 0;
};
inline DotRequest* dot_request = nullptr;

/// On arrays where the plan's format is. It does not wait for the GPU.
PetscErrorCode apply_plan(Mat block, detail::Plan& plan, const Arrays& arrays, bool adds);

/// Readies a plan for a product with a dense matrix.
PetscErrorCode prepare_for_several(Mat block, Operator& op, detail::Plan& plan,
                                   const detail::Vectors& vectors);

/// Readies the plan of the plain product without running it.
PetscErrorCode prepare_for_report(Mat block, Operator& op);

/// Likewise, whatever the matrix's size.
PetscErrorCode prepare_for_cycle(Mat block, Operator& op);

/// Says in the plan's report why the next product is PETSc's.
PetscErrorCode bypass(Mat block, detail::Plan& plan, const char* reason,
                      const detail::Vectors& vectors = {});

/// Whether `auto` leaves this product to PETSc since the block would have to be read again first.
bool is_lone_and_exposed(Mat block, const Operator& op);

}  // namespace sptc::plugin
