// Makes the next level of GAMG's hierarchy.
#pragma once

#include <future>
#include <vector>

#include "pc/gamg/settings.hpp"
#include "team/team.hpp"

namespace sptc::plugin {

/// What goes from one level to the next, beside that which GAMG holds.
struct Descent {
  bool on_gpu = false;
  /// Whether the levels may live on the GPU alone.
  bool stays_on_gpu = false;
  /// Of those that may still have rows.
  PetscMPIInt active_ranks = 1;
  /// The order of the finest level's nodes, if its making has been started.
  std::future<std::vector<std::int32_t>> first_order;
  /// The levels get its type and options.
  Mat finest = nullptr;
  /// If there is one, all the rest is about the stand-ins on its leaders.
  std::optional<Team> team{};
};

bool is_coarsest(const PC_GAMG& gamg, std::int64_t coarse_rows);

/// Collective. Without entries, and with this rank's rows and columns.
PetscErrorCode create_level_matrix(Mat finest, std::array<PetscInt, 2> sizes,
                                   std::array<PetscInt, 2> blocks, Mat* made);

struct CoarseLevel {
  /// Both are null if no node joins an aggregate.
  Mat prolongator = nullptr;
  Mat matrix = nullptr;
};

/// Collective. It moves GAMG's near null space on to the new level; if that is null, it stands for
/// the constants. If any rank fails, all get an obstacle, and nothing has changed.
PetscErrorCode make_coarse_level(PC pc, Mat A, Descent& descent, CoarseLevel* level,
                                 std::string* obstacle);

}  // namespace sptc::plugin
