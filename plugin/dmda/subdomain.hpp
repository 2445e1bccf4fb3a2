// A rank's part of a DMDA, and the numbers that PETSc gives its points.
#pragma once

#include <petscdmda.h>

#include <array>
#include <optional>

#include "petsc/objects.hpp"

namespace sptc::plugin {

struct Subdomain {
  using Coordinates = std::array<PetscInt, 3>;

  /// One that the grid lacks has a single point.
  struct Axis {
    PetscInt points;  ///< of the whole grid
    DMBoundaryType boundary;
    PetscInt first, count;
    PetscInt ghosted_first, ghosted_count;

    PetscInt end() const { return first + count; }
    bool is_periodic() const { return boundary == DM_BOUNDARY_PERIODIC; }
  };

  int dimensions;
  PetscInt fields;
  PetscInt width;  ///< of the stencil
  bool star;
  std::array<Axis, 3> axes;
  /// The DMDA's own array, with an entry for each point of the ghosted box.
  const PetscInt* numbers;

  /// A line is the rank's points that differ only in x.
  PetscInt lines() const { return axes[1].count * axes[2].count; }
  PetscInt points() const { return axes[0].count * lines(); }
  Coordinates point(PetscInt line, PetscInt place) const {
    return {axes[0].first + place, axes[1].first + line % axes[1].count,
            axes[2].first + line / axes[1].count};
  }
  /// The global number of a point in the ghosted box.
  PetscInt number(const Coordinates& at) const {
    PetscInt local = 0;
    for (int a = 2; a >= 0; --a)
      local = local * axes[a].ghosted_count + at[a] - axes[a].ghosted_first;
    return numbers[local];
  }
  PetscInt first_number() const { return number(point(0, 0)); }
};

/// Gives nothing if the DM's matrices are to be left to PETSc, whatever their type.
PetscErrorCode read_subdomain(DM dm, std::optional<Subdomain>* subdomain);

}  // namespace sptc::plugin
