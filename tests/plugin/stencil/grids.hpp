// DMDAs, stencils and assembled matrices for the tests of stencilsptc.
#pragma once

#include <array>

#include "plugin/support.hpp"

namespace test {

using OwnedDM = Owned<DM, DMDestroy>;
using Index = std::array<PetscInt, 3>;

struct Shape {
  std::vector<PetscInt> points;
  std::vector<DMBoundaryType> sides;
  PetscInt fields = 1;
  PetscInt width = 1;
  DMDAStencilType type = DMDA_STENCIL_STAR;
  /// Whether the first part of each axis is as thin as the DMDA allows.
  bool uneven = true;
};

constexpr DMBoundaryType none = DM_BOUNDARY_NONE;
constexpr DMBoundaryType ghosted = DM_BOUNDARY_GHOSTED;
constexpr DMBoundaryType periodic = DM_BOUNDARY_PERIODIC;
constexpr DMBoundaryType mirror = DM_BOUNDARY_MIRROR;

/// Its vectors are on the GPU if there is one.
OwnedDM make_da(const Shape& shape);
/// In one to three dimensions, with every kind of side, and with several fields.
std::vector<Shape> usual_shapes();
std::string describe(const Shape& shape);

struct Terms {
  std::vector<MatStencil> offsets;
  Vector weights;
};

Terms random_terms(const Shape& shape, int radius, bool star);
OwnedMat from_terms(DM da, const Terms& terms);
/// The same as aij, with no use of the DMDA's ghosts.
OwnedMat reference_of(DM da, const Shape& shape, const Terms& terms);

enum class Medium { constant, walls, inclusion, reaction, scaled, rough };
inline constexpr std::array all_media{Medium::constant, Medium::walls,  Medium::inclusion,
                                      Medium::reaction, Medium::scaled, Medium::rough};

/// A diagonally dominant matrix, by MatSetValuesStencil.
void fill(DM da, Medium medium, Mat A);
OwnedMat assembled_on(DM da, const char* type, Medium medium);

/// Compares the entries, and then the products.
void expect_same_matrix(Mat ours, Mat plain);

}  // namespace test
