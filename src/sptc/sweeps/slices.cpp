#include <sptc/sweeps/slices.hpp>

namespace sptc::detail::sweeps {
namespace {

/// A schedule, for kernels.
struct Places {
  Triangle triangle;
  const std::uint32_t* rows;
  const std::int64_t* groups_before;
  const std::int32_t* group_starts;
  std::int64_t rows_of_tile;
  int rows_of_slice;
  /// The inverse of `rows`; only where there are rings.
  const std::int32_t* of_rows;

  KOKKOS_FUNCTION std::int32_t group_start(std::int64_t place) const {
    return group_starts[groups_before[place + 1] - 1];
  }
  KOKKOS_FUNCTION std::int64_t tile_start(std::int64_t place) const {
    return place - static_cast<std::uint32_t>(place) % static_cast<std::uint32_t>(rows_of_tile);
  }
  /// Such a row has a slice to itself, or all the others would be padded to its length.
  KOKKOS_FUNCTION bool is_long(std::int64_t place) const {
    return std::int64_t{triangle.counts[rows[place]]} * rows_of_slice > 32 * 32;
  }
  KOKKOS_FUNCTION bool begins_slice(std::int64_t place) const {
    return ((place - group_start(place)) & (rows_of_slice - 1)) == 0 || is_long(place) ||
           is_long(place - 1);
  }

