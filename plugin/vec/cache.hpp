// Lets a standard vector keep its values on the GPU between products. It stays PETSc's seq or mpi,
// and whatever asks for its array finds the values there.
#pragma once

#include <petsc/private/vecimpl.h>

#include <atomic>

#include <sptc/core/pool.hpp>

#include "petsc/buffer.hpp"
#include "vec/kept_pointers.hpp"

namespace sptc::plugin {

/// The data of every native vector begins with it.
inline PetscScalar*& array_of(Vec v) { return *static_cast<PetscScalar**>(v->data); }

enum class Access { read, write, update };

class VecCache final : public KokkosMemoryHolder {
 public:
  /// Allocates the host's array, which reads as zeros and costs nothing until it is touched.
  explicit VecCache(Vec owner);
  ~VecCache();  // NOLINT(bugprone-exception-escape)

  /// Whether nobody but PETSc holds the host's array, so that it may fall behind.
  bool may_leave_host() const {
    return loans == 0 && !has_foreign_array && !pointers_may_be_kept();
  }
  bool is_on_gpu() const { return place_ == Place::both || place_ == Place::gpu; }
  bool is_untouched() const { return place_ == Place::nowhere; }
  bool has_been_on_gpu() const { return array_on_gpu() != nullptr; }

  /// Says whether the GPU has room for it.
  PetscErrorCode reserve(bool* fits);
  PetscErrorCode to_gpu(Access access, PetscScalar** array);
  /// The GPU's values are given up even after a read, since PETSc sometimes writes through a
  /// pointer that it took for reading.
  PetscErrorCode to_host();
  /// Its values are those in this array on the GPU, until it is given null.
  void borrow(PetscScalar* array);

  void release_memory() override;

  PetscScalar* host_array() const { return host_; }
  /// A duplicate starts out with the composed objects of its original.
  bool belongs_to(Vec v) const { return v == owner_; }

  /// Arrays and sub-vectors that have been got and not restored.
  std::atomic<int> loans = 0;
  /// From VecPlaceArray or VecReplaceArray.
  bool has_foreign_array = false;

 private:
  enum class Place { nowhere, host, both, gpu };

  void allocate();
  PetscScalar* array_on_gpu() const { return borrowed_ != nullptr ? borrowed_ : buffer_.data(); }
  std::int64_t bytes() const { return length_ * std::int64_t{sizeof(PetscScalar)}; }

  Vec owner_;
  std::int64_t length_;
  PetscScalar* host_;
  detail::Pooled<PetscScalar> buffer_;
  PetscScalar* borrowed_ = nullptr;
  Place place_ = Place::nowhere;
};

/// Gives null for a vector without one.
PetscErrorCode find_cache(Vec v, VecCache** cache);

/// Whether vectors of this layout are long enough to be given one; the same on all ranks.
bool is_worth_caching(PetscLayout layout);

/// Whether the standard vectors that PETSc makes from now on are to have a cache.
PetscErrorCode cache_new_vectors(bool cached);
/// While the body runs, and if `is_wanted`, a vector that nothing has touched gets its first values
/// on the GPU. That spares the host the first use of its pages.
PetscErrorCode with_new_vectors_on_gpu(bool is_wanted, const std::function<PetscErrorCode()>& body);
bool new_vectors_start_on_gpu();

/// Those that the body makes have one, whatever was said before.
PetscErrorCode with_cached_vectors(const std::function<PetscErrorCode()>& body);

}  // namespace sptc::plugin
