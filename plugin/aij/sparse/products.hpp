// MatMatMult, MatPtAP and their kin, for sparse matrices.
#pragma once

#include "aij/sparse/factor.hpp"
#include "petsc/mpi_ranks.hpp"

namespace sptc::plugin {

constexpr bool sparse_products_are_served = std::is_same_v<PetscScalar, double>;

/// Collective. Does the symbolic phase of C's product, or has PETSc do it.
PetscErrorCode symbolic_sparse_product(Mat C, const std::function<PetscErrorCode()>& by_petsc);

/// Collective. Makes C, which has its pattern, into the result of MatPtAP(A, P). The first reuse
/// makes the plan, which most programs would only pay memory for.
PetscErrorCode mark_as_galerkin_product(Mat C, Mat A, Mat P, bool on_gpu,
                                        std::uint64_t pattern_hash);

}  // namespace sptc::plugin
