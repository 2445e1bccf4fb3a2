#include <sptc/sweeps/schedule.hpp>

#include <sptc/sweeps/run.hpp>

namespace sptc::detail::sweeps {
namespace {

// Times on an H100: of a hand-off between thread blocks, of one within a block, and for which a
// slice takes up its multiprocessor.
constexpr double far_handoff = 1.3e-6;
constexpr double near_handoff = 0.25e-6;
constexpr double slice_seconds = 0.14e-6;

std::int64_t count_waits(const Space& space, const Pattern& a, bool upper, const NodeRanges& nodes,
                         std::int32_t* counts, std::int32_t* levels) {
  return sum_over(
      space, "sptc::sweep::count_waits", a.rows,
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t & sum) {
        const std::int64_t place =
            place_in_row(a, row, nodes.first(row) + (upper ? nodes.size(row) : 0));
        counts[row] =
            static_cast<std::int32_t>(upper ? a.offsets[row + 1] - place : place - a.offsets[row]);
        levels[row] = -1;
        sum += counts[row];
      });
}

void level_grid(const Space& space, const Pencils& grid, std::int32_t* levels) {
  for_each(
      space, "sptc::sweep::levels", grid.rows(), KOKKOS_LAMBDA(std::int64_t turn) {
        levels[grid.row_of(static_cast<int>(turn))] =
            grid.level(grid.point_of(static_cast<int>(turn)));
      });
}

/// Returns the highest level.
std::int32_t list_in_turn(const Space& space, const Triangle& triangle, const std::int32_t* levels,
                          std::uint32_t* keys, std::uint32_t* rows) {
  return reduce_over<Kokkos::Max, std::int32_t>(
      space, "sptc::sweep::list", triangle.pattern.rows,
      KOKKOS_LAMBDA(std::int64_t turn, std::int32_t & most) {
        const std::int64_t row = triangle.turn(turn);
        rows[turn] = static_cast<std::uint32_t>(row);
        keys[turn] = levels[row];
        most = larger(most, levels[row]);
      });
}

Pooled<std::uint32_t> sorted_by_tile(const Space& space, const Triangle& triangle,
                                     const Pooled<std::uint32_t>& by_level,
                                     std::int64_t rows_of_tile) {
  Pooled<std::uint32_t> keys(space, by_level.size());
  Pooled<std::uint32_t> rows(space, by_level.size());
  const std::uint32_t* from = by_level.data();
  std::uint32_t* key = keys.data();
  std::uint32_t* row = rows.data();
  const auto size = static_cast<std::uint32_t>(rows_of_tile);
  for_each(
      space, "sptc::sweep::tiles", rows.size(), KOKKOS_LAMBDA(std::int64_t place) {
        row[place] = from[place];
        key[place] = static_cast<std::uint32_t>(triangle.turn(from[place])) / size;
      });
  sort_by_key(space, keys, rows, static_cast<std::uint32_t>(rows.size() / rows_of_tile));
  return rows;
}

void find_groups(const Space& space, const std::int32_t* levels, Schedule& schedule) {
  const std::uint32_t* rows = schedule.rows.data();
  const std::int64_t count = schedule.rows.size();
  const auto tile =
      static_cast<std::uint32_t>(schedule.has_rings() ? schedule.rows_of_tile : count);
  schedule.groups_before = offsets_of(
      space, "sptc::sweep::groups", count, KOKKOS_LAMBDA(std::int64_t place) {
        return static_cast<std::uint32_t>(place) % tile == 0 ||
                       levels[rows[place]] != levels[rows[place - 1]]
                   ? 1
                   : 0;
      });
  schedule.group_starts = {space, schedule.groups_before.total + 1};
  const std::int64_t* before = schedule.groups_before.at.data();
  std::int32_t* starts = schedule.group_starts.data();
  for_each(
      space, "sptc::sweep::groups", count + 1, KOKKOS_LAMBDA(std::int64_t place) {
        if (place == count || before[place + 1] > before[place])
          starts[before[place]] = static_cast<std::int32_t>(place);
      });
}

}  // namespace

const char* name(Order order) {
  return order == Order::by_pencils ? "by pencils"
         : order == Order::by_tiles ? "by tiles"
                                    : "by levels";
}

int multiprocessors_of([[maybe_unused]] const Space& space) {
#ifdef KOKKOS_ENABLE_CUDA
  if (const auto* gpu = std::get_if<Kokkos::Cuda>(&space))
    return gpu->cuda_device_prop().multiProcessorCount;
#endif
  return 128;
}

Levels::Levels(const Place& place, const Pattern& a, bool is_upper, const NodeRanges& nodes,
               const Limits& limits, bool is_needed)
    : upper(is_upper), counts(place.space, a.rows), of_rows(place.space, a.rows) {
  const std::int32_t limit = limits.levels;
  entries = count_waits(place.space, a, upper, nodes, counts.data(), of_rows.data());
  if (nodes.widest == 1 && (limits.order == Order::automatic || limits.order == Order::by_pencils))
    pencils = find_pencils(place.space, triangle(a), multiprocessors_of(place.space));
  if (pencils && limits.order == Order::automatic &&
      !pencils_beat_tiles(*pencils, multiprocessors_of(place.space)))
    pencils.reset();
  if (pencils) {
    count = pencils->level(pencils->point_of(pencils->rows() - 1)) + 1;
    if (count > limit) throw TooManyLevels();
    if (!is_needed) return;
    level_grid(place.space, *pencils, of_rows.data());
  } else {
    const Pooled<std::int32_t> state(place.space, std::vector<std::int32_t>(2));
    run(place, "sptc::sweep::levels", Levelling{triangle(a), of_rows.data(), limit, state.data()});
  }
  order = {place.space, a.rows};
  Pooled<std::uint32_t> keys(place.space, a.rows);
  count =
      std::max(list_in_turn(place.space, triangle(a), of_rows.data(), keys.data(), order.data()),
               0) +
      1;
  if (count > limit) throw TooManyLevels();
  sort_by_key(place.space, keys, order, count);
}

Schedule::Schedule(const Space& space, const Pattern& a, const Levels& levels, Order asked) {
  const int multiprocessors = multiprocessors_of(space);
  // A lane has up to about four entries, which it loads at once.
  while (rows_of_slice > 1 && levels.entries * rows_of_slice > 5 * 32 * a.rows) rows_of_slice /= 2;
  const double slices = static_cast<double>(a.rows) / rows_of_slice;
  const double by_levels = levels.count * far_handoff + slices * slice_seconds / multiprocessors;
  if (asked != Order::by_levels && a.rows > 0) {
    // Enough tiles that each has about a slice in a level.
    const auto tiles =
        static_cast<std::int64_t>(std::clamp<double>(slices / levels.count, 1, multiprocessors));
    rows_of_tile = divide_up(a.rows, tiles);
    rows = sorted_by_tile(space, levels.triangle(a), levels.order, rows_of_tile);
    find_groups(space, levels.of_rows.data(), *this);
    const double slices_of_group = slices / static_cast<double>(groups_before.total) + 0.5;
    seconds = levels.count * std::max(near_handoff, slices_of_group * slice_seconds) +
              static_cast<double>(std::min<std::int64_t>(tiles, levels.count)) * far_handoff;
    if (asked == Order::by_tiles || seconds < by_levels) return;
  }
  rows_of_tile = 0;
  rows = levels.order;
  seconds = by_levels;
  find_groups(space, levels.of_rows.data(), *this);
}

}  // namespace sptc::detail::sweeps
