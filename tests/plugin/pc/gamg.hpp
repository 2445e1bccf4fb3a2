// A solve with gamg, and the levels that it has made.
#pragma once

#include "plugin/support.hpp"

namespace test {

/// Makes the matrix in the type that it is given.
using MatrixMaker = std::function<OwnedMat(const char*)>;

MatrixMaker maker_of(const Matrix& matrix);
/// The 5-point operator with a random coefficient on each edge, and a small shift.
Matrix rough_diffusion(int width, int height);
/// Springs along the edges and diagonals of a cube of points, held at one side. Each rank has whole
/// nodes. The rigid-body modes are its near null space if `with_modes`.
MatrixMaker springs(int side, bool with_modes);
/// Of this rank's nodes in such a matrix.
std::vector<PetscReal> coordinates_of_springs(Mat A, int side);

class GamgSolve {
 public:
  /// The options come after `-pc_type gamg -sptc_solvers always -ksp_rtol 1e-9`. `configure` is
  /// called before the solve.
  GamgSolve(const char* type, const MatrixMaker& make, const std::string& text,
            const std::function<void(PC, Mat)>& configure = nullptr);

  /// Returns the iterations.
  PetscInt solve();
  PC pc() const;
  PetscInt levels() const;
  /// Level 0 is the coarsest.
  Mat matrix(PetscInt level) const;
  Mat interpolation(PetscInt level) const;
  std::string view() const;

  ScopedOptions options;
  OwnedMat A;
  Owned<KSP, KSPDestroy> ksp;
  PetscInt iterations = 0;
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
};

/// On one rank they are the same up to round-off. On several, they do as well.
void expect_levels_like(const GamgSolve& ours, const GamgSolve& stock);
/// That each coarse matrix is the Galerkin product of the one above.
void expect_galerkin_levels(const GamgSolve& solve);

}  // namespace test
