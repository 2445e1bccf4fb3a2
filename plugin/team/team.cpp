#include "team/team.hpp"

#include <atomic>
#include <chrono>
#include <map>
#include <thread>

#include "petsc/gpus.hpp"

namespace sptc::plugin {
namespace {

struct Teams {
  std::optional<Team> of_world;
  std::unique_ptr<SharedMemory> scratch;
  /// The bytes of it that every team is known to have.
  std::int64_t least_scratch = -1;
  std::map<std::int64_t, const TeamCall*> calls;
  std::int64_t calls_made = 0;
};

/// Never destroyed: PETSc may outlast any static object.
Teams& teams() {
  static auto* const only = new Teams;
  return *only;
}

PetscErrorCode dissolve_teams() {
  Team team = *std::exchange(teams().of_world, std::nullopt);

  PetscFunctionBegin;
  teams().scratch.reset();
  teams().least_scratch = -1;
  PetscCallMPI(MPI_Comm_free(&team.members));
  if (team.leads()) PetscCallMPI(MPI_Comm_free(&team.leaders));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode form_teams(MPI_Comm comm) {
  Team team = Team::alone(comm);
  int rank = 0;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_split(comm, leaders_of_ranks()[rank], rank, &team.members));
  PetscCallMPI(MPI_Comm_split(comm, is_leader() ? 0 : MPI_UNDEFINED, rank, &team.leaders));
  teams().of_world = team;
  PetscCall(PetscRegisterFinalize(dissolve_teams));
  PetscFunctionReturn(PETSC_SUCCESS);
}

struct Order {
  /// Negative at the end of the leader's work, whose status is then the first argument.
  std::int64_t call;
  TeamCall::Arguments arguments;
};

/// Those who wait long sleep, which leaves their cores to the leader's copies.
PetscErrorCode pass_order([[maybe_unused]] const Team& team, [[maybe_unused]] Order* order) {
  PetscFunctionBegin;
#if defined(PETSC_HAVE_MPI_PROCESS_SHARED_MEMORY)
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  MPI_Request request = MPI_REQUEST_NULL;
  int is_done = 0;
  PetscCallMPI(MPI_Ibcast(order, sizeof *order, MPI_BYTE, 0, team.members, &request));
  while (true) {
    PetscCallMPI(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE));
    if (is_done != 0) break;
    std::chrono::steady_clock::now() - start > 10ms ? std::this_thread::sleep_for(200us)
                                                    : std::this_thread::yield();
  }
#endif
  PetscFunctionReturn(PETSC_SUCCESS);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
}

}  // namespace

SharedMemory::SharedMemory(MPI_Comm members, std::int64_t bytes)
    : members_(members), bytes_(bytes) {
  if (members == PETSC_COMM_SELF) {
    data_ = new (std::nothrow) char[bytes];
    return;
  }
#if defined(PETSC_HAVE_MPI_PROCESS_SHARED_MEMORY)
  int rank = 0;
  int unit = 0;
  MPI_Aint size = 0;
  MPI_Comm_rank(members, &rank);
  MPI_Comm_set_errhandler(members, MPI_ERRORS_RETURN);
  if (MPI_Win_allocate_shared(rank == 0 ? bytes + 1 : 0, 1, MPI_INFO_NULL, members, &data_,
                              &window_) == MPI_SUCCESS) {
    MPI_Win_shared_query(window_, 0, &size, &unit, &data_);
  } else {
    data_ = nullptr;
  }
#endif
}

SharedMemory::~SharedMemory() {
  if (members_ == PETSC_COMM_SELF) delete[] data_;
#if defined(PETSC_HAVE_MPI_PROCESS_SHARED_MEMORY)
  if (members_ != PETSC_COMM_SELF && data_ != nullptr) MPI_Win_free(&window_);
#endif
}

