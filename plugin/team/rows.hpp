// Moves the rows of a matrix between a team and its leader, through shared memory.
#pragma once

#include "aij/sparse/result.hpp"
#include "team/numbering.hpp"

namespace sptc::plugin {

/// The arrays of a stand-in: the team's rows in its own columns, and in those of other teams. All
/// calls are collective.
class GatheredRows {
 public:
  /// Of an aij matrix, or only of its ranks' diagonal blocks. Says whether there was room.
  PetscErrorCode gather(const Team& team, Mat A, bool only_blocks, bool* fit);
  /// The pattern is as before.
  PetscErrorCode gather_values(const Team& team, Mat A, bool only_blocks);
  /// By the leaders. The matrix is of no use once this has gone.
  PetscErrorCode make_matrix(const Team& team, Mat A, Mat* made) const;

 private:
  struct Part {
    PetscInt* offsets;
    PetscInt* columns;
    PetscScalar* values;
    /// This rank's first entry.
    std::int64_t first;
  };

  PetscErrorCode write(const Team& team, Mat A, bool only_blocks, bool with_pattern) const;

  std::unique_ptr<SharedMemory> memory_;
  std::array<Part, 2> parts_{};
  bool needs_inodes_ = false;
};

/// The reverse, and collective too. The leader's stand-in is resident, or aij. Each rank gets its
/// own rows of a matrix with these layouts; says whether there was room.
PetscErrorCode scatter_rows(const Team& team, Mat stand_in, PetscLayout rows, PetscLayout columns,
                            HostRows* own, bool* fit);

}  // namespace sptc::plugin
