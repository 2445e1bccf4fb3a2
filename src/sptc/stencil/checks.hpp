// Refuses stencils and calls that cannot be served, with std::invalid_argument.
#pragma once

#include <sstream>
#include <stdexcept>

#include <sptc/stencil/arguments.hpp>

namespace sptc::detail::stencil {

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  std::ostringstream message;
  ((message << "sptc stencil: ") << ... << parts);
  throw std::invalid_argument(message.str());
}

void check(const Stencil& stencil);
void check(const Polynomial& polynomial);

/// Returns the box: the caller's, or else all points but the ghosts of the polynomial's steps.
Box check(const Stencil& stencil, const Polynomial& polynomial, const Arguments& arguments);

/// With the caller's box, points may be anywhere in the Views, which several calls may share out.
/// Otherwise they must be where some step writes: sources in any, and receivers in the last.
void check_points(const Stencil& stencil, const Arguments& arguments, const Box& box);

}  // namespace sptc::detail::stencil
