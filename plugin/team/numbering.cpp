#include "team/numbering.hpp"

#include <algorithm>
#include <numeric>

#include "petsc/gpus.hpp"

namespace sptc::plugin {

TeamNumbering::TeamNumbering(const Team& team, PetscLayout layout)
    : rows_(layout->range, layout->range + layout->size + 1),
      numbers_(rows_),
      order_(layout->size) {
  const auto leader_of = [&](int rank) {
    return team.has_members() ? leaders_of_ranks()[rank] : rank;
  };
  int own = 0;
  MPI_Comm_rank(team.all, &own);
  std::iota(order_.begin(), order_.end(), 0);
  std::stable_sort(order_.begin(), order_.end(),
                   [&](int a, int b) { return leader_of(a) < leader_of(b); });
  PetscInt next = 0;
  for (const int rank : order_) {
    numbers_[rank] = std::exchange(next, next + rows_[rank + 1] - rows_[rank]);
    if (leader_of(rank) == leader_of(own)) count += next - numbers_[rank];
  }
  first = numbers_[leader_of(own)];
  own_place = numbers_[own] - first;
}

PetscInt TeamNumbering::of_row(PetscInt global) const {
  const auto rank = std::upper_bound(rows_.begin(), rows_.end(), global) - rows_.begin() - 1;
  return numbers_[rank] + global - rows_[rank];
}

PetscInt TeamNumbering::to_row(PetscInt number) const {
  const int rank = *(std::upper_bound(order_.begin(), order_.end(), number,
                                      [&](PetscInt n, int other) { return n < numbers_[other]; }) -
                     1);
  return rows_[rank] + number - numbers_[rank];
}

}  // namespace sptc::plugin
