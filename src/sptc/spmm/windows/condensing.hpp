// Condenses a set of windows: first it counts their slots, and then it lists them.
#pragma once

#include <sptc/core/parallel.hpp>
#include <sptc/spmm/windows/format.hpp>

namespace sptc::detail::spmm {

/// The slots of each window, without padding.
struct SlotCounts {
  const std::int64_t* part_starts;
  const std::int64_t* slots_before;

  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t window) const {
    return slots_before[part_starts[window + 1]] - slots_before[part_starts[window]];
  }
};

template <class Exec>
class Condensing {
 public:
  Condensing(const Exec& exec, const Pattern& pattern, const Windows& windows);

  const Windows& windows() const { return merge_.windows; }
  SlotCounts counts() const { return {parts_.at.data(), slots_.at.data()}; }
  std::int64_t real_slots() const { return slots_.total; }

  /// Pads each window to one or more groups of this many slots.
  void pad(const Exec& exec, int group);
  /// Each window's first group, and an end.
  const Starts<Exec>& groups() const { return groups_; }
  std::int64_t slots() const { return groups_.total * merge_.group; }
  std::int64_t cell_count() const { return slots() * merge_.windows.height; }

  /// Gives the slots' columns, and sets the cells of the windows' entries. Masks, which may be
  /// null, start as zeros.
  Buffer<std::int32_t, Exec> list(const Exec& exec, int packed, const IndexBuffer<Exec>& cells,
                                  std::int64_t first_cell, void* masks) const;

 private:
  Merge merge_;
  Starts<Exec> parts_;
  Starts<Exec> slots_;
  Starts<Exec> groups_;
};

/// Columns for that many slots, all spare.
template <class Exec>
Buffer<std::int32_t, Exec> spare_columns(const Exec& exec, std::int64_t slots) {
  auto columns = uninitialized<std::int32_t>(exec, "sptc::spmm::columns", slots);
  Kokkos::deep_copy(exec, columns, -1);
  return columns;
}

}  // namespace sptc::detail::spmm
