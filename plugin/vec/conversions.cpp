// The only step of a conversion that PETSc lets others see is the freeing of the old type's name.
#include "vec/conversions.hpp"

#include <array>
#include <atomic>
#include <mutex>
#include <unordered_map>

#include "petsc/wrap.hpp"
#include "vec/cache.hpp"

namespace sptc::plugin {
namespace {

struct Watched {
  std::mutex mutex;
  std::unordered_map<const void*, std::pair<Vec, VecCache*>> by_type_name;
  std::unordered_map<const VecCache*, const void*> type_names;
  /// How many of those names fall into each bucket, so that most calls of PetscFree need no lock.
  std::array<std::atomic<int>, 4093> in_bucket{};

  std::atomic<int>& bucket(const void* address) {
    return in_bucket[reinterpret_cast<std::uintptr_t>(address) % in_bucket.size()];
  }
};

/// Never destroyed, since PETSc may free memory at any time.
Watched& watched() {
  static auto* const instance = new Watched;
  return *instance;
}

std::pair<Vec, VecCache*> owner_of_type_name(const void* address) {
  if (watched().bucket(address) == 0) return {};
  const std::lock_guard lock(watched().mutex);
  const auto found = watched().by_type_name.find(address);
  return found != watched().by_type_name.end() ? found->second : std::pair<Vec, VecCache*>();
}

PetscErrorCode free_memory(Function<void*, int, const char*, const char*> displaced, void* address,
                           int line, const char* function, const char* file) {
  if (const auto [v, cache] = owner_of_type_name(address); cache != nullptr) {
    forget_conversion(*cache);
    const PetscErrorCode status = object(v)->refct > 0 ? cache->to_host() : PETSC_SUCCESS;
    if (status != PETSC_SUCCESS) return status;
  }
  return displaced(address, line, function, file);
}

}  // namespace

PetscErrorCode watch_conversion(Vec v, VecCache& cache) {
  const std::lock_guard lock(watched().mutex);
  if (!watched().type_names.emplace(&cache, object(v)->type_name).second) return PETSC_SUCCESS;
  watched().by_type_name[object(v)->type_name] = {v, &cache};
  ++watched().bucket(object(v)->type_name);
  return wrap<free_memory, 4>(PetscTrFree);
}

void forget_conversion(const VecCache& cache) {
  const std::lock_guard lock(watched().mutex);
  if (const auto name = watched().type_names.extract(&cache)) {
    watched().by_type_name.erase(name.mapped());
    --watched().bucket(name.mapped());
  }
}

}  // namespace sptc::plugin
