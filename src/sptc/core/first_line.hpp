// Kokkos' errors go on for several lines, of which a report needs only the first.
#pragma once

#include <string>
#include <string_view>

namespace sptc::detail {

inline std::string first_line(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

}  // namespace sptc::detail
