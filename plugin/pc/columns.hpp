// Applies a preconditioner to several vectors: together, where sptc runs it.
#pragma once

#include <sptc/sparse/columns.hpp>

#include "pc/vectors.hpp"

namespace sptc::plugin {

using detail::ColumnList;

/// Keeps work space from one call to the next, which must be with the same preconditioner.
class ColumnPreconditioner {
 public:
  /// Collective.
  PetscErrorCode apply(PC pc, bool on_gpu, const ColumnList& b, const ColumnList& x);

 private:
  PetscErrorCode apply_to_one(PC pc, const double* b, double* x) const;
  PetscErrorCode scale(PC pc, const ColumnList& b, const ColumnList& x) const;
  /// Says how many it has done: all, or only the first.
  PetscErrorCode sweep(PC pc, const ColumnList& b, const ColumnList& x, int* done);

  CycleArrays arrays_;
  HeldVec b_;
  HeldVec x_;
  detail::Pooled<double> in_a_row_;
};

}  // namespace sptc::plugin
