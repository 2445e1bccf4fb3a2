#include <sptc/spmm/schedule.hpp>

namespace sptc::detail::spmm {

struct Cutter {
  IndexArray starts;
  Cuts cuts;

  /// The number of a window's segments.
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t window) const {
    const std::int64_t first = starts[window];
    const std::int64_t length = starts[window + 1] - first;
    if (length < cuts.shortest) return 0;
    if (cuts.even && length > cuts.cap)
      return (first + length - 1) / cuts.cap - first / cuts.cap + 1;
    return divide_up<std::int64_t>(length, cuts.cap);
  }

  /// Where a window's segment begins.
  KOKKOS_FUNCTION std::int64_t start(std::int64_t window, std::int64_t segment,
                                     std::int64_t segments) const {
    const std::int64_t first = starts[window];
    const std::int64_t end = starts[window + 1];
    if (!cuts.even || segments == 1) return first + (end - first) * segment / segments;
    return smaller(larger((first / cuts.cap + segment) * cuts.cap, first), end);
  }
};

template <class Exec>
struct PlaceSegments {
  Cutter cutter;
  Windows windows;
  Buffer<std::int64_t, Exec> before;
  Segment* segments;
  std::uint32_t* task_starts;
  Split* splits;
  /// The splits, the pieces and the tasks. The order of the first two changes no sum.
  unsigned* tally;

  KOKKOS_FUNCTION void operator()(std::int64_t window) const {
    const std::int64_t count = before(window + 1) - before(window);
    const auto row = static_cast<std::int32_t>(windows.first_row(window));
    std::int32_t first_piece = 0;
    if (count > 1) {
      first_piece = static_cast<std::int32_t>(
          Kokkos::atomic_fetch_add(tally + 1, static_cast<unsigned>(count)));
      splits[Kokkos::atomic_fetch_add(tally, 1U)] = {row, first_piece,
                                                     static_cast<std::int32_t>(count)};
    }
    const int cap = cutter.cuts.cap;
    for (std::int64_t s = 0; s < count; ++s) {
      const std::int64_t first = cutter.start(window, s, count);
      const std::int64_t end = cutter.start(window, s + 1, count);
      Segment segment{};
      segment.first = first;
      segment.count = end - first;
      segment.row = row;
      segment.piece = count > 1 ? first_piece + static_cast<std::int32_t>(s) : -1;
      const auto number = static_cast<std::uint32_t>(before(window) + s);
      segments[number] = segment;
      if (task_starts == nullptr) continue;
      // No segment is longer than the cap, so at most one multiple of that falls in it.
      const std::int64_t task = divide_up<std::int64_t>(first, cap);
      if (task * cap < end) task_starts[task] = number + (task * cap == first ? 0 : 1);
      if (number + 1 < before(windows.count)) continue;
      tally[2] = static_cast<unsigned>(divide_up<std::int64_t>(end, cap));
      task_starts[tally[2]] = number + 1;
    }
  }
};

template <class Exec>
Scheduled<Exec> make_schedule(const Exec& exec, const Source<Exec>& source, const Windows& windows,
                              std::int64_t rows, IndexArray starts, const Cuts& cuts) {
  const Cutter cutter{starts, cuts};
  Scheduled<Exec> made{{windows.height, static_cast<std::int32_t>(rows), windows.order}, {}};
  const Starts<Exec> before(exec, "sptc::spmm::segments", windows.count, cutter);
  if (before.total == 0) return made;
  PlaceSegments<Exec> place{cutter, windows, before.at, {}, {}, {}, source.start_tally(exec)};
  made.memory.allocate(exec, "sptc::spmm::schedule", [&](Arena<Exec>& arena) {
    place.segments = arena.template take<Segment>(before.total);
    place.splits = arena.template take<Split>(smaller(before.total / 2, windows.count));
    if (cuts.even) place.task_starts = arena.template take<std::uint32_t>(before.total + 1);
  });
  for_each(exec, "sptc::spmm::schedule", windows.count, place);
  const Tally tally = source.read_tally(exec);
  Schedule& s = made.schedule;
  s.segments = place.segments;
  s.task_starts = place.task_starts;
  s.tasks = cuts.even ? tally[2] : static_cast<std::uint32_t>(before.total);
  s.splits = place.splits;
  s.split_count = tally[0];
  s.pieces = tally[1];
  return made;
}

#define SPTC_INSTANTIATE_SCHEDULE(Exec)                                                    \
  template Scheduled<Exec> make_schedule(const Exec&, const Source<Exec>&, const Windows&, \
                                         std::int64_t, IndexArray, const Cuts&);
SPTC_FOR_EACH_SPACE(SPTC_INSTANTIATE_SCHEDULE)

}  // namespace sptc::detail::spmm
