// A stand-in for a preconditioner does the same on the stand-ins of its matrices. Blocks stay those
// of the ranks that the program has.
#pragma once

#include "team/matrices.hpp"

namespace sptc::plugin {

/// Collective, for one that is set up. Lends it to the leaders; the others get null. If there can
/// be none, all get an obstacle.
PetscErrorCode get_stand_in(const Team& team, PC pc, PC* stand_in, std::string* obstacle);

/// Collective. Through that, with a copy of each vector.
PetscErrorCode apply_stand_in(const Team& team, PC pc, Vec b, Vec x);

/// For -ksp_view; empty if none has been asked for.
std::string describe_stand_in(PC pc);

/// Kept on the preconditioner.
struct PcStandIn {
  PcStandIn() = default;
  PcStandIn(const PcStandIn&) = delete;
  PcStandIn& operator=(const PcStandIn&) = delete;
  ~PcStandIn() { clear(); }
  void clear();

  PC pc = nullptr;
  Vec b = nullptr;
  Vec x = nullptr;
  /// What it was made from, and what it was set up from.
  std::vector<double> shape;
  PetscObjectState matrix_state = -1;
  /// That of the matrix when it was last compared with the program's.
  PetscObjectState tried_state = -1;
  std::string obstacle;
  std::int64_t solve = 0;

  /// Of a cycle: solves on the program's coarsest level, for these vectors of the stand-in's.
  std::optional<TeamCall> coarse_solve;
  std::array<Vec, 2> coarse_vectors{};
};

/// By the leaders. It has its operators, and reads none of the program's options.
PetscErrorCode create_stand_in(const Team& team, Mat A, Mat P, PcStandIn& kept);

/// The two kinds: mg and gamg, and those that each rank applies by itself.
PetscErrorCode follow_cycle_by_stand_in(const Team& team, PC pc, PcStandIn& kept);
PetscErrorCode follow_blocks_by_stand_in(const Team& team, PC pc, PcStandIn& kept);

}  // namespace sptc::plugin
