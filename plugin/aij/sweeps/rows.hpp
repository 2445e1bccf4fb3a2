// The rows from which sweeps are built: those of a sequential aijsptc matrix, or those that another
// type makes of its diagonal block for as long as the set-up lasts.
#pragma once

#include <sptc/sweeps/nodes.hpp>

#include "aij/operator.hpp"

namespace sptc::plugin {

/// What such a type offers.
struct RowSource {
  /// It grows with every change.
  std::int64_t (*version)(Mat);
  /// It may throw.
  detail::SharedCsr (*expand)(Mat, const detail::Space&);
  /// Lends an aij copy, for PETSc's own factorisations.
  PetscErrorCode (*lend_copy)(Mat, Mat*);
  /// Makes the functions that PETSc has given to these factors take the type.
  PetscErrorCode (*adapt_factors)(Mat);
};
/// Null removes it.
PetscErrorCode set_row_source(Mat A, const RowSource* source);
/// Null if it has none.
const RowSource* row_source_of(Mat A);

bool has_rows_for_sweeps(Mat A);

struct RowsVersion {
  const void* owner = nullptr;
  std::int64_t pattern = 0;
  std::int64_t values = 0;
};
/// If `closely`, it also looks for writes that PETSc does not show.
PetscErrorCode observe_rows(Mat A, bool closely, RowsVersion* version);

/// As `build_from_csr`, after `observe_rows`. If nodes are wanted, the body can ask for aij's
/// inodes. That call checks the pattern too, and throws if it has no sweeps.
using NodeFinder = std::function<detail::sweeps::Nodes(const detail::Pattern&)>;
PetscErrorCode build_from_rows(
    Mat A, bool on_gpu, bool wants_nodes, std::string* failure,
    const std::function<void(const detail::Csr&, const NodeFinder&)>& build);

/// The matrix itself, or its aij copy.
PetscErrorCode lend_as_aij(Mat A, Mat* aij);

}  // namespace sptc::plugin
