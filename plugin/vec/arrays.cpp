#include "vec/arrays.hpp"

#include <petsc/private/vecimpl.h>

#include <deque>

#include "vec/deferral.hpp"

namespace sptc::plugin {
namespace {

using ArrayWork = std::function<PetscErrorCode(PetscScalar*)>;

/// The GPU's arrays for vectors that cannot stay there, kept from one product to the next.
struct Staging final : KokkosMemoryHolder {
  std::deque<ScalarBuffer> buffers;
  std::size_t in_use = 0;
  std::int64_t copies = 0;

  ScalarBuffer& buffer(std::size_t i) {
    if (i >= buffers.size()) buffers.resize(i + 1);
    return buffers[i];
  }
  void release_memory() override { buffers.clear(); }
};

Staging& staging() {
  static auto* const instance = new Staging;
  return *instance;
}

PetscErrorCode on_host(Vec v, Access access, const ArrayWork& body) {
  PetscScalar* array = nullptr;
  auto** readable = const_cast<const PetscScalar**>(&array);

  PetscFunctionBegin;
  PetscCall(access == Access::read    ? VecGetArrayRead(v, readable)
            : access == Access::write ? VecGetArrayWrite(v, &array)
                                      : VecGetArray(v, &array));
  const PetscErrorCode status = body(array);
  PetscCall(access == Access::read    ? VecRestoreArrayRead(v, readable)
            : access == Access::write ? VecRestoreArrayWrite(v, &array)
                                      : VecRestoreArray(v, &array));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode of_device_vector(Vec v, Access access, const ArrayWork& body) {
  PetscScalar* array = nullptr;
  auto** readable = const_cast<const PetscScalar**>(&array);

  PetscFunctionBegin;
  PetscCall(access == Access::read    ? VecGetArrayReadAndMemType(v, readable, nullptr)
            : access == Access::write ? VecGetArrayWriteAndMemType(v, &array, nullptr)
                                      : VecGetArrayAndMemType(v, &array, nullptr));
  const PetscErrorCode status = body(array);
  PetscCall(access == Access::read    ? VecRestoreArrayReadAndMemType(v, readable)
            : access == Access::write ? VecRestoreArrayWriteAndMemType(v, &array)
                                      : VecRestoreArrayAndMemType(v, &array));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode through_a_copy(PetscScalar* host, PetscInt length, Access access,
                              const ArrayWork& body) {
  ScalarBuffer& buffer = staging().buffer(staging().in_use);
  const std::int64_t bytes = length * std::int64_t{sizeof(PetscScalar)};

  PetscFunctionBegin;
  PetscCall(buffer.reserve(true, length));
  if (access != Access::write) PetscCall(copy_to_gpu(buffer.data(), host, bytes));
  PetscCall(with_value(staging().in_use, staging().in_use + 1,
                       [&] { return body(static_cast<PetscScalar*>(buffer.data())); }));
  if (access != Access::read) PetscCall(copy_from_gpu(host, buffer.data(), bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Null also if its values must be on the host.
PetscErrorCode find_free_cache(Vec v, VecCache** cache) {
  PetscFunctionBegin;
  PetscCall(find_cache(v, cache));
  if (*cache != nullptr && !(*cache)->may_leave_host()) *cache = nullptr;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

bool is_device_type(std::string_view type) {
  return SPTC_PETSC_HAS_CUDA && (type.find(VECKOKKOS) != std::string_view::npos ||
                                 type.find(VECCUDA) != std::string_view::npos);
}

bool is_device_vector(Vec v) {
  PetscBool bound = PETSC_FALSE;
  return is_device_type(object(v)->type_name) && device_option() != DeviceOption::emulated &&
         VecBoundToCPU(v, &bound) == PETSC_SUCCESS && bound == PETSC_FALSE;
}

PetscErrorCode may_stay_on_gpu(Vec v, bool* may) {
  VecCache* cache = nullptr;

  PetscFunctionBegin;
  PetscCall(find_free_cache(v, &cache));
  *may = cache != nullptr || (may_use_gpu() && is_device_vector(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode is_on_gpu(Vec v, bool* is) {
  VecCache* cache = nullptr;

  PetscFunctionBegin;
  PetscCall(find_cache(v, &cache));
  *is = cache != nullptr ? cache->is_on_gpu() : is_device_vector(v);
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool belongs_on_gpu(Mat A) {
  return may_use_gpu() && (is_device_type(A->defaultvectype) || is_worth_caching(A->rmap) ||
                           is_worth_caching(A->cmap));
}

PetscErrorCode create_cached_vectors(Mat A, Vec* right, Vec* left) {
  return with_cached_vectors([&] {
    return with_value(A->ops->getvecs, nullptr, [&] { return MatCreateVecs(A, right, left); });
  });
}

PetscErrorCode reserve_on_gpu(std::initializer_list<Vec> vectors, bool* fit) {
  std::size_t next = staging().in_use;
  std::string failure;

  PetscFunctionBegin;
  *fit = true;
  for (Vec v : vectors) {
    VecCache* cache = nullptr;
    if (v == nullptr || !*fit || is_device_vector(v)) continue;
    PetscCall(find_free_cache(v, &cache));
    PetscCall(cache != nullptr ? cache->reserve(fit)
                               : staging().buffer(next++).reserve(true, v->map->n,
                                                                  sizeof(PetscScalar), &failure));
    *fit = *fit && failure.empty();
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode with_array(bool on_gpu, Vec v, Access access, const ArrayWork& body) {
  VecCache* cache = nullptr;
  PetscScalar* array = nullptr;

  PetscFunctionBegin;
  if (!on_gpu) PetscFunctionReturn(on_host(v, access, body));
  // The body uses the array unseen.
  if (deferral() != Deferral::none) {
    PetscFunctionReturn(
        with_deferral(Deferral::none, [&] { return with_array(true, v, access, body); }));
  }
  if (is_device_vector(v)) PetscFunctionReturn(of_device_vector(v, access, body));
  PetscCall(find_free_cache(v, &cache));
  if (cache == nullptr) {
    if (is_worth_caching(v->map)) ++staging().copies;
    PetscFunctionReturn(on_host(v, access, [&](PetscScalar* host) {
      return through_a_copy(host, v->map->n, access, body);
    }));
  }
  PetscCall(cache->to_gpu(access, &array));
  PetscCall(body(array));
  if (access != Access::read) PetscCall(PetscObjectStateIncrease(object(v)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode with_arrays(bool on_gpu, Vec x, Vec addend, Vec y,
                           const std::function<PetscErrorCode(const Arrays&)>& body) {
  return with_array(on_gpu, x, Access::read, [&](PetscScalar* from) {
    return with_array(on_gpu, y, addend == y ? Access::update : Access::write,
                      [&](PetscScalar* to) {
                        if (addend == nullptr || addend == y) return body({from, to, to});
                        return with_array(on_gpu, addend, Access::read, [&](PetscScalar* added) {
                          return body({from, added, to});
                        });
                      });
  });
}

std::int64_t staged_vectors() { return staging().copies; }

}  // namespace sptc::plugin
