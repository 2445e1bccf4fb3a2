#include "team/vectors.hpp"

#include <petsc/private/vecimpl.h>

#include "report/events.hpp"
#include "team/numbering.hpp"
#include "vec/algebra.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {
namespace {

/// Between a vector, wherever it is best kept, and an array on the host.
PetscErrorCode move_values(Vec v, PetscScalar* host, bool into_vector) {
  const std::int64_t bytes = v->map->n * std::int64_t{sizeof(PetscScalar)};
  bool on_gpu = false;

  PetscFunctionBegin;
  PetscCall(into_vector ? may_stay_on_gpu(v, &on_gpu) : is_on_gpu(v, &on_gpu));
  if (on_gpu) PetscCall(reserve_on_gpu({v}, &on_gpu));
  PetscCall(
      with_array(on_gpu, v, into_vector ? Access::write : Access::read, [&](PetscScalar* array) {
        if (on_gpu)
          return into_vector ? copy_to_gpu(array, host, bytes) : copy_from_gpu(host, array, bytes);
        std::copy_n(into_vector ? host : array, v->map->n, into_vector ? array : host);
        return PetscErrorCode{PETSC_SUCCESS};
      }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/// Within a rank, with at most one copy between the host and the GPU.
PetscErrorCode copy_within_rank(Vec from, Vec to) {
  bool is_there = false;
  bool stays_there = false;

  PetscFunctionBegin;
  PetscCall(is_on_gpu(from, &is_there));
  PetscCall(may_stay_on_gpu(to, &stays_there));
  if (is_there && stays_there) {
    PetscFunctionReturn(with_arrays(true, from, nullptr, to, [&](const Arrays& arrays) {
      return logged(true, [&] {
        vector_kernels(to->map->n)
            .combine(reinterpret_cast<KernelScalar*>(arrays.y), 0,
                     {{1, reinterpret_cast<const KernelScalar*>(arrays.x)}});
      });
    }));
  }
  PetscCall(with_array(
      false, is_there ? to : from, is_there ? Access::write : Access::read,
      [&](PetscScalar* host) { return move_values(is_there ? from : to, host, !is_there); }));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode exchange_with_leader(const Team& team, Vec v, Vec stand_in, bool to_leader) {
  constexpr PetscInt longest_coarse_vector = 1 << 18;
  constexpr std::int64_t size = sizeof(PetscScalar);
  const TeamNumbering numbering(team, v->map);
  char* memory = nullptr;

  PetscFunctionBegin;
  // A cycle hands over the vectors of its coarsest level in every iteration.
  PetscCall(v->map->N <= longest_coarse_vector ? team.equal_scratch(v->map->N * size, &memory)
                                               : team.scratch(numbering.count * size, &memory));
  PetscCheck(memory != nullptr, team.all, PETSC_ERR_MEM, "sptc: %s", lack_of_shared_memory);
  auto* all = reinterpret_cast<PetscScalar*>(memory);
  const auto by_leader = [&] {
    return !team.leads() ? PETSC_SUCCESS
                         : as_leader(true, [&] { return move_values(stand_in, all, to_leader); });
  };
  PetscCall(to_leader ? move_values(v, all + numbering.own_place, false) : by_leader());
  PetscCall(team.meet());
  PetscCall(to_leader ? by_leader() : move_values(v, all + numbering.own_place, true));
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace

PetscErrorCode gather_vector(const Team& team, Vec v, Vec stand_in) {
  if (!team.has_members()) return v == stand_in ? PETSC_SUCCESS : copy_within_rank(v, stand_in);
  return during(Event::hand_over, [&] { return exchange_with_leader(team, v, stand_in, true); });
}

PetscErrorCode scatter_vector(const Team& team, Vec stand_in, Vec v) {
  if (!team.has_members()) return v == stand_in ? PETSC_SUCCESS : copy_within_rank(stand_in, v);
  return during(Event::hand_over, [&] { return exchange_with_leader(team, v, stand_in, false); });
}

}  // namespace sptc::plugin
