// Finds rows that are one stencil times a number for each point, as in a medium that varies.
#pragma once

#include <sptc/stencil/matrix/entries.hpp>

namespace sptc::detail::stencil {

/// For each field, makes the couplings that vary in proportion to each other products with one
/// factor. Their weights may differ near the sides of the rank's box. No entry changes by more than
/// 8 `epsilon` of its size. Other couplings, such as a diagonal with a term of its own, stay.
void share_factors(const Layout& layout, Entries& entries, double epsilon);

}  // namespace sptc::detail::stencil