TeamCall::TeamCall(const Team& team, Body body) : team_(team), body_(std::move(body)) {
  if (team.has_members()) teams().calls[number_ = teams().calls_made++] = this;
}

TeamCall::~TeamCall() { teams().calls.erase(number_); }

PetscErrorCode TeamCall::operator()(const Arguments& arguments) const {
  Order order{number_, arguments};

  PetscFunctionBegin;
  if (!team_.has_members()) PetscFunctionReturn(body_(arguments));
  PetscCall(pass_order(team_, &order));
  PetscCall(as_leader(false, [&] { return body_(arguments); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Team::of(PetscObject owner, std::optional<Team>* team) {
  MPI_Comm comm = PetscObjectComm(owner);
  int relation = MPI_UNEQUAL;

  PetscFunctionBegin;
  *team = alone(comm);
  if (!hands_rows_over()) PetscFunctionReturn(PETSC_SUCCESS);
  team->reset();
  PetscCallMPI(MPI_Comm_compare(comm, PETSC_COMM_WORLD, &relation));
  if (relation != MPI_IDENT && relation != MPI_CONGRUENT) PetscFunctionReturn(PETSC_SUCCESS);
  if (!teams().of_world) PetscCall(form_teams(comm));
  *team = Team{comm, teams().of_world->members, teams().of_world->leaders};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Team::lead(const std::function<PetscErrorCode()>& body) const {
  Order order{-1, {}};

  PetscFunctionBegin;
  if (!has_members()) PetscFunctionReturn(body());
  if (leads()) {
    const PetscErrorCode status = as_leader(true, body);
    order.arguments[0] = status;
    PetscCall(pass_order(*this, &order));
    PetscCall(status);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  // A call that fails has failed on the leader too, whose last order must still be taken.
  PetscErrorCode status = PETSC_SUCCESS;
  while (true) {
    PetscCall(pass_order(*this, &order));
    if (order.call < 0) break;
    if (status == PETSC_SUCCESS) status = teams().calls.at(order.call)->body_(order.arguments);
  }
  PetscCall(status);
  PetscCheck(order.arguments[0] == 0, PETSC_COMM_SELF,
             static_cast<PetscErrorCode>(order.arguments[0]),
             "sptc: the rank that works on this one's rows has failed");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Team::meet() const {
  PetscFunctionBegin;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (has_members()) PetscCallMPI(MPI_Barrier(members));
  std::atomic_thread_fence(std::memory_order_seq_cst);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Team::agree(std::string* obstacle) const {
  std::array<char, 256> text{};
  int first = INT_MAX;

  PetscFunctionBegin;
  if (!obstacle->empty()) PetscCallMPI(MPI_Comm_rank(all, &first));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, all));
  if (first == INT_MAX) PetscFunctionReturn(PETSC_SUCCESS);
  obstacle->copy(text.data(), text.size() - 1);
  PetscCallMPI(MPI_Bcast(text.data(), text.size(), MPI_CHAR, first, all));
  *obstacle = text.data();
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Team::scratch(std::int64_t bytes, char** memory) const {
  std::unique_ptr<SharedMemory>& kept = teams().scratch;
  std::string obstacle;

  PetscFunctionBegin;
  if (!kept || kept->data() == nullptr || kept->bytes() < bytes) {
    kept.reset();
    kept = std::make_unique<SharedMemory>(members, bytes);
  }
  if (kept->data() == nullptr) obstacle = lack_of_shared_memory;
  // This also waits for those who still read it.
  PetscCall(agree(&obstacle));
  *memory = obstacle.empty() ? kept->data() : nullptr;
  if (*memory == nullptr) teams().least_scratch = -1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Team::equal_scratch(std::int64_t bytes, char** memory) const {
  PetscFunctionBegin;
  if (bytes > teams().least_scratch) {
    teams().least_scratch = bytes;
    PetscFunctionReturn(scratch(bytes, memory));
  }
  PetscCall(meet());
  *memory = teams().scratch->data();
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
