// How windows are shared out among warps: pure functions of their lengths.
#pragma once

#include <cstdint>
#include <vector>

namespace sptc::detail::spmm {

struct Cuts {
  /// No segment has more tiles.
  int cap = 1 << 20;
  /// If so, a task has the segments that begin within `cap` tiles, whatever windows they belong to.
  /// Otherwise it is one segment, and those of a window are of equal length.
  bool even = false;
  /// Windows with fewer tiles get no segment.
  int shortest = 0;
};

struct Load {
  /// Each window's first tile, and an end.
  std::vector<std::int64_t> starts;
  /// How many tasks the GPU runs at once, each over all slabs of columns.
  int places = 1;
  /// Writing and reading a piece's sums, in tiles.
  double piece_cost = 1;
};

/// The cap of the least estimated time.
Cuts tune_cap(const Load& load);

/// When the last window ends, in tiles, if each goes in turn to the first free place.
std::int64_t simulate(const Load& load);

/// Even tasks if whole windows would take 1.2 times as long as those, with their pieces, or more.
Cuts choose_balance(const Load& load);

}  // namespace sptc::detail::spmm
