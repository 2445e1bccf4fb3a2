// The rows of a matrix on a grid, for the set-up of what is built from CSR.
#pragma once

#include <set>

#include <sptc/sparse/shared_csr.hpp>
#include <sptc/stencil/matrix/entries.hpp>

namespace sptc::detail::stencil {

/// The couplings among this rank's own points, in the space's memory and with ascending columns.
/// Those of the pattern that the entries lack are zeros; it has all the others, or none. Waits.
SharedCsr expand_diagonal_block(const Space& space, const Layout& layout, const Entries& entries,
                                const std::set<Coupling>& pattern);

}  // namespace sptc::detail::stencil
