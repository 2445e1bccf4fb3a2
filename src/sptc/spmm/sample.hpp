// Estimates, from a few thousand entries, how far neighbouring rows share columns.
#pragma once

#include <sptc/sparse/format.hpp>
#include <sptc/spmm/sharing.hpp>

namespace sptc::detail::spmm {

/// The clusters take several times as long as the rest, and only the choice of a method needs them.
Sharing sample_sharing(Request& request, bool with_clusters = false);

}  // namespace sptc::detail::spmm
