// Memory for set-ups that make and drop many arrays. On a GPU it comes from a pool in stream order,
// since an ordinary allocation and its release each cost as much as several kernels.
#pragma once

#include <memory>
#include <vector>

#include <sptc/core/space.hpp>

namespace sptc::detail {

/// While one lives, what this thread frees is kept for reuse on the space's stream. Outside, a
/// release waits for the GPU and gives the memory back to it.
class PoolScope {
 public:
  explicit PoolScope(const Space& space);
  PoolScope(const PoolScope&) = delete;
  PoolScope& operator=(const PoolScope&) = delete;
  ~PoolScope();

 private:
  bool is_outermost_ = false;
};

/// Throws if there is no room.
std::shared_ptr<void> allocate_pooled(const Space& space, std::int64_t bytes);

/// What all threads hold from `allocate_pooled`, in all spaces.
struct PoolUse {
  std::int64_t bytes;
  std::int64_t peak;  ///< since the call before
};
PoolUse take_pool_use();

/// Between the space's memory and the host's, in either direction. It waits.
void copy_to_space(const Space& space, void* to, const void* from, std::int64_t bytes);
void copy_to_host(const Space& space, void* to, const void* from, std::int64_t bytes);

/// An array that starts uninitialized. Copies share it; kernels take its `data()`.
template <class T>
class Pooled {
 public:
  Pooled() = default;
  Pooled(const Space& space, std::int64_t size)
      : memory_(allocate_pooled(space, size * std::int64_t{sizeof(T)})), size_(size) {}
  Pooled(const Space& space, const std::vector<T>& initial)
      : Pooled(space, static_cast<std::int64_t>(initial.size())) {
    copy_to_space(space, data(), initial.data(), bytes());
  }

  T* data() const { return static_cast<T*>(memory_.get()); }
  std::int64_t size() const { return size_; }
  std::int64_t bytes() const { return size_ * std::int64_t{sizeof(T)}; }

  std::vector<T> on_host(const Space& space) const {
    std::vector<T> copy(size_);
    copy_to_host(space, copy.data(), data(), bytes());
    return copy;
  }

 private:
  std::shared_ptr<void> memory_;
  std::int64_t size_ = 0;
};

}  // namespace sptc::detail
