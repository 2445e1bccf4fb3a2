// Turns one of PETSc's smoothers into the library's.
#pragma once

#include <sptc/multigrid/smoother.hpp>

#include "pc/columns.hpp"
#include "pc/null_spaces.hpp"
#include "pc/one_pass.hpp"
#include "pc/smoother_probe.hpp"
#include "pc/vectors.hpp"

namespace sptc::plugin {

/// All its set-up is collective.
class LevelSmoother {
 public:
  /// If the library cannot do what this solver does, `obstacle` says why. The arrays must stay.
  PetscErrorCode examine(KSP solver, SmootherProbe& probe, const CycleArrays& arrays,
                         bool may_narrow, std::string* obstacle);
  /// After `examine`, and only if the vectors are to stay wide.
  PetscErrorCode try_one_pass(Mat A, bool on_gpu);
  /// Once the cycle has reserved its vectors on all ranks.
  PetscErrorCode prepare(const CycleArrays& arrays);

  /// For blocks of the arrays' width. Throws if there is no room.
  void reserve_columns(const CycleArrays& arrays);
  void release_columns() { columns_.reset(); }

  const multigrid::Smoother& smoother() const { return smoother_; }
  multigrid::Smoother& smoother() { return smoother_; }
  const std::vector<Step>& steps() const { return smoother_.steps(); }
  bool has_null_space() const { return null_spaces_.are_present(); }
  const OnePass& one_pass() const { return one_pass_; }

 private:
  PetscErrorCode find_range(const CycleArrays& arrays, multigrid::DiagonalRange* range) const;
  void precondition_block(PC pc, const CycleArrays& arrays, const void* r, Operands operands);

  multigrid::Smoother smoother_;
  HeldVec inverse_diagonal_;  ///< until it is prepared
  /// For a preconditioner that is not diagonal.
  HeldVec residual_;
  HeldVec correction_;
  struct Columns {
    ColumnPreconditioner preconditioner;
    detail::Pooled<double> memory;
  };
  std::optional<Columns> columns_;
  OnePass one_pass_;
  NullSpaces null_spaces_;
};

}  // namespace sptc::plugin
