// Cuts a window of 32 nodes into slices, by halving it for as long as that saves steps.
#pragma once

#include <sptc/spmv/sliced/format.hpp>

namespace sptc::detail::sliced {

struct Limits {
  int steps;        ///< of a slice with several nodes
  int piece_steps;  ///< of any slice
};

/// Calls `emit(first node, lane bits, blocks)` for each slice. One of a single node may have more
/// blocks than the limit, and is then to be cut into pieces. Returns their cost, in steps.
template <class Emit>
SPTC_HOST_DEVICE int cut_window(const Rows& rows, std::int64_t window, const Limits& limits,
                                const Emit& emit) {
  // What a slice costs besides its steps, in steps.
  constexpr int overhead = 4;
  constexpr int too_long = 1 << 20;
  // As a heap: part p is made of parts 2p and 2p + 1, and the last 32 are the nodes.
  Array<int, 2 * lanes> longest{};
  Array<int, 2 * lanes> cost{};
  std::uint32_t halved = 0;
  for (int bits = 5, p = 2 * lanes - 1; p > 0; --p) {
    if (p < 1 << bits) --bits;
    longest[p] = p >= lanes ? static_cast<int>(smaller<std::int64_t>(
                                  rows.length(window * lanes + p - lanes), too_long))
                            : larger(longest[2 * p], longest[2 * p + 1]);
    const int steps = divide_up(longest[p], 1 << bits);
    cost[p] = overhead + steps + bits / 2;
    if (p < lanes && (steps > limits.steps || cost[2 * p] + cost[2 * p + 1] < cost[p])) {
      cost[p] = cost[2 * p] + cost[2 * p + 1];
      halved |= 1U << p;
    }
  }
  for (int n = 0; n < lanes && window * lanes + n < rows.nodes();) {
    int bits = 0;
    while (bits < 5 && (halved >> ((lanes + n) >> (5 - bits)) & 1U) != 0) ++bits;
    const std::int64_t first = window * lanes + n;
    std::int64_t blocks = 0;
    for (int i = 0; i < lanes >> bits; ++i, ++n) blocks += rows.length(first + i);
    // Where short rows are left out, the product only adds to y.
    if (blocks > 0 || rows.shortest == 0) emit(first, bits, blocks);
  }
  return cost[1];
}

}  // namespace sptc::detail::sliced
