// Cuts a schedule's groups into slices, and lays out their entries.
#pragma once

#include <sptc/sweeps/schedule.hpp>

namespace sptc::detail::sweeps {

struct Layout {
  Layout(const Space& space, const Triangle& triangle, const Schedule& schedule);

  /// Writes `of(row, the entry's place in that row)` for each entry, and zeros between them.
  template <class Of>
  void fill(const Space& space, const Of& of, double* values) const {
    const Slice* all = slices.data();
    const std::int32_t* slice_of = slices_of_rows.data();
    const std::uint32_t* order = rows.data();
    const std::int32_t* origin = origins.data();
    for_each(
        space, "sptc::sweep::values", rows.size(), KOKKOS_LAMBDA(std::int64_t place) {
          const Slice slice = all[slice_of[place]];
          for (int k = 0; k < (slice.far_steps + slice.near_steps) << slice.lane_bits; ++k) {
            const std::int64_t e = slice.entry(place, k);
            values[e] = origin[e] >= 0 ? of(order[place], origin[e]) : 0;
          }
        });
  }

  std::int64_t bytes() const {
    return rows.bytes() + first_slices.bytes() + slices.bytes() + slices_of_rows.bytes() +
           indices.bytes() + origins.bytes();
  }

  Pooled<std::uint32_t> rows;
  /// Of each tile, and then their count.
  Pooled<std::int64_t> first_slices;
  Pooled<Slice> slices;
  Pooled<std::int32_t> slices_of_rows;
  Pooled<std::int32_t> indices;
  Pooled<std::int32_t> origins;
};

}  // namespace sptc::detail::sweeps
