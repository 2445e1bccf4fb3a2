// Puts a matrix's entries where the GPU's kernels can read them.
#pragma once

#include <sptc/stencil/matrix/groups.hpp>
#include <sptc/stencil/passes.hpp>

namespace sptc::detail::stencil {

RowTable upload_rows(const Executor& executor, Allocations& memory, const Layout& layout,
                     const TermGroups& groups, Storage storage);

}  // namespace sptc::detail::stencil
