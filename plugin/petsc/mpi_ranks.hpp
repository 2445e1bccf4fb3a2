// The library's ranks on one of PETSc's communicators.
#pragma once

#include <functional>
#include <string>

#include <sptc/sparse/ranks.hpp>

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// Each call begins with a vote on whether any rank has failed. A rank that has casts its vote at
/// once, which meets the others wherever they are, so that none is left waiting.
class MpiRanks final : public detail::Ranks {
 public:
  template <class Object>
  explicit MpiRanks(Object owner) : comm_(PetscObjectComm(object(owner))) {
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
  }

  /// Collective, and the only place for the other calls. If the body throws on any rank, all get a
  /// cause; otherwise it is empty.
  std::string attempt(const std::function<void()>& body) const;

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  std::uint64_t sum(std::uint64_t own) const override;
  std::vector<std::int64_t> starts(std::int64_t own) const override;

 private:
  Messages<std::uint64_t> exchange_words(const Messages<std::uint64_t>& sent) const override;
  /// Gives the count of those that have failed, and the sum.
  std::array<std::uint64_t, 2> vote(bool has_failed, std::uint64_t own) const;

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace sptc::plugin
