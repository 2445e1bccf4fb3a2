// A stand-in for a matrix is an aijsptc one on the leaders, with their teams' rows. It serves where
// ranks share a GPU, and for baij and sbaij, whose own arrays sptc does not read.
#pragma once

#include "team/team.hpp"

namespace sptc::plugin {

/// Whether a solve with this matrix can be sptc's only on a stand-in; the same on all ranks. One of
/// the blocked types counts only if the options ask for sptc, or that `is_asked_for`.
bool needs_stand_in(Mat A, bool is_asked_for);

/// Collective. Whether `auto` would make one for it; if not, `obstacle` says why.
PetscErrorCode find_team_for(Mat A, bool is_forced, std::optional<Team>* team,
                             std::string* obstacle);

enum class Extent { all, diagonal_blocks };

/// Collective. Lends it to the leaders, with the present values, flags and null spaces; the others
/// get null. If there can be none, all get an obstacle.
PetscErrorCode get_stand_in(const Team& team, Mat A, Extent which, Mat* stand_in,
                            std::string* obstacle);

/// Collective, for a matrix that has just been given the values of one that the leaders have made.
PetscErrorCode accept_stand_in(Mat A, Mat stand_in);

/// For what a leader holds: it is destroyed as part of a leader's work.
template <class Object>
void destroy_as_leader(PetscErrorCode (*destroy)(Object*), Object* held) {
  static_cast<void>(as_leader(true, [&] { return destroy(held); }));
}

}  // namespace sptc::plugin
