// The product with any rows of a matrix on a grid, on a CPU.
#pragma once

#include <sptc/stencil/matrix/host_table.hpp>

namespace sptc::detail::stencil {

/// With this table in place of the sweep's own.
void run_on_host(const Executor& executor, const HostTable& table, const RowSweep& sweep);

}  // namespace sptc::detail::stencil
