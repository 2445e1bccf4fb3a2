// A rank's rows of a matrix on a grid, told by a rule.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "petsc/objects.hpp"

namespace sptc::plugin {

/// The rows come in lines of equal length, as the points do. Most of a line repeats its own start,
/// so the rule is asked only for a few rows at each end.
struct GridRows {
  struct Entry {
    PetscInt column;  ///< global
    PetscReal value;
  };

  /// In each line, a row from `first` up to `end` is the one `period` before it, with its columns
  /// `shift` further on.
  struct Repeats {
    PetscInt first, end;
    PetscInt period, shift;
  };

  PetscInt lines;
  PetscInt line_length;
  Repeats repeats;
  /// Those of the diagonal block.
  PetscInt first_column, columns;
  /// Appends the entries of a row, in any order. Several threads may call it at once.
  std::function<void(PetscInt line, PetscInt place, std::vector<Entry>& entries)> rule;
  /// Where PETSc preallocates the same for every row: how much, in the diagonal block and off it.
  std::optional<std::array<PetscInt, 2>> room;
};

}  // namespace sptc::plugin
