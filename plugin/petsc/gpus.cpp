#include "petsc/gpus.hpp"

#include <algorithm>
#include <map>

#include "petsc/cuda_kokkos.hpp"
#include "petsc/options.hpp"
#include "petscsptc.h"

namespace sptc::plugin {
namespace {

struct Sharing {
  int rank = 0;
  PetscInt selected = -1;
  int own_choice = -1;
  std::vector<int> leaders;
};
Sharing sharing;

/// Whether the options name types or methods by which each rank uses its GPU itself.
PetscErrorCode read_gpu_options(bool* names_petsc_types, bool* names_own_kernels) {
  OptionList options;

  PetscFunctionBegin;
  PetscCall(list_options(&options));
  for (const auto& [name, value] : options) {
    const auto has = [&text = value](const char* part) {
      return text.find(part) != std::string::npos;
    };
    *names_petsc_types |=
        name.find("device_select") != std::string::npos ||
        (ends_with(name, "_type") && (has("cuda") || has("cusparse") || has("kokkos")));
    *names_own_kernels |= value == MATSTENCILSPTC || ends_with(name, "mat_sptc_method") ||
                          ends_with(name, "mat_sptc_spmm_method") ||
                          ends_with(name, "mat_sptc_precision");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

template <class T>
PetscErrorCode gather_from(MPI_Comm comm, const T& own, std::vector<T>* all) {
  int size = 0;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  all->resize(size);
  PetscCallMPI(MPI_Allgather(&own, sizeof own, MPI_BYTE, all->data(), sizeof own, MPI_BYTE, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Gives the first rank with the same GPU, or -1 if this one has none.
PetscErrorCode choose_within_node(MPI_Comm node, bool follows_petsc, int* leader) {
  struct Taken {
    std::uint64_t gpu;
    int rank;
  };
  const std::vector<std::uint64_t> seen = identities_of_gpus();
  GpuView view{0, static_cast<int>(seen.size())};
  std::vector<GpuView> views;
  std::vector<Taken> taken;
  int place = 0;

  PetscFunctionBegin;
  for (const std::uint64_t gpu : seen) view.all = view.all * 1'000'003 + gpu;
  if (SPTC_PETSC_HAS_CUDA && view.count > 0) view.by_petsc = likely_gpu(view.count);
  PetscCallMPI(MPI_Comm_rank(node, &place));
  PetscCall(gather_from(node, view, &views));
  const int gpu = follows_petsc ? view.by_petsc : spread_over_gpus(views)[place];
  if (gpu != view.by_petsc) sharing.own_choice = gpu;
  const bool has_one = gpu >= 0 && gpu < view.count;
  PetscCall(gather_from(node, Taken{has_one ? seen[gpu] : 0, sharing.rank}, &taken));
  const auto is_same = [&](const Taken& other) { return other.gpu == taken[place].gpu; };
  *leader = has_one ? std::find_if(taken.begin(), taken.end(), is_same)->rank : -1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

std::vector<int> spread_over_gpus(const std::vector<GpuView>& ranks) {
  std::map<std::uint64_t, std::vector<std::size_t>> alike;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) alike[ranks[rank].all].push_back(rank);
  std::vector<int> gpus(ranks.size(), -1);
  for (const auto& [all, group] : alike) {
    const std::size_t count = ranks[group[0]].count;
    std::map<int, std::size_t> loads;
    bool is_even = true;
    for (const std::size_t rank : group) {
      const int gpu = ranks[rank].by_petsc;
      is_even = is_even && gpu >= 0 && (++loads[gpu] - 1) * count < group.size();
    }
    for (std::size_t i = 0; i < group.size() && count > 0; ++i)
      gpus[group[i]] =
          is_even ? ranks[group[i]].by_petsc : static_cast<int>(i * count / group.size());
  }
  return gpus;
}

void forget_shared_gpus() {
  sharing = {};
  MPI_Comm_rank(PETSC_COMM_WORLD, &sharing.rank);
  for (const char* option : {"-device_select", "-device_select_cuda"}) {
    if (SPTC_PETSC_HAS_CUDA)
      static_cast<void>(PetscOptionsGetInt(nullptr, nullptr, option, &sharing.selected, nullptr));
  }
}

PetscErrorCode share_out_gpus([[maybe_unused]] bool uses_real_gpus,
                              [[maybe_unused]] PetscInt ranks_per_leader) {
  PetscFunctionBegin;
  forget_shared_gpus();
#if defined(PETSC_HAVE_MPI_PROCESS_SHARED_MEMORY) && defined(PETSC_USE_REAL_DOUBLE) && \
    !defined(PETSC_USE_COMPLEX)
  MPI_Comm node = MPI_COMM_NULL;
  std::vector<int> neighbours;
  bool follows_petsc = false;
  bool names_own_kernels = false;
  int leader = sharing.rank;
  if (!uses_real_gpus && ranks_per_leader <= 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(read_gpu_options(&follows_petsc, &names_own_kernels));
  follows_petsc = follows_petsc && SPTC_PETSC_HAS_CUDA;
  PetscCallMPI(
      MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCall(gather_from(node, sharing.rank, &neighbours));
  // Asking the driver takes a while, which a rank that is alone on its node is spared.
  if (uses_real_gpus && neighbours.size() > 1)
    PetscCall(choose_within_node(node, follows_petsc, &leader));
  PetscCallMPI(MPI_Comm_free(&node));
  if (ranks_per_leader > 0) {
    const auto place =
        std::find(neighbours.begin(), neighbours.end(), sharing.rank) - neighbours.begin();
    leader = neighbours[place - place % ranks_per_leader];
  } else if (follows_petsc || names_own_kernels) {
    leader = sharing.rank;
  }
  PetscCall(gather_from(PETSC_COMM_WORLD, leader, &sharing.leaders));
  std::vector<int> sorted = sharing.leaders;
  std::sort(sorted.begin(), sorted.end());
  if (sorted.front() < 0 || std::adjacent_find(sorted.begin(), sorted.end()) == sorted.end())
    sharing.leaders.clear();
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

int own_choice_of_gpu() { return sharing.own_choice; }

int likely_gpu(int count) {
  if (sharing.own_choice >= 0) return sharing.own_choice;
  if (sharing.selected >= 0) return static_cast<int>(sharing.selected);
  return SPTC_PETSC_HAS_CUDA ? sharing.rank % count : 0;
}

bool hands_rows_over() { return !sharing.leaders.empty(); }

const std::vector<int>& leaders_of_ranks() { return sharing.leaders; }

bool is_leader() { return !hands_rows_over() || sharing.leaders[sharing.rank] == sharing.rank; }

}  // namespace sptc::plugin
