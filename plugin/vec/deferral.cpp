#include "vec/deferral.hpp"

#include <petsc/private/vecimpl.h>

#include <optional>

#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

struct Waiting {
  Deferral allowed = Deferral::none;
  detail::krylov::UpdateChain<KernelScalar> chain;
  bool on_gpu = false;
  PetscInt length = 0;
  /// The place of an update that is being prepared.
  std::optional<bool> preparing;
  /// Those of the chain's vectors on the host that have no cache to report a use of their array.
  std::vector<Vec> watched;
};

/// Never destroyed: PETSc's objects may outlast any static object.
Waiting& waiting() {
  static auto* const only = new Waiting;
  return *only;
}

/// The data of every standard vector begins with its array.
PetscErrorCode get_updated_array(Vec v, PetscScalar** array) {
  *array = *static_cast<PetscScalar**>(v->data);
  return finish_updates();
}

PetscErrorCode run_chain() {
  Waiting& all = waiting();
  const auto chain = std::exchange(all.chain, {});

  PetscFunctionBegin;
  for (Vec v : all.watched) v->ops->getarray = nullptr;
  all.watched.clear();
  // Kokkos need not start for the host, where some builds would take the GPU.
  if (!all.on_gpu) PetscFunctionReturn(logged(false, [&] { chain.run({}, all.length); }));
  PetscCall(with_executor(true, [&](const Executor& executor) {
    return logged(true, [&] { chain.run(executor, all.length); });
  }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode append(bool on_gpu, KernelScalar* y, const UpdateTerms& terms, PetscInt length) {
  Waiting& all = waiting();

  PetscFunctionBegin;
  if (all.chain.count > 0) {
    if (all.on_gpu == on_gpu && all.length == length && all.chain.append(y, terms))
      PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(run_chain());
  }
  all.on_gpu = on_gpu;
  all.length = length;
  all.chain.append(y, terms);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// That of a standard vector stays where it is after it has been restored.
PetscErrorCode find_array(Vec v, Access access, KernelScalar** array) {
  return with_array(false, v, access, [&](PetscScalar* values) {
    *array = reinterpret_cast<KernelScalar*>(values);
    return PETSC_SUCCESS;
  });
}

}  // namespace

Deferral deferral() { return waiting().allowed; }

PetscErrorCode with_deferral(Deferral kind, const std::function<PetscErrorCode()>& body) {
  PetscFunctionBegin;
  PetscCall(finish_updates());
  const PetscErrorCode status = with_value(waiting().allowed, kind, body);
  if (deferral() < (waiting().on_gpu ? Deferral::on_gpu : Deferral::anywhere))
    PetscCall(finish_updates());
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode finish_updates() {
  const Waiting& all = waiting();
  return all.chain.count == 0 || all.preparing == all.on_gpu ? PETSC_SUCCESS : run_chain();
}

PetscErrorCode while_preparing_update(bool on_gpu, const std::function<PetscErrorCode()>& body) {
  return with_value(waiting().preparing, on_gpu, body);
}

PetscErrorCode defer_on_gpu(KernelScalar* y, const UpdateTerms& terms, PetscInt length) {
  return append(true, y, terms, length);
}

PetscErrorCode defer_on_host(Vec y, const std::vector<PetscScalar>& factors,
                             const std::vector<Vec>& terms) {
  KernelScalar* result = nullptr;
  UpdateTerms arrays(terms.size());

  PetscFunctionBegin;
  PetscCall(while_preparing_update(false, [&] {
    PetscFunctionBegin;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      PetscCall(find_array(terms[i], Access::read, &result));
      arrays[i] = {static_cast<KernelScalar>(PetscRealPart(factors[i])), result};
    }
    PetscFunctionReturn(find_array(y, Access::update, &result));
  }));
  PetscCall(append(false, result, arrays, y->map->n));
  for (std::size_t i = 0; i <= terms.size(); ++i) {
    Vec v = i < terms.size() ? terms[i] : y;
    if (v->ops->getarray != nullptr) continue;
    v->ops->getarray = get_updated_array;
    waiting().watched.push_back(v);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool is_standard_vector(Vec v) {
  const std::string_view type = type_name_or(v, "");
  return type == VECSEQ || type == VECMPI;
}

}  // namespace sptc::plugin
