#include <sptc/spmv/patterns/classes.hpp>

#include <sptc/spmv/patterns/limits.hpp>

namespace sptc::detail::patterns {

constexpr std::int64_t low_half = 0xFFFF'FFFF;

struct Classify {
  Rows rows;
  bool with_values;
  std::int32_t* slots;
  std::uint32_t mask;
  std::int32_t* examples;
  /// The size of the table so far, whether that is too large, and whether any row is skipped.
  unsigned* tally;
  /// Only the classes whose hash has none of these bits are counted, which spares most atomics.
  std::uint64_t unsampled;
  std::int64_t least_weight;
  std::int64_t limit;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    if (peek(tally + 1) != 0) return;
    const std::int64_t length = rows.length(row);
    examples[row] = -1;
    if (length == 0) return raise_to(tally + 2, rows.pattern.length(row) > 0 ? 1 : 0);
    const std::uint64_t hash = hash_of(row, length);
    for (std::uint32_t probe = 0; probe <= mask; ++probe) {
      std::int32_t* slot = slots + ((static_cast<std::uint32_t>(hash >> 32) + probe) & mask);
      // A slot is filled only once, so a cached row number is right.
      std::int32_t other = *slot;
      if (other < 0) other = peek(slot);
      if (other < 0)
        other = Kokkos::atomic_compare_exchange(slot, -1, static_cast<std::int32_t>(row));
      if (other < 0 || equal(row, other, length)) {
        examples[row] = other < 0 ? static_cast<std::int32_t>(row) : other;
        if (other < 0 && limit > 0 && (hash & unsampled) == 0) count(length);
        return;
      }
      if (peek(tally + 1) != 0) return;
    }
    raise_to(tally + 1, 1);
  }

  KOKKOS_FUNCTION void count(std::int64_t length) const {
    const auto weight = static_cast<unsigned>(larger(length, least_weight));
    if (Kokkos::atomic_fetch_add(tally, weight) + weight > limit) raise_to(tally + 1, 1);
  }

  KOKKOS_FUNCTION std::uint64_t hash_of(std::int64_t row, std::int64_t length) const {
    const auto mixed = [](std::uint64_t hash, std::uint64_t word) {
      hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
      return hash ^ hash >> 29;
    };
    std::uint64_t hash = length;
    for (std::int64_t e = rows.pattern.offsets[row], end = e + length; e < end; ++e) {
      hash = mixed(hash, rows.pattern.indices[e] - row);
      if (with_values) hash = mixed(hash, bit_cast<std::uint64_t>(rows.value(e)));
    }
    return mixed(hash, 1);
  }

  KOKKOS_FUNCTION bool equal(std::int64_t row, std::int64_t other, std::int64_t length) const {
    if (rows.pattern.length(other) != length) return false;
    const std::int64_t a = rows.pattern.offsets[row];
    const std::int64_t b = rows.pattern.offsets[other];
    bool same = true;
    for (std::int64_t k = 0; k < length; ++k) {
      same &= rows.pattern.indices[a + k] - row == rows.pattern.indices[b + k] - other;
      if (with_values) same &= same_bits(rows.value(a + k), rows.value(b + k));
    }
    return same;
  }
};

struct NumberClasses {
  using value_type = std::int64_t;
  Pattern pattern;
  const std::int32_t* examples;
  std::int64_t* starts;

  KOKKOS_FUNCTION void operator()(std::int64_t row, std::int64_t& sum, bool final) const {
    if (examples[row] != row) return;
    if (final) starts[row] = sum;
    sum += low_half + 1 + pattern.length(row);
  }
};

template <class Exec>
Classes<Exec>::Classes(const Exec& exec, const Rows& rows, bool exhaustive)
    : rows_(rows), exhaustive_(exhaustive) {
  const std::int64_t count = rows.pattern.rows;
  if (exhaustive && rows.pattern.entries > low_half)
    throw std::invalid_argument(
        "sptc: the method patterns is limited to 2^32 - 1 entries; auto is not");
  while (capacity_ < (exhaustive ? 2 * count : count / 2)) capacity_ *= 2;
  memory_.allocate(exec, "sptc::patterns::classes", [&](Arena<Exec>& arena) {
    // The table is done with before the classes are numbered.
    starts_ = arena.template take<std::int64_t>(std::max(count, capacity_ / 2));
    slots_ = reinterpret_cast<std::int32_t*>(starts_);
    examples_ = arena.template take<std::int32_t>(count);
  });
}

