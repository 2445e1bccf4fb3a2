// The numbers that rows have in a stand-in: team after team, and within one rank after rank.
#pragma once

#include <algorithm>
#include <vector>

#include "team/team.hpp"

namespace sptc::plugin {

class TeamNumbering {
 public:
  TeamNumbering(const Team& team, PetscLayout layout);

  PetscInt of_row(PetscInt global) const;
  /// The inverse.
  PetscInt to_row(PetscInt number) const;

  /// Whether both leave every number as it is.
  bool keeps_order() const { return std::is_sorted(order_.begin(), order_.end()); }

  /// The team's first number, and how many it has.
  PetscInt first = 0;
  PetscInt count = 0;
  /// The place of this rank's first among those.
  PetscInt own_place = 0;

 private:
  /// Of each rank, in both numberings, and then the total.
  std::vector<PetscInt> rows_;
  std::vector<PetscInt> numbers_;
  /// The ranks in the order of their numbers.
  std::vector<int> order_;
};

}  // namespace sptc::plugin
