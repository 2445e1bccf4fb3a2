// GAMG's levels where ranks share a GPU. The leaders make each from the stand-in of the one above,
// and the program's gamg gets copies on all ranks.
#pragma once

#include "pc/gamg/level.hpp"

namespace sptc::plugin {

/// As `make_coarse_level`, for a descent with a team.
PetscErrorCode make_level_by_leaders(PC pc, Mat A, Descent& descent, CoarseLevel* level,
                                     std::string* obstacle);

}  // namespace sptc::plugin
