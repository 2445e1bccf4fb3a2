#include "vec/algebra.hpp"

#include <petsc/private/vecimpl.h>

#include <cmath>

#include "petsc/wrap.hpp"
#include "vec/cache.hpp"
#include "vec/deferral.hpp"

namespace sptc::plugin {
namespace {

using detail::krylov::Reduction;
using Inputs = std::vector<const KernelScalar*>;
using Scalars = std::vector<PetscScalar>;
using Vecs = std::vector<Vec>;

KernelScalar* for_kernels(PetscScalar* array) { return reinterpret_cast<KernelScalar*>(array); }

/// The vectors of one operation; the result may be null, or one of the inputs.
struct Operation {
  Vec result;
  Vecs inputs;
  bool on_gpu = false;
  KernelScalar* y = nullptr;
  Inputs x{};

  /// Decides, and brings them to the GPU if that is where it runs.
  PetscErrorCode place() {
    std::vector<VecCache*> caches(inputs.size() + (result != nullptr ? 1 : 0));
    PetscScalar* array = nullptr;

    PetscFunctionBegin;
    for (std::size_t i = 0; i < caches.size(); ++i) {
      PetscCall(find_cache(i < inputs.size() ? inputs[i] : result, &caches[i]));
      on_gpu = caches[i] != nullptr && caches[i]->may_leave_host();
      if (!on_gpu) PetscFunctionReturn(PETSC_SUCCESS);
    }
    // A vector that is filled afresh goes back to where it was of use before.
    on_gpu = inputs.empty() ? caches[0]->has_been_on_gpu()
                            : std::any_of(caches.begin(), caches.end(),
                                          [](const VecCache* cache) { return cache->is_on_gpu(); });
    if (result != nullptr && caches.back()->is_untouched() && new_vectors_start_on_gpu())
      on_gpu = true;
    for (VecCache* cache : caches) {
      if (on_gpu) PetscCall(cache->reserve(&on_gpu));
    }
    if (!on_gpu) PetscFunctionReturn(PETSC_SUCCESS);
    for (std::size_t i = 0; i < caches.size(); ++i) {
      PetscCall(caches[i]->to_gpu(i < inputs.size() ? Access::read : Access::write, &array));
      if (i < inputs.size()) x.push_back(for_kernels(array));
    }
    y = for_kernels(array);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
};

/// Calls `on_gpu(kernels, operation)` or else `by_petsc()`.
template <class OnGpu, class ByPetsc>
PetscErrorCode run_operation(Operation operation, int flops_an_entry, const OnGpu& on_gpu,
                             const ByPetsc& by_petsc) {
  const PetscInt length =
      (operation.inputs.empty() ? operation.result : operation.inputs[0])->map->n;

  PetscFunctionBegin;
  PetscCall(operation.place());
  if (!operation.on_gpu) PetscFunctionReturn(by_petsc());
  if (operation.result == nullptr) ++waits_for_gpu();
  PetscCall(logged(true, [&] { on_gpu(vector_kernels(length), operation); }));
  PetscCall(log_flops(true, 1.0 * flops_an_entry * length));
  PetscFunctionReturn(PETSC_SUCCESS);
}

UpdateTerms terms_on_gpu(const Scalars& factors, const Operation& operation) {
  UpdateTerms all(factors.size());
  for (std::size_t i = 0; i < all.size(); ++i)
    all[i] = {static_cast<KernelScalar>(PetscRealPart(factors[i])), operation.x[i]};
  return all;
}

/// Says whether the update now waits.
PetscErrorCode defer(Operation update, const Scalars& factors, int flops_an_entry, bool* waits) {
  const PetscInt length = update.result->map->n;
  const Vecs& terms = update.inputs;

  PetscFunctionBegin;
  PetscCall(while_preparing_update(true, [&] { return update.place(); }));
  *waits = update.on_gpu ||
           (deferral() == Deferral::anywhere && length > 0 && is_standard_vector(update.result) &&
            std::all_of(terms.begin(), terms.end(), is_standard_vector));
  if (!*waits) PetscFunctionReturn(PETSC_SUCCESS);
  if (update.on_gpu) {
    PetscCall(defer_on_gpu(update.y, terms_on_gpu(factors, update), length));
  } else {
    PetscCall(install_vector_updates(update.result));
    PetscCall(defer_on_host(update.result, factors, terms));
  }
  PetscCall(log_flops(update.on_gpu, 1.0 * flops_an_entry * length));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// y = constant + the sum of the multiples. As in PETSc, a vector with the factor zero is not read,
/// unless it is one of a list. Only the first may be y.
template <class ByPetsc>
PetscErrorCode combine(Vec y, PetscScalar constant, Scalars factors, Vecs terms,
                       const ByPetsc& by_petsc, bool is_list = false) {
  int flops = constant != PetscScalar{0} ? 0 : -1;
  for (std::size_t i = terms.size(); i-- > 0;) {
    if ((is_list && deferral() != Deferral::anywhere) || factors[i] != PetscScalar{0}) {
      flops += factors[i] == PetscScalar{1} ? 1 : 2;
    } else {
      factors.erase(factors.begin() + i);
      terms.erase(terms.begin() + i);
    }
  }
  const auto on_gpu = [&](const auto& kernels, const Operation& operation) {
    kernels.combine(operation.y, PetscRealPart(constant), terms_on_gpu(factors, operation));
  };
  bool waits = false;

  PetscFunctionBegin;
  if (deferral() != Deferral::none && constant == PetscScalar{0} && !terms.empty() &&
      terms.size() <= most_deferred_terms)
    PetscCall(defer({y, terms}, factors, flops, &waits));
  if (!waits) PetscCall(run_operation({y, std::move(terms)}, std::max(flops, 0), on_gpu, by_petsc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vec_set(Function<Vec, PetscScalar> displaced, Vec y, PetscScalar value) {
  VecCache* cache = nullptr;

  PetscFunctionBegin;
  PetscCall(find_cache(y, &cache));
  if (cache != nullptr && cache->is_untouched() && value == PetscScalar{0})
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(combine(y, value, {}, {}, [&] { return displaced(y, value); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vec_scale(Function<Vec, PetscScalar> displaced, Vec y, PetscScalar a) {
  return combine(y, 0, {a}, {y}, [&] { return displaced(y, a); });
}

PetscErrorCode vec_shift(Vec y, PetscScalar a) {
  PetscFunctionBegin;
  PetscCall(combine(y, a, {1}, {y}, [&] {
    return with_value(y->ops->shift, nullptr, [&] { return VecShift(y, a); });
  }));
  // Some versions of PETSc leave this to the type, and would keep the norms that they know.
  PetscCall(PetscObjectStateIncrease(object(y)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vec_copy(Function<Vec, Vec> displaced, Vec x, Vec y) {
  return combine(y, 0, {1}, {x}, [&] { return displaced(x, y); });
}

PetscErrorCode vec_axpy(Function<Vec, PetscScalar, Vec> displaced, Vec y, PetscScalar a, Vec x) {
  return combine(y, 0, {1, a}, {y, x}, [&] { return displaced(y, a, x); });
}

PetscErrorCode vec_aypx(Function<Vec, PetscScalar, Vec> displaced, Vec y, PetscScalar b, Vec x) {
  return combine(y, 0, {b, 1}, {y, x}, [&] { return displaced(y, b, x); });
}

PetscErrorCode vec_axpby(Function<Vec, PetscScalar, PetscScalar, Vec> displaced, Vec y,
                         PetscScalar a, PetscScalar b, Vec x) {
  return combine(y, 0, {b, a}, {y, x}, [&] { return displaced(y, a, b, x); });
}

PetscErrorCode vec_waxpy(Function<Vec, PetscScalar, Vec, Vec> displaced, Vec w, PetscScalar a,
                         Vec x, Vec y) {
  return combine(w, 0, {1, a}, {y, x}, [&] { return displaced(w, a, x, y); });
}

PetscErrorCode vec_axpbypcz(
    Function<Vec, PetscScalar, PetscScalar, PetscScalar, Vec, Vec> displaced, Vec z, PetscScalar a,
    PetscScalar b, PetscScalar c, Vec x, Vec y) {
  return combine(z, 0, {c, a, b}, {z, x, y}, [&] { return displaced(z, a, b, c, x, y); });
}

PetscErrorCode vec_maxpy(Function<Vec, PetscInt, const PetscScalar*, Vec*> displaced, Vec y,
                         PetscInt count, const PetscScalar* a, Vec* x) {
  Scalars factors{1};
  Vecs terms{y};
  factors.insert(factors.end(), a, a + count);
  terms.insert(terms.end(), x, x + count);
  return combine(
      y, 0, factors, terms, [&] { return displaced(y, count, a, x); }, true);
}

PetscErrorCode vec_multiply(Function<Vec, Vec, Vec> displaced, Vec w, Vec x, Vec y) {
  return run_operation(
      {w, {x, y}}, 1,
      [](const auto& kernels, const Operation& with) {
        kernels.multiply(with.y, with.x[0], with.x[1]);
      },
      [&] { return displaced(w, x, y); });
}

template <class ByPetsc>
PetscErrorCode dots(Vec x, Vecs others, PetscScalar* results, const ByPetsc& by_petsc) {
  const int flops = 2 * static_cast<int>(others.size());
  others.push_back(x);
  const auto on_gpu = [&](const auto& kernels, const Operation& with) {
    kernels.dots(with.x.back(), {with.x.begin(), with.x.end() - 1}, for_kernels(results));
  };
  return run_operation({nullptr, std::move(others)}, flops, on_gpu, by_petsc);
}

PetscErrorCode local_dot(Function<Vec, Vec, PetscScalar*> displaced, Vec x, Vec y,
                         PetscScalar* result) {
  return dots(x, {y}, result, [&] { return displaced(x, y, result); });
}

PetscErrorCode local_dots(Function<Vec, PetscInt, const Vec*, PetscScalar*> displaced, Vec x,
                          PetscInt count, const Vec* y, PetscScalar* results) {
  return dots(x, {y, y + count}, results, [&] { return displaced(x, count, y, results); });
}

PetscErrorCode local_norm(Function<Vec, NormType, PetscReal*> displaced, Vec v, NormType type,
                          PetscReal* norms) {
  const auto on_gpu = [&](const auto& kernels, const Operation& with) {
    const KernelScalar* x = with.x[0];
    if (type == NORM_1 || type == NORM_1_AND_2)
      norms[0] = kernels.reduce(Reduction::absolute_sum, x);
    if (type == NORM_INFINITY) norms[0] = kernels.reduce(Reduction::absolute_maximum, x);
    if (type == NORM_1 || type == NORM_INFINITY) return;
    KernelScalar squares = 0;
    kernels.dots(x, {x}, &squares);
    norms[type == NORM_1_AND_2 ? 1 : 0] = std::sqrt(squares);
  };
  return run_operation({nullptr, {v}}, 2, on_gpu, [&] { return displaced(v, type, norms); });
}

PetscErrorCode sum_on_host(Vec v, PetscScalar* sum) {
  const PetscScalar* array = nullptr;

  PetscFunctionBegin;
  PetscCall(VecGetArrayRead(v, &array));
  *sum = 0;
  for (PetscInt i = 0; i < v->map->n; ++i) *sum += array[i];
  PetscCall(VecRestoreArrayRead(v, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode local_sum(Vec v, PetscScalar* sum) {
  return run_operation(
      {nullptr, {v}}, 1,
      [&](const auto& kernels, const Operation& with) {
        *sum = kernels.reduce(Reduction::sum, with.x[0]);
      },
      [&] { return sum_on_host(v, sum); });
}

// Each rank decides by itself where its part is worked out, so the rest must be the same for both.

PetscErrorCode over_ranks(Vec v, void* values, PetscInt count, MPI_Datatype type = MPIU_SCALAR,
                          MPI_Op reduction = MPIU_SUM) {
  PetscFunctionBegin;
  if (v->map->size > 1)
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, values, static_cast<int>(count), type, reduction,
                               PetscObjectComm(object(v))));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vec_dot(Vec x, Vec y, PetscScalar* result) {
  PetscFunctionBegin;
  PetscCall(x->ops->dot_local(x, y, result));
  PetscCall(over_ranks(x, result, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vec_dots(Vec x, PetscInt count, const Vec* y, PetscScalar* results) {
  PetscFunctionBegin;
  PetscCall(x->ops->mdot_local(x, count, y, results));
  PetscCall(over_ranks(x, results, count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vec_dot_and_square(Vec s, Vec t, PetscScalar* dot, PetscScalar* square) {
  const std::array both{s, t};
  std::array<PetscScalar, 2> results{};

  PetscFunctionBegin;
  PetscCall(vec_dots(t, 2, both.data(), results.data()));
  *dot = results[0];
  *square = results[1];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vec_norm(Vec v, NormType type, PetscReal* norms) {
  PetscReal* euclidean = type == NORM_1_AND_2                       ? norms + 1
                         : type == NORM_2 || type == NORM_FROBENIUS ? norms
                                                                    : nullptr;

  PetscFunctionBegin;
  PetscCall(v->ops->norm_local(v, type, norms));
  if (v->map->size == 1) PetscFunctionReturn(PETSC_SUCCESS);
  if (euclidean != nullptr) *euclidean *= *euclidean;
  PetscCall(over_ranks(v, norms, type == NORM_1_AND_2 ? 2 : 1, MPIU_REAL,
                       type == NORM_INFINITY ? MPIU_MAX : MPIU_SUM));
  if (euclidean != nullptr) *euclidean = PetscSqrtReal(*euclidean);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Those that explicit time steps use.
PetscErrorCode wrap_updates(_VecOps& ops) {
  PetscFunctionBegin;
  for (const PetscErrorCode status :
       {wrap<vec_copy, 2>(ops.copy), wrap<vec_axpy, 2>(ops.axpy), wrap<vec_aypx, 2>(ops.aypx),
        wrap<vec_axpby, 2>(ops.axpby), wrap<vec_axpbypcz, 2>(ops.axpbypcz),
        wrap<vec_maxpy, 4>(ops.maxpy)})
    PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode install_vector_updates(Vec v) {
  _VecOps& ops = *v->ops;

  PetscFunctionBegin;
  if (is_wrapped<vec_copy, 2>(ops.copy) || !is_standard_vector(v))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(wrap_updates(ops));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode install_vector_algebra(Vec v) {
  _VecOps& ops = *v->ops;

  PetscFunctionBegin;
  for (const PetscErrorCode status :
       {wrap_updates(ops), wrap<vec_set, 2>(ops.set), wrap<vec_scale, 2>(ops.scale),
        wrap<vec_waxpy, 2>(ops.waxpy), wrap<vec_multiply, 2>(ops.pointwisemult),
        wrap<local_dot, 4>(ops.dot_local), wrap<local_dot, 4>(ops.tdot_local),
        wrap<local_dots, 8>(ops.mdot_local), wrap<local_dots, 8>(ops.mtdot_local),
        wrap<local_norm, 2>(ops.norm_local)})
    PetscCall(status);
  ops.dot = ops.tdot = vec_dot;
  ops.mdot = ops.mtdot = vec_dots;
  ops.dotnorm2 = vec_dot_and_square;
  ops.norm = vec_norm;
  ops.shift = vec_shift;
  ops.sum = local_sum;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
