// Orders rows so that those which share columns come together.
#pragma once

#include <sptc/core/parallel.hpp>
#include <sptc/sparse/csr.hpp>

namespace sptc::detail::spmm {

/// The row at each place. A window's worth of places share columns, so as to fill tiles; and so do
/// the thousands that a GPU takes at one time, so that x stays in L2. The same pattern gives the
/// same order. Waits.
template <class Exec>
Buffer<std::int32_t, Exec> similar_rows_together(const Exec& exec, const Pattern& pattern);

}  // namespace sptc::detail::spmm
