// The ranks that share a GPU. Their leader alone uses it, on *stand-ins* for their objects.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "petsc/spaces.hpp"

namespace sptc::plugin {

/// Memory that all members see. Making and destroying it are collective among them.
class SharedMemory {
 public:
  /// Its data is null if there is no room.
  SharedMemory(MPI_Comm members, std::int64_t bytes);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  char* data() const { return data_; }
  std::int64_t bytes() const { return bytes_; }

 private:
  MPI_Comm members_;
  MPI_Win window_ = MPI_WIN_NULL;
  char* data_ = nullptr;
  std::int64_t bytes_;
};

/// Where no rows are handed over, each rank is a team by itself.
class Team {
 public:
  /// Nothing if rows are handed over, and the object is on fewer than all ranks.
  static PetscErrorCode of(PetscObject owner, std::optional<Team>* team);
  static Team alone(MPI_Comm comm) { return {comm, PETSC_COMM_SELF, comm}; }

  bool leads() const { return leaders != MPI_COMM_NULL; }
  bool has_members() const { return members != PETSC_COMM_SELF; }

  /// The calls from here on are collective on `all`.

  /// The leaders run the body with the GPU, while the others wait for their calls.
  PetscErrorCode lead(const std::function<PetscErrorCode()>& body) const;
  /// Afterwards each member sees what the others have written to shared memory.
  PetscErrorCode meet() const;
  template <class T>
  PetscErrorCode share(T* leaders_own) const {
    return MPI_Bcast(leaders_own, sizeof(T), MPI_BYTE, 0, members) == 0 ? PETSC_SUCCESS
                                                                        : PETSC_ERR_MPI;
  }
  /// If any rank has an obstacle, all get that of the first.
  PetscErrorCode agree(std::string* obstacle) const;
  /// Shared memory that stays valid until the next such call; null on all ranks if one has no room.
  PetscErrorCode scratch(std::int64_t bytes, char** memory) const;
  /// Likewise, if all teams ask for as much. Once they have it, they need not ask each other again.
  PetscErrorCode equal_scratch(std::int64_t bytes, char** memory) const;

  MPI_Comm all;
  MPI_Comm members;  ///< the leader is the first
  MPI_Comm leaders;  ///< null on the other members
};

/// Something that a leader can have all ranks do. Making one is collective.
class TeamCall {
 public:
  using Arguments = std::array<double, 2>;
  using Body = std::function<PetscErrorCode(const Arguments&)>;

  TeamCall(const Team& team, Body body);
  TeamCall(const TeamCall&) = delete;
  TeamCall& operator=(const TeamCall&) = delete;
  ~TeamCall();

  /// From within `Team::lead`, by all leaders together.
  PetscErrorCode operator()(const Arguments& arguments = {}) const;

 private:
  friend class Team;
  Team team_;
  Body body_;
  std::int64_t number_ = -1;
};

/// No option of the program's has it.
constexpr const char* stand_in_prefix = "sptc_stand_in_";

constexpr const char* lack_of_shared_memory =
    "the ranks that share a GPU have too little shared memory";

}  // namespace sptc::plugin
