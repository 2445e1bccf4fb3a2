// Whether a GPU multiplies a matrix on a grid faster in one of the formats of sparse matrices.
#pragma once

#include <sptc/stencil/matrix/groups.hpp>

namespace sptc::detail::stencil {

enum class FormatPays { never, with_dot, always };

/// `with_dot` means only in a product that is to leave the parts of x . y.
FormatPays when_a_format_pays(const Layout& layout, const Entries& entries,
                              const TermGroups& groups);

}  // namespace sptc::detail::stencil
