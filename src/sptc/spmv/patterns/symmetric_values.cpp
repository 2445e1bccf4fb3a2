#include <sptc/spmv/patterns/symmetric_values.hpp>

#include <map>
#include <vector>

namespace sptc::detail::patterns {

KOKKOS_INLINE_FUNCTION bool has_mirror(const Rows& rows, std::int64_t row, std::int64_t entry) {
  const Pattern& a = rows.pattern;
  const std::int64_t other = a.indices[entry];
  for (std::int64_t e = a.offsets[other], end = e + rows.length(other); e < end; ++e) {
    if (a.indices[e] == row) return rows.value(e) == rows.value(entry);
  }
  return false;
}

template <class Exec>
bool SymmetricValues<Exec>::may_apply(const Exec& exec, const Source<Exec>& source,
                                      const Rows& rows, const Table& counts) {
  constexpr std::int64_t largest_table = 1 << 14;
  constexpr int team = 8;
  const Pattern& a = rows.pattern;
  if (a.rows != a.columns || a.entries < 3 * a.rows || a.rows == 0 ||
      counts.entries > largest_table)
    return false;
  const std::int64_t samples = std::min<std::int64_t>(a.rows, 4096);
  unsigned* refuted = source.start_tally(exec);
  for_each(
      exec, "sptc::patterns::symmetry", samples * team, KOKKOS_LAMBDA(std::int64_t i) {
        const std::int64_t row = i / team * rows.pattern.rows / samples;
        for (std::int64_t k = i % team; k < rows.length(row); k += team) {
          if (!has_mirror(rows, row, rows.pattern.offsets[row] + k)) raise_to(refuted, 1);
        }
      });
  return source.read_tally(exec)[0] == 0;
}

template <class Exec>
bool SymmetricValues<Exec>::lay_out(const Exec& exec, const Rows& rows, const Table& table) {
  std::vector<std::int32_t> offsets(table.entries);
  Kokkos::deep_copy(exec, Buffer<std::int32_t, HostExec>(offsets.data(), offsets.size()),
                    Buffer<std::int32_t, Exec>(table.offsets, offsets.size()));
  exec.fence();
  const std::int64_t pitch = divide_up<std::int64_t>(rows.pattern.rows, 32) * 32;
  std::map<std::int32_t, std::int64_t> diagonals;
  for (const std::int32_t offset : offsets) diagonals[std::abs(offset)];
  std::int64_t size = 0;
  for (auto& [offset, first] : diagonals) first = std::exchange(size, size + pitch);
  // A periodic grid has nearly empty diagonals, which take memory though they are hardly read.
  if (4 * size > 5 * rows.pattern.entries) return false;
  std::vector<std::int64_t> places(offsets.size());
  for (std::size_t i = 0; i < places.size(); ++i)
    places[i] = diagonals[std::abs(offsets[i])] + std::min(offsets[i], 0);
  const std::int64_t bytes = size * rows.values.element_bytes();
  memory_.allocate(exec, "sptc::patterns::symmetric_values", [&](Arena<Exec>& arena) {
    places_ = arena.template take<std::int64_t>(table.entries);
    values_ = arena.take(bytes);
  });
  Kokkos::deep_copy(exec, Buffer<char, Exec>(values_, bytes), 0);
  Kokkos::deep_copy(exec, Buffer<std::int64_t, Exec>(places_, places.size()),
                    Buffer<std::int64_t, HostExec>(places.data(), places.size()));
  exec.fence();
  return true;
}

template <class Exec>
bool SymmetricValues<Exec>::write(const Exec& exec, const Source<Exec>& source, const Rows& rows,
                                  const Table& table) const {
  constexpr int team = is_gpu<Exec> ? 4 : 1;
  const std::int64_t* places = places_;
  const ValueArray stored = values_at(values_, rows);
  unsigned* differs = source.start_tally(exec);
  for (const bool check : {false, true}) {
    for_each(
        exec, "sptc::patterns::symmetric_values", rows.pattern.rows * team,
        KOKKOS_LAMBDA(std::int64_t i) {
          const std::int64_t row = i / team;
          const Span span = table.spans[table.of_rows[row]];
          const std::int64_t first = rows.pattern.offsets[row];
          bool same = true;
          for (int k = i % team; k < span.length; k += team) {
            const std::int64_t place = places[span.first + k] + row;
            if (check) {
              same &= same_bits(stored[place], rows.value(first + k));
            } else if (table.offsets[span.first + k] >= 0) {
              overwrite(stored, place, rows.value(first + k));
            }
          }
          if (!same) raise_to(differs, 1);
        });
  }
  return source.read_tally(exec)[0] == 0;
}

#define SPTC_INSTANTIATE_SYMMETRIC_VALUES(Exec) template class SymmetricValues<Exec>;
SPTC_FOR_EACH_SPACE(SPTC_INSTANTIATE_SYMMETRIC_VALUES)

}  // namespace sptc::detail::patterns
