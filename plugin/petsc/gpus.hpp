// Which GPU each rank takes, and which ranks hand their rows to another.
#pragma once

#include <cstdint>
#include <vector>

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// What a rank sees, and would take if it were left to PETSc.
struct GpuView {
  std::uint64_t all = 0;  ///< the same for ranks that see the same GPUs
  int count = 0;
  int by_petsc = -1;  ///< none
};

/// For each rank of a node, the number of its GPU, or -1 if it sees none. Neighbours take the same
/// one. PETSc's choice stands if it loads no GPU more than that would.
std::vector<int> spread_over_gpus(const std::vector<GpuView>& ranks);

/// Collective on PETSC_COMM_WORLD, once in each PetscInitialize. Groups of so many ranks get a
/// leader; with zero, those that share a GPU do, unless the options ask for each rank's own use of
/// it.
PetscErrorCode share_out_gpus(bool uses_real_gpus, PetscInt ranks_per_leader);
/// In its place, if the ranks may not all be here.
void forget_shared_gpus();

/// False while a call registers sptc that only some ranks may be making.
inline bool all_ranks_register = true;

/// The GPU that this rank is to take in place of PETSc's or Kokkos' choice; otherwise -1.
int own_choice_of_gpu();
/// That or PETSc's, as far as the options show; for a rank that sees so many.
int likely_gpu(int count);

/// Whether any rank has another for its leader; the same on all.
bool hands_rows_over();
/// If so, each rank's leader: the first of its group.
const std::vector<int>& leaders_of_ranks();
/// True too if no rows are handed over.
bool is_leader();

}  // namespace sptc::plugin
