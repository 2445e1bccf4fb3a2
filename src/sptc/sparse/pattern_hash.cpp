#include <sptc/sparse/pattern_hash.hpp>

namespace sptc::detail {
namespace {

KOKKOS_FUNCTION std::uint64_t hash_of_place(std::uint64_t row, std::uint64_t column) {
  std::uint64_t bits = (row + 1) * 0x9E3779B97F4A7C15U + column;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
  return bits ^ bits >> 31;
}

std::uint64_t summed_hashes(const Space& space, const Ranks& ranks, const RankRows& matrix,
                            bool less_the_transpose) {
  const Pattern a = matrix.local.pattern;
  const std::int64_t first = matrix.rows.on_host().first;
  const LocalNumbers columns = matrix.columns.in_space();
  return ranks.sum(reduce_over<Kokkos::Sum, std::uint64_t>(
      space, "sptc::pattern_hash", a.rows, KOKKOS_LAMBDA(std::int64_t row, std::uint64_t & sum) {
        for (std::int64_t e = a.offsets[row], end = a.offsets[row + 1]; e < end; ++e) {
          const std::int64_t column = columns.global(a.indices[e]);
          sum += hash_of_place(first + row, column);
          if (less_the_transpose) sum -= hash_of_place(column, first + row);
        }
      }));
}

}  // namespace

std::uint64_t pattern_hash(const Space& space, const Ranks& ranks, const RankRows& a) {
  return summed_hashes(space, ranks, a, false);
}

bool has_symmetric_pattern(const Space& space, const Ranks& ranks, const RankRows& a) {
  return summed_hashes(space, ranks, a, true) == 0;
}

}  // namespace sptc::detail
