// The cost model that decides how tall the windows of `tiles` are.
#pragma once

#include <array>
#include <cstdint>

namespace sptc::detail::spmm {

constexpr std::array heights{8, 16, 64};

/// A window is taken whole if its parts have more than so many times its slots. Zero forces a
/// height, and 4 forbids it.
struct Thresholds {
  double medium;  ///< 16 rows, against twice 8
  double tall;    ///< 64 rows, against four times 16
};

struct HeightModel {
  /// For each height.
  using Slots = std::array<std::int64_t, heights.size()>;

  int vectors;
  int element_bytes;
  std::int64_t columns;

  /// The ratios at which two heights cost the same.
  Thresholds predict() const;
  /// The prediction, which gives `mixed` slots, or else the thresholds of a single height, if that
  /// is cheaper.
  Thresholds settle(const Slots& mixed, const Slots& single) const;
};

}  // namespace sptc::detail::spmm
