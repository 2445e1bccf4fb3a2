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

/// Returns the box: the caller's, or else all points but the ghosts of `degree` steps.
Box check(const Stencil& stencil, int degree, const Arguments& arguments);

}  // namespace sptc::detail::stencil
