#include <sptc/spmm/sample.hpp>

#include <sptc/sparse/source.hpp>
#include <sptc/spmm/cached/format.hpp>

namespace sptc::detail::spmm {

/// Adds to the tally an entry's share of each thing that Sharing counts.
struct SampleEntry {
  static constexpr int whole = 1 << 19;
  Pattern a;
  int sector_bits;
  bool samples_clusters;
  unsigned* tally;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    // The golden ratio keeps the samples out of step with any period of the matrix.
    const double place = static_cast<double>(i) * 0.6180339887498949;
    const auto entry =
        static_cast<std::int64_t>((place - floor(place)) * static_cast<double>(a.entries));
    const std::int64_t row = item_at(a.offsets, a.rows, entry);
    const std::int64_t column = a.indices[entry];
    const std::int64_t step = entry - a.offsets[row];
    const std::int64_t sector = column >> sector_bits;
    Array<int, 4> users{};
    for (std::int64_t other = row / 16 * 16; other < smaller(row / 16 * 16 + 16, a.rows); ++other) {
      const Tail columns{a.indices, a.offsets[other]};
      const std::int64_t length = a.length(other);
      std::int64_t k = first_not_below(columns, length, sector << sector_bits);
      for (const std::int64_t end = smaller(k + (1 << sector_bits), length); k < end; ++k) {
        users[0] += columns[k] == column ? 1 : 0;
        users[3] += columns[k] >> sector_bits == sector ? 1 : 0;
      }
      const std::int64_t apart = step < length ? columns[step] ^ column : INT64_MAX;
      users[1] += apart >> sector_bits == 0 ? 1 : 0;
      users[2] += apart >> (sector_bits + 2) == 0 ? 1 : 0;
    }
    for (int k = 0; k < 4; ++k) count(k, users[k]);
    if (samples_clusters) count(4, users_of_line(row, column));
  }

  KOKKOS_FUNCTION std::int64_t users_of_line(std::int64_t row, std::int64_t column) const {
    constexpr int height = cached::height;
    const int bits = sector_bits + 2;
    std::int64_t users = 0;
    for (std::int64_t other = row / height * height;
         other < smaller((row / height + 1) * height, a.rows); ++other) {
      const auto before = [&](std::int64_t line) {
        return first_not_below(Tail{a.indices, a.offsets[other]}, a.length(other), line << bits);
      };
      users += before((column >> bits) + 1) - before(column >> bits);
    }
    return users;
  }

  KOKKOS_FUNCTION void count(int what, std::int64_t users) const {
    Kokkos::atomic_fetch_add(tally + what,
                             static_cast<unsigned>(whole / larger<std::int64_t>(users, 1)));
  }
};

Sharing sample_sharing(Request& request, bool with_clusters) {
  return std::visit(
      [&](const auto& exec) {
        const auto source = Source<std::decay_t<decltype(exec)>>::of(request);
        const Rows rows = source->rows(source->original);
        const std::int64_t samples = std::min<std::int64_t>(rows.pattern.entries, 4096);
        if (samples == 0) return Sharing();
        const bool clusters = with_clusters && rows.values.wide() &&
                              request.vectors.are_columns() &&
                              rows.pattern.entries >= least_entries_for_caching;
        for_each(exec, "sptc::spmm::sample", samples,
                 SampleEntry{rows.pattern, rows.values.wide() ? 2 : 3, clusters,
                             source->start_tally(exec)});
        const Tally tally = source->read_tally(exec);
        const auto all = static_cast<double>(samples * SampleEntry::whole);
        return Sharing{tally[0] / all, tally[1] / all, tally[2] / all, tally[3] / all,
                       clusters ? tally[4] / all : 1};
      },
      request.space);
}

}  // namespace sptc::detail::spmm
