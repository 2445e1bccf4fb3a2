// The stars and boxes for which `direct` has an unrolled kernel.
#pragma once

#include <algorithm>

#include <sptc/stencil/terms.hpp>

namespace sptc::detail::stencil {

struct Pattern {
  int dimensions;
  int radius;
  bool star;

  SPTC_HOST_DEVICE constexpr int size() const {
    const int side = 2 * radius + 1;
    if (star) return dimensions * (side - 1) + 1;
    return side * (dimensions > 1 ? side : 1) * (dimensions > 2 ? side : 1);
  }

  /// A kernel's parameters are limited to 4 KB.
  constexpr bool fits(Storage storage) const {
    return size() * larger(bytes_of(storage), 4) <= 3000;
  }

  /// Where the weight for an offset is kept, from 0 to size() - 1.
  SPTC_HOST_DEVICE constexpr int place(int x, int y, int z) const {
    const int side = 2 * radius + 1;
    if (!star) {
      const int plane = dimensions > 1 ? z + radius : 0;
      return x + radius + side * (dimensions > 2 ? y + radius + side * plane : plane);
    }
    if (y == 0 && z == 0) return x + radius;
    return side + (z != 0 ? 0 : side - 1) + radius + y + z - (y + z > 0 ? 1 : 0);
  }
};

/// For each number of dimensions, by rising size. A stencil is padded with zeros to the first that
/// holds it.
inline constexpr Pattern patterns[] = {{1, 2, false}, {1, 8, false},

                                       {2, 1, true},  {2, 2, true},  {2, 1, false}, {2, 4, true},
                                       {2, 2, false}, {2, 8, true},  {2, 3, false}, {2, 4, false},
                                       {2, 5, false}, {2, 6, false}, {2, 7, false}, {2, 8, false},

                                       {3, 1, true},  {3, 2, true},  {3, 4, true},  {3, 1, false},
                                       {3, 8, true},  {3, 2, false}, {3, 3, false}, {3, 4, false}};

/// The number of the first pattern that holds the terms, or -1.
inline int find_pattern(int dimensions, Storage storage, const std::vector<Term>& terms) {
  const int radius = largest_of(radii_of(terms));
  const bool star = std::all_of(terms.begin(), terms.end(), [](const Term& term) {
    return std::count(term.offset.items, term.offset.items + 3, 0) >= 2;
  });
  for (int p = 0; p < static_cast<int>(std::size(patterns)); ++p) {
    const Pattern& pattern = patterns[p];
    if (pattern.dimensions == dimensions && pattern.radius >= radius && (star || !pattern.star) &&
        pattern.fits(storage))
      return p;
  }
  return -1;
}

}  // namespace sptc::detail::stencil