template <class Exec>
bool Classes<Exec>::find(const Exec& exec, const Source<Exec>& source, bool with_values) {
  const Pattern& a = rows_.pattern;
  const std::int64_t sampling = a.rows > 1 << 18 ? 64 : 1;
  Kokkos::deep_copy(exec, Buffer<std::int32_t, Exec>(slots_, capacity_), -1);
  for_each(exec, "sptc::patterns::classify", a.rows,
           Classify{rows_, with_values, slots_, static_cast<std::uint32_t>(capacity_ - 1),
                    examples_, source.start_tally(exec), static_cast<std::uint64_t>(sampling - 1),
                    std::min(divide_up<std::int64_t>(a.entries, std::max<std::int64_t>(a.rows, 1)),
                             rows_.longest),
                    exhaustive_ ? 0 : a.entries / least_repeats / sampling + 1});
  const Tally tally = source.read_tally(exec);
  if (tally[1] != 0) return false;
  skipped_any_ = tally[2] != 0;
  std::int64_t total = 0;
  Kokkos::parallel_scan("sptc::patterns::number", Range<Exec>(exec, 0, a.rows),
                        NumberClasses{a, examples_, starts_}, total);
  counts_ = {1 + (total >> 32), total & low_half, {}};
  counts_.of_rows.bytes = Tags::bytes_for(counts_.classes);
  return true;
}

template <class Exec>
bool Classes<Exec>::are_scattered(const Exec& exec) const {
  constexpr int lanes = 32;
  // These fill too few cache lines to keep a warp waiting.
  constexpr std::int64_t few_entries = 256;
  if (counts_.entries <= few_entries) return false;
  const std::int64_t warps = rows_.pattern.rows / lanes;
  const std::int64_t samples = std::min<std::int64_t>(warps, 1021);
  const std::int32_t* examples = examples_;
  const std::int64_t classes = sum_over(
      exec, "sptc::patterns::scatter", samples * lanes,
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & sum) {
        const std::int32_t* of_warp = examples + i / lanes * warps / samples * lanes;
        int first_alike = 0;
        while (of_warp[first_alike] != of_warp[i % lanes]) ++first_alike;
        sum += first_alike == i % lanes ? 1 : 0;
      });
  return classes > most_classes_of_a_warp * samples;
}

template <class Exec>
void Classes<Exec>::write(const Exec& exec, const Table& table) const {
  const Pattern a = rows_.pattern;
  const std::int32_t* examples = examples_;
  const std::int64_t* starts = starts_;
  for_each(
      exec, "sptc::patterns::table", a.rows, KOKKOS_LAMBDA(std::int64_t row) {
        if (row == 0) table.spans[0] = {0, 0};
        const std::int32_t example = examples[row];
        const auto number =
            static_cast<std::uint32_t>(example < 0 ? 0 : 1 + (starts[example] >> 32));
        table.of_rows.set(row, number);
        if (example != row) return;
        const Span span{static_cast<std::uint32_t>(starts[row]),
                        static_cast<std::int32_t>(a.length(row))};
        table.spans[number] = span;
        table.examples[number] = example;
        for (int k = 0; k < span.length; ++k)
          table.offsets[span.first + k] =
              static_cast<std::int32_t>(a.indices[a.offsets[row] + k] - row);
      });
}

template <class Exec>
bool write_values(const Exec& exec, const Source<Exec>& source, const Rows& rows,
                  const Table& table, bool check) {
  const ValueArray stored = values_at(table.values, rows);
  for_each(
      exec, "sptc::patterns::values", table.classes - 1, KOKKOS_LAMBDA(std::int64_t i) {
        const Span span = table.spans[i + 1];
        for (int k = 0; k < span.length; ++k) {
          const double value = rows.value(rows.pattern.offsets[table.examples[i + 1]] + k);
          overwrite(stored, span.first + k, value);
        }
      });
  if (!check) return true;
  constexpr int team = is_gpu<Exec> ? 2 : 1;
  unsigned* differs = source.start_tally(exec);
  for_each(
      exec, "sptc::patterns::check", rows.pattern.rows * team, KOKKOS_LAMBDA(std::int64_t i) {
        const Span span = table.spans[table.of_rows[i / team]];
        const std::int64_t first = rows.pattern.offsets[i / team];
        bool same = true;
        for (int k = i % team; k < span.length; k += team)
          same &= same_bits(rows.value(first + k), stored[span.first + k]);
        if (!same) raise_to(differs, 1);
      });
  return source.read_tally(exec)[0] == 0;
}

#define SPTC_INSTANTIATE_CLASSES(Exec) \
  template class Classes<Exec>;        \
  template bool write_values(const Exec&, const Source<Exec>&, const Rows&, const Table&, bool);
SPTC_FOR_EACH_SPACE(SPTC_INSTANTIATE_CLASSES)

}  // namespace sptc::detail::patterns