  /// Calls `body(the entry's place in its row, its index, whether that is one in the ring)`. An
  /// unknown stays in the ring until the group that could overwrite it.
  template <class Body>
  KOKKOS_FUNCTION void for_entries(std::int64_t place, const Body& body) const {
    const std::int64_t row = rows[place];
    const std::int64_t begin = triangle.begin(row);
    const std::int64_t first_near =
        of_rows != nullptr
            ? larger<std::int64_t>(tile_start(place),
                                   group_starts[groups_before[place + 1]] - ring_size)
            : 0;
    for (std::int64_t e = begin; e < begin + triangle.counts[row]; ++e) {
      const auto column = static_cast<std::int32_t>(triangle.pattern.indices[e]);
      const bool is_near = of_rows != nullptr && of_rows[column] >= first_near &&
                           group_start(of_rows[column]) >= first_near;
      body(static_cast<std::int32_t>(e - triangle.pattern.offsets[row]),
           is_near ? of_rows[column] % ring_size : column, is_near);
    }
  }
};

Pooled<std::int32_t> inverse_of(const Space& space, const Pooled<std::uint32_t>& order) {
  Pooled<std::int32_t> places(space, order.size());
  const std::uint32_t* rows = order.data();
  std::int32_t* place_of = places.data();
  for_each(
      space, "sptc::sweep::places", order.size(), KOKKOS_LAMBDA(std::int64_t place) {
        place_of[rows[place]] = static_cast<std::int32_t>(place);
      });
  return places;
}

/// The slices are left with the longest counts of their rows in place of their steps.
void cut_slices(const Space& space, const Places& places, Layout& layout) {
  const std::int64_t count = layout.rows.size();
  const Offsets before = offsets_of(
      space, "sptc::sweep::cut", count,
      KOKKOS_LAMBDA(std::int64_t place) { return places.begins_slice(place) ? 1 : 0; });
  const std::int64_t total = before.total;
  const bool has_rings = places.of_rows != nullptr;
  const std::int64_t tiles = has_rings ? divide_up(count, places.rows_of_tile)
                                       : divide_up<std::int64_t>(total, warps_of_tile);
  layout.slices = {space, total};
  layout.slices_of_rows = {space, count};
  layout.first_slices = {space, tiles + 1};
  const std::int64_t* slices_before = before.at.data();
  Slice* slices = layout.slices.data();
  std::int32_t* slice_of = layout.slices_of_rows.data();
  std::int64_t* first_slices = layout.first_slices.data();
  for_each(
      space, "sptc::sweep::cut", count + 1, KOKKOS_LAMBDA(std::int64_t place) {
        if (place <= tiles) {
          first_slices[place] = has_rings
                                    ? slices_before[smaller(place * places.rows_of_tile, count)]
                                    : smaller(place * warps_of_tile, total);
        }
        if (place == count) return;
        slice_of[place] = static_cast<std::int32_t>(slices_before[place + 1] - 1);
        if (slices_before[place + 1] == slices_before[place]) return;
        Slice slice{};
        slice.first_row = static_cast<std::int32_t>(place);
        if (has_rings) {
          const std::int64_t groups = places.groups_before[place + 1];
          const std::int64_t end = slices_before[places.group_starts[groups]];
          const std::int64_t idle =
              warps_of_tile - (end - slices_before[places.group_start(place)]);
          const std::int64_t later = end - slices_before[place + 1];
          slice.group = static_cast<std::int32_t>(groups - 1 -
                                                  places.groups_before[places.tile_start(place)]);
          slice.arrivals =
              static_cast<std::int16_t>(later == 0 && idle > 0 ? 1 + idle : later < warps_of_tile);
        }
        slices[slices_before[place]] = slice;
      });
  for_each(
      space, "sptc::sweep::measure", count, KOKKOS_LAMBDA(std::int64_t place) {
        Array<std::int32_t, 2> counts{};
        places.for_entries(
            place, [&](std::int32_t, std::int32_t, bool is_near) { ++counts[is_near ? 1 : 0]; });
        Slice& slice = slices[slice_of[place]];
        Kokkos::atomic_fetch_max(&slice.far_steps, counts[0]);
        Kokkos::atomic_fetch_max(&slice.near_steps, counts[1]);
        if (place + 1 == count || slice_of[place + 1] != slice_of[place])
          slice.rows = static_cast<std::int16_t>(place + 1 - slice.first_row);
      });
}

/// Returns the count of entries, padding included.
std::int64_t shape_slices(const Space& space, const Pooled<Slice>& all) {
  Slice* slices = all.data();
  for_each(
      space, "sptc::sweep::shape", all.size(), KOKKOS_LAMBDA(std::int64_t s) {
        Slice& slice = slices[s];
        while (larger(slice.far_steps, slice.near_steps) > 4 << slice.lane_bits &&
               slice.lanes() <= 16)
          ++slice.lane_bits;
        slice.far_steps = divide_up(slice.far_steps, 1 << slice.lane_bits);
        slice.near_steps = divide_up(slice.near_steps, 1 << slice.lane_bits);
      });
  const Offsets entries = offsets_of(
      space, "sptc::sweep::shape", all.size(), KOKKOS_LAMBDA(std::int64_t s) {
        return std::int64_t{slices[s].far_steps + slices[s].near_steps} * slices[s].lanes();
      });
  const std::int64_t* first = entries.at.data();
  for_each(
      space, "sptc::sweep::shape", all.size(),
      KOKKOS_LAMBDA(std::int64_t s) { slices[s].first_entry = first[s]; });
  return entries.total;
}

void list_entries(const Space& space, const Places& places, const Layout& layout) {
  const Slice* slices = layout.slices.data();
  const std::int32_t* slice_of = layout.slices_of_rows.data();
  std::int32_t* indices = layout.indices.data();
  std::int32_t* origins = layout.origins.data();
  for_each(
      space, "sptc::sweep::entries", layout.rows.size(), KOKKOS_LAMBDA(std::int64_t place) {
        const Slice slice = slices[slice_of[place]];
        const Array<int, 2> ends{{slice.far_steps << slice.lane_bits,
                                  (slice.far_steps + slice.near_steps) << slice.lane_bits}};
        Array<int, 2> next{{0, ends[0]}};
        const auto append = [&](std::int32_t origin, std::int32_t index, bool is_near) {
          const std::int64_t e = slice.entry(place, is_near ? next[1]++ : next[0]++);
          indices[e] = index;
          origins[e] = origin;
        };
        places.for_entries(place, append);
        while (next[0] < ends[0]) append(-1, -1, false);
        while (next[1] < ends[1]) append(-1, -1, true);
      });
}

}  // namespace

Layout::Layout(const Space& space, const Triangle& triangle, const Schedule& schedule)
    : rows(schedule.rows) {
  const Pooled<std::int32_t> of_rows =
      schedule.has_rings() ? inverse_of(space, rows) : Pooled<std::int32_t>();
  const Places places{triangle,
                      rows.data(),
                      schedule.groups_before.at.data(),
                      schedule.group_starts.data(),
                      schedule.rows_of_tile,
                      schedule.rows_of_slice,
                      of_rows.data()};
  cut_slices(space, places, *this);
  indices = {space, shape_slices(space, slices)};
  origins = {space, indices.size()};
  list_entries(space, places, *this);
}

}  // namespace sptc::detail::sweeps
