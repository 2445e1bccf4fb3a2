#include "vec/cache.hpp"

#include <sys/mman.h>

#include <sptc/product/placement.hpp>

#include "petsc/wrap.hpp"
#include "vec/algebra.hpp"
#include "vec/conversions.hpp"
#include "vec/deferral.hpp"

namespace sptc::plugin {
namespace {

constexpr const char* cache_name = "sptc_cache";

bool caches_new_vectors = false;
bool starts_vectors_on_gpu = false;

/// PETSc reports the end of a read only for a vector that is not native, so it is not while on
/// loan.
PetscErrorCode get_array(Vec v, PetscScalar** array) {
  VecCache* cache = nullptr;

  PetscFunctionBegin;
  PetscCall(find_cache(v, &cache));
  if (cache != nullptr) PetscCall(cache->to_host());
  if (cache != nullptr && !pointers_may_be_kept()) {
    ++cache->loans;
    v->petscnative = PETSC_FALSE;
  }
  *array = array_of(v);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode restore_array(Vec v, PetscScalar** /*array*/) {
  VecCache* cache = nullptr;

  PetscFunctionBegin;
  PetscCall(find_cache(v, &cache));
  if (cache != nullptr && cache->loans > 0 && --cache->loans == 0) v->petscnative = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// A sub-vector may share the array, which PETSc has restored by then.
PetscErrorCode get_subvector(Vec v, IS part, Vec* subvector) {
  PetscScalar* array = nullptr;

  PetscFunctionBegin;
  if (v->ops->getarray == get_array) PetscCall(get_array(v, &array));
  PetscCall(with_value(v->ops->getsubvector, nullptr,
                       [&] { return VecGetSubVector(v, part, subvector); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode restore_subvector(Vec v, IS part, Vec* subvector) {
  PetscFunctionBegin;
  PetscCall(with_value(v->ops->restoresubvector, nullptr,
                       [&] { return VecRestoreSubVector(v, part, subvector); }));
  PetscCall(restore_array(v, nullptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// VecPlaceArray and VecReplaceArray take an array; VecResetArray brings back the one before.
template <class... Array>
PetscErrorCode change_array(Function<Vec, Array...> displaced, Vec v, Array... array) {
  VecCache* cache = nullptr;

  PetscFunctionBegin;
  PetscCall(find_cache(v, &cache));
  if (cache != nullptr) PetscCall(cache->to_host());
  PetscCall(displaced(v, array...));
  if (cache != nullptr) cache->has_foreign_array = array_of(v) != cache->host_array();
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// PETSc writes zeros all over a new vector's array, which takes longer than a hundred passes over
/// it on the GPU. So it is made to make an empty vector.
PetscErrorCode as_if_empty(Vec v, const std::function<PetscErrorCode()>& body) {
  const std::vector<PetscInt> ranges(v->map->size + 1, 0);
  PetscLayout empty = nullptr;

  PetscFunctionBegin;
  PetscCall(PetscLayoutCreateFromRanges(v->map->comm, ranges.data(), PETSC_COPY_VALUES,
                                        PetscAbsInt(v->map->bs), &empty));
  const PetscErrorCode status = with_value(v->map, empty, body);
  PetscCall(PetscLayoutDestroy(&empty));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode add_cache(Vec v);

PetscErrorCode duplicate_vector(Function<Vec, Vec*> displaced, Vec v, Vec* made) {
  PetscFunctionBegin;
  if (v->ops->getarray != get_array) PetscFunctionReturn(displaced(v, made));
  PetscCall(as_if_empty(v, [&] { return displaced(v, made); }));
  PetscCall(PetscLayoutReference(v->map, &(*made)->map));
  PetscCall(add_cache(*made));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// PETSc's own gives them one array between them.
PetscErrorCode duplicate_vectors(Vec v, PetscInt count, Vec** made) {
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, made));
  for (PetscInt i = 0; i < count; ++i) PetscCall(VecDuplicate(v, *made + i));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode add_cache(Vec v) {
  VecCache* cache = nullptr;

  PetscFunctionBegin;
  PetscCall(guarded([&] { cache = new VecCache(v); }));
  PetscCall(keep(object(v), cache_name, cache));
  array_of(v) = cache->host_array();
  v->ops->getarray = get_array;
  v->ops->restorearray = restore_array;
  v->ops->getsubvector = get_subvector;
  v->ops->restoresubvector = restore_subvector;
  v->ops->duplicatevecs = duplicate_vectors;
  PetscCall((wrap<duplicate_vector, 4>(v->ops->duplicate)));
  PetscCall((wrap<change_array<const PetscScalar*>, 8>(v->ops->placearray)));
  PetscCall((wrap<change_array<const PetscScalar*>, 8>(v->ops->replacearray)));
  PetscCall((wrap<change_array<>, 4>(v->ops->resetarray)));
  PetscCall(install_vector_algebra(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_vector(Function<Vec> displaced, Vec v) {
  PetscFunctionBegin;
  if (caches_new_vectors) PetscCall(PetscLayoutSetUp(v->map));
  if (!caches_new_vectors || !is_worth_caching(v->map)) PetscFunctionReturn(displaced(v));
  expect_rows(v->map->n);
  PetscCall(as_if_empty(v, [&] { return displaced(v); }));
  PetscCall(add_cache(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// PETSc's solver server finds a vector only in the shared memory that PETSc itself allocates.
bool has_solver_server() {
#if PETSC_VERSION_GE(3, 22, 0)
  return PCMPIServerActive == PETSC_TRUE;
#else
  return false;
#endif
}

}  // namespace

VecCache::VecCache(Vec owner)
    : owner_(owner),
      length_(owner->map->n),
      host_(static_cast<PetscScalar*>(
          mmap(nullptr, bytes() + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
  if (host_ == MAP_FAILED)
    throw std::runtime_error("sptc: no memory for a vector of " + std::to_string(bytes()) +
                             " bytes");
}

// NOLINTNEXTLINE(bugprone-exception-escape): what an update throws has become a status by then
VecCache::~VecCache() {
  static_cast<void>(finish_updates());
  forget_conversion(*this);
  munmap(host_, bytes() + 1);
}

void VecCache::allocate() {
  if (array_on_gpu() == nullptr) buffer_ = {space_of(true), length_};
}

PetscErrorCode VecCache::reserve(bool* fits) {
  PetscFunctionBegin;
  PetscCall(start_kokkos());
  try {
    allocate();
  } catch (const std::exception&) {
    buffer_ = {};
  }
  *fits = array_on_gpu() != nullptr;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecCache::to_gpu(Access access, PetscScalar** array) {
  PetscFunctionBegin;
  PetscCall(start_kokkos());
  PetscCall(finish_updates());
  PetscCall(guarded([&] { allocate(); }));
  *array = array_on_gpu();
  if (access != Access::write && place_ == Place::host)
    PetscCall(copy_to_gpu(*array, host_, bytes()));
  if (access != Access::write && place_ == Place::nowhere) {
    PetscCall(logged(true, [&] {
      vector_kernels(length_).combine(reinterpret_cast<KernelScalar*>(*array), 0, {});
    }));
  }
  if (access != Access::read && place_ != Place::gpu) PetscCall(watch_conversion(owner_, *this));
  place_ = access == Access::read && place_ != Place::gpu ? Place::both : Place::gpu;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecCache::to_host() {
  PetscFunctionBegin;
  PetscCall(finish_updates());
  if (place_ == Place::gpu) PetscCall(copy_from_gpu(array_of(owner_), array_on_gpu(), bytes()));
  place_ = Place::host;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void VecCache::borrow(PetscScalar* array) {
  borrowed_ = array;
  place_ = array != nullptr ? Place::gpu : Place::host;
}

void VecCache::release_memory() {
  if (is_on_gpu()) static_cast<void>(to_host());
  buffer_ = {};
}

PetscErrorCode find_cache(Vec v, VecCache** cache) {
  PetscFunctionBegin;
  *cache = nullptr;
  if (v->ops->getarray == get_array) PetscCall(find_kept(object(v), cache_name, cache));
  if (*cache != nullptr && !(*cache)->belongs_to(v)) *cache = nullptr;
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool is_worth_caching(PetscLayout layout) {
  return may_use_gpu() && !has_solver_server() && !pointers_may_be_kept() && layout->N > 0 &&
         (uses_gpu_at_any_size() || layout->N / layout->size >= detail::least_length_for_upload);
}

PetscErrorCode with_new_vectors_on_gpu(bool is_wanted,
                                       const std::function<PetscErrorCode()>& body) {
  return with_value(starts_vectors_on_gpu, is_wanted, body);
}

bool new_vectors_start_on_gpu() { return starts_vectors_on_gpu; }

PetscErrorCode cache_new_vectors(bool cached) {
  PetscFunctionBegin;
  caches_new_vectors = cached && may_use_gpu();
  if (!caches_new_vectors) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecInitializePackage());
  for (const char* type : {VECSEQ, VECMPI})
    PetscCall((wrap_constructor<create_vector, Vec>(VecList, type)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode with_cached_vectors(const std::function<PetscErrorCode()>& body) {
  return with_value(caches_new_vectors, false, [&] {
    const PetscErrorCode status = cache_new_vectors(true);
    return status != PETSC_SUCCESS ? status : body();
  });
}

}  // namespace sptc::plugin
