// Clusters of rows double in size, round after round. A cluster's MinHash signature estimates its
// Jaccard similarity to another; sorting by single hashes finds the likely partners; and pairs are
// taken in falling similarity, by letting each cluster point at its best until two agree.
#include <sptc/spmm/windows/reorder.hpp>

namespace sptc::detail::spmm {

constexpr int hashes = 64;
/// Each gives a cluster two candidates.
constexpr int sorts = 12;
constexpr int handshakes = 8;
/// Four make windows, and seven more make runs of 128.
constexpr int rounds = 11;

KOKKOS_INLINE_FUNCTION std::uint32_t scramble(std::uint64_t number, int seed) {
  std::uint64_t bits = (number * hashes + seed + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93U;
  return static_cast<std::uint32_t>(bits >> 32);
}

template <class Exec>
struct Clusters {
  std::int64_t count;
  std::int64_t size;  ///< of each; rows that are left over stay at the end
  Buffer<std::int32_t, Exec> order;
  Buffer<std::uint32_t, Exec> signatures;

  KOKKOS_FUNCTION int agreement(std::int64_t a, std::int64_t b) const {
    int same = 0;
    for (int h = 0; h < hashes; ++h)
      same += signatures(a * hashes + h) == signatures(b * hashes + h) ? 1 : 0;
    return same;
  }
};

struct Candidate {
  std::int32_t cluster;
  /// The same from both sides; 0 if there is none. Ties go to clusters that are close in number.
  std::uint32_t rank;
};

template <class Exec>
Clusters<Exec> single_rows(const Exec& exec, const Pattern& a) {
  Clusters<Exec> rows{
      a.rows, 1, uninitialized<std::int32_t>(exec, "sptc::reorder::order", a.rows),
      uninitialized<std::uint32_t>(exec, "sptc::reorder::signatures", a.rows * hashes)};
  for_each(
      exec, "sptc::reorder::signatures", a.rows * hashes, KOKKOS_LAMBDA(std::int64_t i) {
        const std::int64_t row = i / hashes;
        std::uint32_t least = UINT32_MAX;
        for (std::int64_t e = a.offsets[row]; e < a.offsets[row + 1]; ++e)
          least = smaller(least, scramble(a.indices[e], static_cast<int>(i % hashes)));
        rows.signatures(i) = least;
        if (i % hashes == 0) rows.order(row) = static_cast<std::int32_t>(row);
      });
  return rows;
}

template <class Exec>
Buffer<Candidate, Exec> find_candidates(const Exec& exec, const Clusters<Exec>& c, int round) {
  auto candidates = zeros<Candidate>(exec, "sptc::reorder::candidates", c.count * 2 * sorts);
  const auto keys = uninitialized<std::uint64_t>(exec, "sptc::reorder::keys", c.count);
  for (int s = 0; s < sorts; ++s) {
    const int h = (round * sorts + s) % (hashes - 1);
    // Among those that agree in one hash, those that agree in the next come together.
    for_each(
        exec, "sptc::reorder::keys", c.count, KOKKOS_LAMBDA(std::int64_t i) {
          const std::uint32_t first = scramble(c.signatures(i * hashes + h), 0);
          const std::uint32_t second = scramble(c.signatures(i * hashes + h + 1), 0);
          keys(i) = std::uint64_t{(first & ~0xFU) | second >> 28} << 32 | i;
        });
    sort_keys(exec, keys);
    for_each(
        exec, "sptc::reorder::candidates", c.count - 1, KOKKOS_LAMBDA(std::int64_t i) {
          const auto a = static_cast<std::int32_t>(keys(i) & INT32_MAX);
          const auto b = static_cast<std::int32_t>(keys(i + 1) & INT32_MAX);
          const int same = keys(i) >> 36 == keys(i + 1) >> 36 ? c.agreement(a, b) : 0;
          if (same == 0) return;
          // Equal clusters form a chain, which alternate links pair off without a rest.
          const bool twins = s == 0 && same == hashes &&
                             (i - first_not_below(keys, c.count, keys(i) >> 32 << 32)) % 2 == 0;
          const std::uint32_t closeness =
              twins ? 255 : 254 - smaller(larger(a, b) - smaller(a, b), 254);
          const std::uint32_t rank =
              same << 24 | closeness << 16 | scramble(std::int64_t{a} + b, 1) >> 16;
          candidates((std::int64_t{a} * sorts + s) * 2) = {b, rank};
          candidates((std::int64_t{b} * sorts + s) * 2 + 1) = {a, rank};
        });
  }
  exec.fence();
  return candidates;
}

/// Of an even count of clusters. Those that find no partner pair up in their order.
template <class Exec>
Buffer<std::int32_t, Exec> find_partners(const Exec& exec, const Clusters<Exec>& c, int round) {
  const auto candidates = find_candidates(exec, c, round);
  auto partners = uninitialized<std::int32_t>(exec, "sptc::reorder::partners", c.count);
  const auto wishes = uninitialized<std::int32_t>(exec, "sptc::reorder::wishes", c.count);
  Kokkos::deep_copy(exec, partners, -1);
  for (int turn = 0; turn < handshakes; ++turn) {
    for_each(
        exec, "sptc::reorder::wish", c.count, KOKKOS_LAMBDA(std::int64_t i) {
          Candidate best{-1, 0};
          for (int k = 0; k < 2 * sorts && partners(i) < 0; ++k) {
            const Candidate other = candidates(i * 2 * sorts + k);
            if (other.rank > best.rank && partners(other.cluster) < 0) best = other;
          }
          wishes(i) = best.cluster;
        });
    for_each(
        exec, "sptc::reorder::agree", c.count, KOKKOS_LAMBDA(std::int64_t i) {
          if (wishes(i) >= 0 && wishes(wishes(i)) == i) partners(i) = wishes(i);
        });
  }
  const Starts<Exec> alone(
      exec, "sptc::reorder::alone", c.count,
      KOKKOS_LAMBDA(std::int64_t i) { return partners(i) < 0 ? 1 : 0; });
  for_each(
      exec, "sptc::reorder::rest", c.count, KOKKOS_LAMBDA(std::int64_t i) {
        if (partners(i) < 0)
          partners(i) = static_cast<std::int32_t>(item_at(alone.at, c.count, alone.at(i) ^ 1));
      });
  exec.fence();
  return partners;
}

/// A pair takes the place of its first, which keeps what locality the matrix had.
template <class Exec>
Clusters<Exec> join_pairs(const Exec& exec, const Clusters<Exec>& c,
                          const Buffer<std::int32_t, Exec>& partners) {
  const Starts<Exec> before(
      exec, "sptc::reorder::pairs", c.count,
      KOKKOS_LAMBDA(std::int64_t i) { return partners(i) > i ? 1 : 0; });
  Clusters<Exec> pairs{
      c.count / 2, 2 * c.size,
      uninitialized<std::int32_t>(exec, "sptc::reorder::order", c.order.size()),
      uninitialized<std::uint32_t>(exec, "sptc::reorder::signatures", c.count / 2 * hashes)};
  for_each(
      exec, "sptc::reorder::order", c.order.size(), KOKKOS_LAMBDA(std::int64_t place) {
        const std::int64_t i = place / c.size;
        std::int64_t moved = i;
        if (i < c.count)
          moved = partners(i) > i ? 2 * before.at(i) : 2 * before.at(partners(i)) + 1;
        pairs.order(moved * c.size + place % c.size) = c.order(place);
      });
  for_each(
      exec, "sptc::reorder::unions", c.count * hashes, KOKKOS_LAMBDA(std::int64_t k) {
        const std::int64_t other = partners(k / hashes);
        if (other < k / hashes) return;
        pairs.signatures(before.at(k / hashes) * hashes + k % hashes) =
            smaller(c.signatures(k), c.signatures(other * hashes + k % hashes));
      });
  exec.fence();
  return pairs;
}

template <class Exec>
Buffer<std::int32_t, Exec> similar_rows_together(const Exec& exec, const Pattern& pattern) {
  Clusters<Exec> clusters = single_rows(exec, pattern);
  for (int round = 0; round < rounds && clusters.count > 2; ++round) {
    clusters.count -= clusters.count % 2;
    clusters = join_pairs(exec, clusters, find_partners(exec, clusters, round));
  }
  exec.fence();
  return clusters.order;
}

#define SPTC_INSTANTIATE_REORDER(Exec) \
  template Buffer<std::int32_t, Exec> similar_rows_together(const Exec&, const Pattern&);
SPTC_FOR_EACH_SPACE(SPTC_INSTANTIATE_REORDER)

}  // namespace sptc::detail::spmm
