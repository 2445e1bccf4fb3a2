// The product with any rows of a matrix on a grid, on a CPU.
#pragma once

#include <sptc/stencil/matrix/rows.hpp>
#include <sptc/stencil/passes.hpp>

namespace sptc::detail::stencil {

void run_on_host(const Executor& executor, const RowSweep& sweep);

}  // namespace sptc::detail::stencil
