// The Kronecker product with an identity, which acts on interlaced fields as the matrix does on
// one.
#pragma once

#include <sptc/sparse/shared_csr.hpp>

namespace sptc::detail {

/// Throws std::length_error if the result has 2^31 columns.
SharedCsr for_each_field(const Space& space, const Csr& a, int fields);

}  // namespace sptc::detail
