#include <sptc/spmm/windows/condensing.hpp>

#include <sptc/spmm/panel_format.hpp>

namespace sptc::detail::spmm {

struct CountParts {
  Pattern a;
  Windows windows;

  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t window) const {
    const std::int64_t first = windows.first_row(window);
    const std::int64_t end = smaller(first + windows.height, a.rows);
    std::int64_t entries = windows.order != nullptr ? 0 : a.offsets[end] - a.offsets[first];
    for (std::int64_t place = first; windows.order != nullptr && place < end; ++place)
      entries += a.length(windows.order[place]);
    return larger<std::int64_t>(divide_up<std::int64_t>(entries, Merge::part_entries), 1);
  }
};

struct CountGroups {
  SlotCounts slots;
  int group;

  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t window) const {
    return larger<std::int64_t>(divide_up<std::int64_t>(slots(window), group), 1);
  }
};

template <class Exec>
Condensing<Exec>::Condensing(const Exec& exec, const Pattern& pattern, const Windows& windows)
    : merge_{pattern, windows},
      parts_(exec, "sptc::spmm::parts", windows.count, CountParts{pattern, windows}) {
  const auto counts = uninitialized<std::int32_t>(exec, "sptc::spmm::counts", parts_.total);
  merge_.parts = parts_.total;
  merge_.part_starts = parts_.at.data();
  merge_.counts = counts.data();
  SPTC_KERNEL_FOR(Exec, merge_rows)(stream_of(exec), merge_);
  slots_ = Starts<Exec>(exec, "sptc::spmm::slots", parts_.total, counts);
  merge_.counts = nullptr;
  merge_.slots_before = slots_.at.data();
}

template <class Exec>
void Condensing<Exec>::pad(const Exec& exec, int group) {
  groups_ = Starts<Exec>(exec, "sptc::spmm::groups", windows().count, CountGroups{counts(), group});
  merge_.group = group;
  merge_.first_groups = groups_.at.data();
}

template <class Exec>
Buffer<std::int32_t, Exec> Condensing<Exec>::list(const Exec& exec, int packed,
                                                  const IndexBuffer<Exec>& cells,
                                                  std::int64_t first_cell, void* masks) const {
  auto columns = spare_columns(exec, slots());
  Merge merge = merge_;
  merge.packed = packed;
  merge.columns = columns.data();
  merge.masks = masks;
  merge.cells = const_cast<void*>(cells.array().data());
  merge.wide_cells = cells.array().wide();
  merge.first_cell = first_cell;
  SPTC_KERNEL_FOR(Exec, merge_rows)(stream_of(exec), merge);
  return columns;
}

#define SPTC_INSTANTIATE_CONDENSING(Exec) template class Condensing<Exec>;
SPTC_FOR_EACH_SPACE(SPTC_INSTANTIATE_CONDENSING)

}  // namespace sptc::detail::spmm
