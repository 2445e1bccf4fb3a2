// The order in which a GPU goes through the rows of a triangle.
#pragma once

#include <sptc/core/place.hpp>
#include <sptc/sweeps/grid.hpp>
#include <sptc/sweeps/nodes.hpp>

namespace sptc::detail::sweeps {

enum class Order {
  automatic,
  /// The whole GPU takes one level after another, and every hand-off goes through its memory.
  by_levels,
  /// A thread block takes a range of rows, level by level, and hands most results on in shared
  /// memory.
  by_tiles,
  /// On a grid: a thread takes a line, and a thread block a bundle of them.
  by_pencils,
};

/// For reports, such as "by tiles".
const char* name(Order order);

/// The emulator has as many as a large GPU, so that its schedules are alike.
int multiprocessors_of(const Space& space);

struct Limits {
  Order order = Order::automatic;
  /// With so many levels or more, the triangle is not worth a schedule.
  std::int32_t levels = INT32_MAX - 1;
};

/// What is thrown then.
struct TooManyLevels : std::runtime_error {
  TooManyLevels() : std::runtime_error("its rows form too long a chain for a GPU") {}
};

/// The entries beside the nodes' diagonal blocks on one side, and the level of each row.
struct Levels {
  /// Where it finds pencils, it lists the rows only if that `is_needed`.
  Levels(const Place& place, const Pattern& a, bool is_upper, const NodeRanges& nodes,
         const Limits& limits, bool is_needed = false);

  Triangle triangle(const Pattern& a) const { return {a, upper, counts.data()}; }

  bool upper;
  Pooled<std::int32_t> counts;
  std::optional<Pencils> pencils;
  Pooled<std::int32_t> of_rows;
  /// The rows by level, and within one in the order of their turns.
  Pooled<std::uint32_t> order;
  std::int32_t count = 0;
  std::int64_t entries = 0;
};

/// The rows in tiles, and in each tile in *groups* of one level.
struct Schedule {
  Schedule(const Space& space, const Pattern& a, const Levels& levels, Order asked);

  bool has_rings() const { return rows_of_tile > 0; }

  /// Zero in the order by levels, whose tiles are only what a thread block takes at once.
  std::int64_t rows_of_tile = 0;
  Pooled<std::uint32_t> rows;
  /// For each place in that order, and one more, the groups that begin before it.
  Offsets groups_before;
  /// Where each begins, and then the count of rows.
  Pooled<std::int32_t> group_starts;
  int rows_of_slice = 32;
  /// An estimate of a sweep's time on a recent GPU.
  double seconds = 0;
};

}  // namespace sptc::detail::sweeps
