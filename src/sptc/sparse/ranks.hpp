// The ranks among which a matrix is divided, without MPI, and how each numbers what it knows.
#pragma once

#include <cstring>
#include <map>
#include <stdexcept>
#include <vector>

#include <sptc/core/pool.hpp>
#include <sptc/core/search.hpp>

namespace sptc::detail {

/// What a collective call throws if another rank has given up.
struct AnotherRankFailed : std::runtime_error {
  AnotherRankFailed() : std::runtime_error("another rank failed") {}
};

/// This class itself is a lone rank. All calls are collective, and on the host's memory.
class Ranks {
 public:
  template <class T>
  using Messages = std::map<int, std::vector<T>>;

  virtual ~Ranks() = default;

  virtual int rank() const { return 0; }
  virtual int size() const { return 1; }
  /// Modulo 2^64.
  virtual std::uint64_t sum(std::uint64_t own) const { return own; }
  /// Where each rank's items begin, and then their total.
  virtual std::vector<std::int64_t> starts(std::int64_t own) const { return {0, own}; }

  /// Sends each message to its rank, and gives those that arrive by their senders.
  template <class T>
  Messages<T> exchange(const Messages<T>& sent) const {
    return recast<T>(exchange_words(recast<std::uint64_t>(sent)));
  }

 protected:
  virtual Messages<std::uint64_t> exchange_words(const Messages<std::uint64_t>& sent) const {
    return sent;
  }

 private:
  template <class To, class From>
  static Messages<To> recast(const Messages<From>& messages) {
    static_assert(sizeof(To) % 8 == 0 && sizeof(From) % 8 == 0);
    Messages<To> result;
    for (const auto& [other, items] : messages) {
      if (items.empty()) continue;
      result[other].resize(items.size() * sizeof(From) / sizeof(To));
      std::memcpy(static_cast<void*>(result[other].data()), items.data(),
                  items.size() * sizeof(From));
    }
    return result;
  }
};

/// A rank's local numbers keep the global order: the ghosts before its own items, those, and the
/// other ghosts. So rows stay sorted, and sums have the order that they would on one rank.
struct LocalNumbers {
  std::int64_t first = 0;  ///< the global number of the first own item
  std::int64_t own = 0;
  std::int64_t below = 0;  ///< the local number of that
  std::int64_t ghost_count = 0;
  const std::int64_t* ghosts = nullptr;

  SPTC_HOST_DEVICE std::int64_t size() const { return own + ghost_count; }
  SPTC_HOST_DEVICE bool owns(std::int64_t local) const {
    return local >= below && local < below + own;
  }
  SPTC_HOST_DEVICE std::int64_t global(std::int64_t local) const {
    return owns(local) ? first + local - below : ghosts[local < below ? local : local - own];
  }
  /// Of an item that the rank knows.
  SPTC_HOST_DEVICE std::int64_t local(std::int64_t global) const {
    if (global >= first && global < first + own) return below + global - first;
    return first_not_below(ghosts, ghost_count, global) + (global < first ? 0 : own);
  }
};

class Numbering {
 public:
  Numbering() = default;
  /// Without ghosts.
  Numbering(int rank, std::vector<std::int64_t> starts) : rank_(rank), starts_(std::move(starts)) {}
  Numbering(const Ranks& ranks, std::int64_t own) : Numbering(ranks.rank(), ranks.starts(own)) {}

  /// With these as its only ghosts. They may be in any order, repeat, and include its own items.
  Numbering with_ghosts(const Space& space, std::vector<std::int64_t> known) const;
  /// For items of which each stands for `from` of these, and becomes `to`.
  Numbering regrouped(const Space& space, int from, int to) const;

  LocalNumbers on_host() const { return numbers(ghosts_.data()); }
  LocalNumbers in_space() const { return numbers(ghosts_in_space_.data()); }
  const std::vector<std::int64_t>& ghosts() const { return ghosts_; }
  const std::vector<std::int64_t>& starts() const { return starts_; }
  std::int64_t own() const { return starts_[rank_ + 1] - starts_[rank_]; }
  std::int64_t size() const { return on_host().size(); }
  std::int64_t total() const { return starts_.back(); }
  int owner(std::int64_t global) const;

  /// Collective. For each rank that has some of the own items as ghosts, their places among those.
  Ranks::Messages<std::int64_t> wanted_by_others(const Ranks& ranks) const;

 private:
  LocalNumbers numbers(const std::int64_t* ghosts) const;

  int rank_ = 0;
  std::vector<std::int64_t> starts_{0, 0};
  std::vector<std::int64_t> ghosts_;
  Pooled<std::int64_t> ghosts_in_space_;
};

/// Gives the ghosts in an array their owners' values. On one rank it does nothing.
class GhostUpdate {
 public:
  /// Both are collective. It refers to the ranks.
  GhostUpdate(const Space& space, const Ranks& ranks, const Numbering& numbering);
  template <class T>
  void operator()(T* array) const {
    static_assert(sizeof(T) == sizeof(std::uint64_t));
    update(array);
  }

  void update(void* array) const;

 private:
  Space space_;
  const Ranks& ranks_;
  LocalNumbers numbers_;
  Ranks::Messages<std::int64_t> wanted_;
  Pooled<std::int64_t> all_wanted_;
};

/// One after another, in the order of their ranks.
template <class T>
std::vector<T> joined(const Ranks::Messages<T>& messages) {
  std::vector<T> all;
  for (const auto& [rank, items] : messages) all.insert(all.end(), items.begin(), items.end());
  return all;
}

}  // namespace sptc::detail
