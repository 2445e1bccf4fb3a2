// Lets linear updates of vectors wait until something needs their values, so that those which
// follow each other are one pass over memory.
#pragma once

#include "vec/algebra.hpp"

namespace sptc::plugin {

enum class Deferral {
  none,
  /// Those of cached vectors on the GPU, whose every use sptc sees.
  on_gpu,
  /// Also those of standard vectors on the host. It is only for code that holds no array and no
  /// other vector that shares one, and to which a term with the factor zero means none.
  anywhere
};

Deferral deferral();

/// Updates that wait when it starts are made first. Those that wait when it ends are made too,
/// unless they might have waited outside it.
PetscErrorCode with_deferral(Deferral kind, const std::function<PetscErrorCode()>& body);

/// Whatever reads, writes or frees a vector's values calls this first.
PetscErrorCode finish_updates();

/// The body gets the arrays for an update in that place, which leaves others there waiting.
PetscErrorCode while_preparing_update(bool on_gpu, const std::function<PetscErrorCode()>& body);

using UpdateTerms = std::vector<detail::krylov::Term<KernelScalar>>;
constexpr std::size_t most_deferred_terms = detail::krylov::UpdateChain<KernelScalar>::most_terms;

/// y = the sum of the terms.
PetscErrorCode defer_on_gpu(KernelScalar* y, const UpdateTerms& terms, PetscInt length);
/// Likewise, for standard vectors.
PetscErrorCode defer_on_host(Vec y, const std::vector<PetscScalar>& factors,
                             const std::vector<Vec>& terms);

/// Whether it is PETSc's seq or mpi.
bool is_standard_vector(Vec v);

}  // namespace sptc::plugin
