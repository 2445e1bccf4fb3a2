// The type stencilsptc, and the groups of operations that make up its function table.
#pragma once

#include "stencil/matrix.hpp"

namespace sptc::plugin {

PetscErrorCode register_stencilsptc();
PetscErrorCode register_factorizations();

void install_assembly(MatOps ops);
void install_products(MatOps ops);
void install_algebra(MatOps ops);
void install_conversions(MatOps ops);
PetscErrorCode install_delegated(Mat A);
PetscErrorCode install_stencil_sweeps(Mat A);
/// Each phase of these factors that is PETSc's then gets an aij copy in place of a stencil.
PetscErrorCode adapt_factors_to_stencils(Mat factor);
/// Those of the delegated operations that a matrix keeps under names.
PetscErrorCode compose_delegated(Mat A, bool present);

/// A matrix of zeros with the pattern of the DMDA, whatever the options ask for.
PetscErrorCode create_on(DM da, Mat* made, const char* prefix = nullptr);

/// Collective. A new stencilsptc matrix that equals an assembled one on a DMDA of one or two
/// dimensions, if its coefficients are constant but for the sides; otherwise null.
PetscErrorCode recognise_stencil(Mat A, Mat* stencil);

/// Makes the interpolation from this DMDA, and from those coarsened from it, aijsptc.
PetscErrorCode convert_interpolation(DM da);

/// y = alpha * op(A) x + beta * addend. The addend may be null, x or y.
PetscErrorCode multiply(Mat A, bool transposed, double alpha, Vec x, double beta, Vec addend,
                        Vec y);
/// y = p(I + step * A) x, with one exchange, and without rounding. The degree is at least 2.
PetscErrorCode multiply_fused(Mat A, double step, const Polynomial& p, Vec x, Vec y);
/// The same on arrays of PetscScalar, and at the precision that is in force.
PetscErrorCode multiply_fused_arrays(Mat A, bool on_gpu, double step, const Polynomial& p,
                                     const void* x, void* y);
/// Collective. Whether one constant stencil gives at least half of the rows on every rank.
PetscErrorCode is_mostly_uniform(Mat A, bool* uniform);
/// Chooses the kernels of MatMult, so that there is something to report.
PetscErrorCode prepare_product(Mat A);

/// Collective.
PetscErrorCode transposed_entries(Mat A, Entries* transposed);

/// Collective. The cause completes the words "became aijsptc for". Does nothing to another type.
PetscErrorCode become_aij(Mat A, const std::string& cause);

/// Collective. The caller borrows an aij matrix on the host.
PetscErrorCode get_assembled(Mat A, Mat* copy);
/// Likewise but not collective; on one rank it gives the matrix itself.
PetscErrorCode get_assembled_block(Mat A, Mat* copy);

}  // namespace sptc::plugin
