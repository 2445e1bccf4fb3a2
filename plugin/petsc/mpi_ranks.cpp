#include "petsc/mpi_ranks.hpp"

#include <climits>
#include <numeric>

#include <sptc/core/first_line.hpp>

namespace sptc::plugin {
namespace {

void require_sent(int error) {
  if (error != 0) throw std::runtime_error("sptc: messages between ranks failed");
}

}  // namespace

std::array<std::uint64_t, 2> MpiRanks::vote(bool has_failed, std::uint64_t own) const {
  std::array<std::uint64_t, 2> sums{has_failed ? 1U : 0U, own};
  if (size_ > 1)
    require_sent(MPI_Allreduce(MPI_IN_PLACE, sums.data(), 2, MPI_UINT64_T, MPI_SUM, comm_));
  return sums;
}

std::uint64_t MpiRanks::sum(std::uint64_t own) const {
  const auto [failures, total] = vote(false, own);
  if (failures > 0) throw detail::AnotherRankFailed();
  return total;
}

std::string MpiRanks::attempt(const std::function<void()>& body) const {
  try {
    body();
    sum(0);
    return "";
  } catch (const detail::AnotherRankFailed& error) {
    return error.what();
  } catch (const std::exception& error) {
    vote(true, 0);
    return detail::first_line(error.what());
  }
}

std::vector<std::int64_t> MpiRanks::starts(std::int64_t own) const {
  std::vector<std::int64_t> all(size_ + 1);
  sum(0);
  require_sent(MPI_Allgather(&own, 1, MPI_INT64_T, all.data() + 1, 1, MPI_INT64_T, comm_));
  std::partial_sum(all.begin(), all.end(), all.begin());
  return all;
}

MpiRanks::Messages<std::uint64_t> MpiRanks::exchange_words(
    const Messages<std::uint64_t>& sent) const {
  std::vector<PetscMPIInt> receivers;
  std::vector<PetscMPIInt> lengths;
  for (const auto& [other, words] : sent) {
    if (words.size() > INT_MAX) throw std::length_error("sptc: a message would exceed 16 GiB");
    receivers.push_back(other);
    lengths.push_back(static_cast<PetscMPIInt>(words.size()));
  }
  sum(0);
  PetscMPIInt count = 0;
  PetscMPIInt* senders = nullptr;
  PetscMPIInt* their_lengths = nullptr;
  PetscMPIInt tag = 0;
  require_sent(PetscCommBuildTwoSided(comm_, 1, MPI_INT, static_cast<PetscMPIInt>(sent.size()),
                                      receivers.data(), lengths.data(), &count, &senders,
                                      &their_lengths));
  require_sent(PetscCommGetNewTag(comm_, &tag));
  Messages<std::uint64_t> arrived;
  std::vector<MPI_Request> requests(count + sent.size());
  MPI_Request* request = requests.data();
  for (PetscMPIInt i = 0; i < count; ++i) {
    std::vector<std::uint64_t>& words = arrived[senders[i]];
    words.resize(their_lengths[i]);
    require_sent(
        MPI_Irecv(words.data(), their_lengths[i], MPI_UINT64_T, senders[i], tag, comm_, request++));
  }
  for (const auto& [other, words] : sent) {
    require_sent(MPI_Isend(words.data(), static_cast<int>(words.size()), MPI_UINT64_T, other, tag,
                           comm_, request++));
  }
  require_sent(
      MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
  require_sent(PetscFree(senders));
  require_sent(PetscFree(their_lengths));
  return arrived;
}

}  // namespace sptc::plugin
