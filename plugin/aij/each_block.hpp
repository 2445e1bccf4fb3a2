// A loop over the blocks of an aijsptc matrix, with their operators brought up to date.
#pragma once

#include "aij/aijsptc.hpp"
#include "aij/blocks.hpp"

namespace sptc::plugin {

/// Calls `body(block, its operator)` for each block that has columns; the diagonal one comes first.
template <class Body>
PetscErrorCode for_blocks(Mat A, const Body& body) {
  Blocks blocks;
  OperatorPtr op;

  PetscFunctionBegin;
  PetscCall(blocks_of(A, &blocks));
  for (Mat block : {blocks.diagonal, blocks.off_diagonal}) {
    if (block == nullptr || (block == blocks.off_diagonal && block->cmap->n == 0)) continue;
    PetscCall(get_operator(block, &op));
    PetscCall(op->observe_closely(block));
    PetscCall(body(block, op));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

}  // namespace sptc::plugin
