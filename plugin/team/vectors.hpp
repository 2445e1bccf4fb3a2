// Moves values between a team's vectors and their stand-ins, which are null except on the leader.
#pragma once

#include "team/team.hpp"

namespace sptc::plugin {

/// Both are collective.
PetscErrorCode gather_vector(const Team& team, Vec v, Vec stand_in);
PetscErrorCode scatter_vector(const Team& team, Vec stand_in, Vec v);

}  // namespace sptc::plugin
