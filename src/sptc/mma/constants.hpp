// Turns small run-time counts into compile-time ones, so that kernels index registers by constants.
#pragma once

#include <type_traits>

#include <sptc/mma/warp.hpp>

namespace sptc::detail::SPTC_BACKEND {

template <int Least, int Most, class Body>
SPTC_WARP void with_count_between(int count, const Body& body) {
  if constexpr (Least == Most) {
    body(std::integral_constant<int, Most>{});
  } else if (count > (Least + Most) / 2) {
    with_count_between<(Least + Most) / 2 + 1, Most>(count, body);
  } else {
    with_count_between<Least, (Least + Most) / 2>(count, body);
  }
}

/// Calls `body` with a count from 0 to `Most` as a constant. `Most` is expected most often.
template <int Most, class Body>
SPTC_WARP void with_count(int count, const Body& body) {
  if (count == Most) {
    body(std::integral_constant<int, Most>{});
  } else {
    with_count_between<0, Most - 1>(count, body);
  }
}

/// Calls `body(i)` for i = 0, Stride, 2 Stride and so on below `Count`, unrolled.
template <int Count, int Stride = 1, class Body>
SPTC_WARP void for_first(const Body& body) {
  if constexpr (Count > 0) {
    SPTC_UNROLL
    for (int i = 0; i < Count; i += Stride) body(i);
  }
}

}  // namespace sptc::detail::SPTC_BACKEND
