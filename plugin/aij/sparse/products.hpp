// MatMatMult, MatPtAP and their kin, for sparse matrices.
#pragma once

#include <sptc/spgemm/chain.hpp>

#include "aij/sparse/factor.hpp"
#include "petsc/mpi_ranks.hpp"

namespace sptc::plugin {

constexpr bool sparse_products_are_served = std::is_same_v<PetscScalar, double>;

/// Collective. Does the symbolic phase of C's product, or has PETSc do it.
PetscErrorCode symbolic_sparse_product(Mat C, const std::function<PetscErrorCode()>& by_petsc);

/// Collective. Makes C, which has the chain's pattern, into the result of MatPtAP(A, P), so that
/// it can be reused.
PetscErrorCode mark_as_galerkin_product(Mat C, Mat A, Mat P, bool on_gpu,
                                        detail::spgemm::Chain chain, std::uint64_t pattern_hash);

}  // namespace sptc::plugin
