// Whether a matrix on a grid is multiplied faster by its rows and columns than by its offsets.
#pragma once

#include <sptc/stencil/matrix/groups.hpp>

namespace sptc::detail::stencil {

enum class FormatPays { never, with_dot, always };

/// On a GPU, in one of the formats of sparse matrices. `with_dot` means only in a product that is
/// to leave the parts of x . y.
FormatPays when_a_format_pays(const Layout& layout, const Entries& entries,
                              const TermGroups& groups);

/// On a CPU, as a `ListedProduct`. If it is transposed, all ranks get the same answer.
bool listing_pays(const Layout& layout, const Entries& entries, bool transposed);

}  // namespace sptc::detail::stencil
