// What Hopper's two kernels of `swapped` have in common.
//
// One instruction multiplies a row of x with four successive slices, for four successive results on
// axis 2: one for each warp of a warpgroup.
#pragma once

#include <sptc/core/scaling.hpp>
#include <sptc/mma/warpgroup_shapes.hpp>
#include <sptc/stencil/band/format.hpp>

namespace sptc::detail::stencil::warpgroup {

/// Of a slice's kept weights, and also of eight windows of a row.
constexpr int unit_bytes = 4 * mma::core_bytes;
/// The slices of zeros that instructions meet on each side of a pass.
constexpr int padding = mma::warpgroup_warps - 1;

bool is_served(band::MmaKind mma_kind, Storage storage);

/// The slices of a pass from the first to the last that is not empty.
struct Span {
  band::Pass pass;
  int first;
  int length;
  int place;  ///< of the first, in a table of all spans with padding between
};

std::vector<Span> find_spans(const std::vector<Term>& terms);

/// The bytes by which all rows of x start after a multiple of 16, or -1 if they differ.
int common_skew(const Sweep& sweep);

/// Two factors, since their product may be out of range, that undo the scaling and apply alpha.
SPTC_HOST_DEVICE Array<float, 2> outward_factors(int excess, double alpha) {
  using Power = Exponents<float>;
  return {Power::power(excess >> 1),
          Power::power(excess - (excess >> 1)) * static_cast<float>(alpha)};
}

}  // namespace sptc::detail::stencil::warpgroup
