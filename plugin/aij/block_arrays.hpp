// The CSR arrays of a sequential block, where its formats are built.
#pragma once

#include <sptc/sparse/rank_rows.hpp>

#include "aij/operator.hpp"

namespace sptc::plugin {

/// They are the host's own, a guest's own on the GPU, or else the operator's copy there. That may
/// still be arriving, and must be settled before the program runs again. If it does not fit,
/// `failure` says so. The operator must have observed the block.
PetscErrorCode fetch_csr(Mat block, Operator& op, bool on_gpu, detail::ArrivingCsr* csr,
                         std::string* failure);

/// For an aijsptc matrix that has just been filled from these rows on the GPU: the copy of its
/// diagonal block is made from them.
PetscErrorCode spare_upload(Mat A, const detail::RankRows& rows);

/// Fetches them, and builds something that does not refer to them afterwards. Whatever that throws
/// becomes the `failure` too.
PetscErrorCode build_from_csr(Mat block, Operator& op, bool on_gpu, std::string* failure,
                              const std::function<void(const detail::Csr&)>& build);

}  // namespace sptc::plugin
