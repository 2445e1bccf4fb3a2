// The library's cycle on PETSc's levels. It takes them from the finest down for as long as they can
// be fused, and leaves the rest to PETSc.
#pragma once

#include <deque>

#include <sptc/multigrid/cycle.hpp>

#include "pc/hierarchy.hpp"
#include "pc/level_product.hpp"
#include "pc/level_smoother.hpp"
#include "pc/placement.hpp"
#include "vec/arrays.hpp"

namespace sptc::plugin {

class FusedCycle final : public KokkosMemoryHolder {
 public:
  /// Collective, before each `apply`. Follows any change to the preconditioner, which is set up.
  /// Unless it is `forced`, a cycle that would be no faster is left to PETSc.
  PetscErrorCode follow(PC pc, Precision precision, bool forced);
  /// Makes the next `follow` look at the smoothers' coefficients too, and at a cycle that has been
  /// left to PETSc.
  void distrust() { distrusted_ = true; }
  /// Leaves all to PETSc until the next `follow`, and lets go of its objects.
  void decline(const char* reason);

  /// If not, all is left to PETSc.
  bool is_fused() const { return !levels_.empty(); }
  /// Whether it runs every level on its own copies, and all its smoothers' preconditioners pass.
  bool has_all_levels(bool (*passes)(PC)) const;
  PetscErrorCode apply(Vec b, Vec x);
  /// Collective. Does nothing unless it can take them together, and that pays.
  PetscErrorCode apply_to_columns(bool on_gpu, const ColumnList& b, const ColumnList& x,
                                  bool* is_done);

  struct Iteration {
    PetscReal rtol;
    PetscReal atol;
    PetscInt most;
    bool from_zero;
  };
  /// As PCApplyRichardson does for mg, which tests the residual after the first smoothing.
  PetscErrorCode iterate(Vec b, Vec x, Vec work, const Iteration& iteration, PetscInt* done,
                         PCRichardsonConvergedReason* reason);

  /// A line for each level; none before the first `follow`.
  std::vector<std::string> describe() const;
  /// In one line, how it is fused or why it is not.
  std::string outline() const;
  void release_memory() override;

 private:
  struct Level {
    bool symmetric = false;  ///< whether `down` serves both ways
    LevelSmoother down;
    LevelSmoother up;
    LevelProduct A;
    std::optional<LevelProduct> up_matrix;  ///< if it is not A
    LevelProduct restriction;
    LevelProduct interpolation;

    const LevelSmoother& upward() const { return symmetric ? down : up; }
  };

  void clear();
  PetscErrorCode fingerprint(Precision precision, Demand demand, Fingerprint* print) const;
  PetscErrorCode smoothers_changed(bool* changed);
  PetscErrorCode examine_levels(bool may_narrow);
  void list_levels();
  void reserve_vectors(std::string* failure);
  PetscErrorCode give_up_after(const std::string& failure);
  PetscErrorCode prepare_levels(std::string* failure);
  PetscErrorCode prepare_inverse(std::string* failure);
  PetscErrorCode build(Precision precision, Demand demand);

  /// These six are in block_cycle.cpp.
  std::vector<LevelProduct*> products();
  bool takes_blocks();
  void release_blocks();
  PetscErrorCode reserve_blocks(int width, bool* fit);
  void solve_block_by_petsc(Schedule part, const void* b, const multigrid::ScaledVector& guess,
                            double factor, void* x) const;
  PetscErrorCode apply_to_block(const ColumnList& b, const ColumnList& x);

  PetscErrorCode solve_by_petsc(const CycleArrays& arrays, Schedule part, const void* b,
                                const multigrid::ScaledVector& guess, double factor, void* x) const;
  const PetscLevel& source(std::size_t depth) const {
    return hierarchy_.levels[hierarchy_.levels.size() - 1 - depth];
  }
  void follow_schedule();
  /// Hands the arrays to the body, which launches kernels and may throw.
  PetscErrorCode run(
      Vec b, Vec x, bool reads_x,
      const std::function<void(const multigrid::VectorKernels&, const Arrays&)>& body);

  Hierarchy hierarchy_;
  Fingerprint fingerprint_;
  bool distrusted_ = true;
  std::int64_t cycles_by_petsc_ = 0;
  std::int64_t staged_cycles_ = 0;  ///< whose vectors were copied to the GPU and back
  SmootherProbe probe_;
  CycleArrays arrays_;
  std::deque<Level> levels_;  ///< from the finest
  std::string obstacle_;      ///< of the first level that is left to PETSc
  std::optional<LevelProduct> inverse_;
  multigrid::Cycle cycle_;  ///< refers to those levels and that inverse
  struct Blocks {
    int width = 0;
    multigrid::WorkVector b;
    multigrid::WorkVector sums;
    /// For a coarse solver of PETSc's: room for b and x, and the columns of the block in hand.
    multigrid::WorkVector coarse;
    int count = 0;
  } blocks_;
  /// Less, once memory has run out.
  int widest_block_ = detail::most_columns;
};

}  // namespace sptc::plugin
