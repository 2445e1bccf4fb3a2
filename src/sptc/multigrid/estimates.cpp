#include <sptc/multigrid/estimates.hpp>

#include <sptc/sparse/shared_csr.hpp>

namespace sptc::detail::multigrid {

void fill_with_noise(const Space& space, std::int64_t first, std::int64_t count, double* noise) {
  for_each(
      space, "sptc::estimate::noise", count, KOKKOS_LAMBDA(std::int64_t i) {
        auto bits = static_cast<std::uint32_t>(first + i);
        for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 16) * 0x45D9F3BU;
        noise[i] = (static_cast<double>(bits ^ bits >> 16) - 0x1p31) * 5e-10;
      });
}

void copy_diagonal(const Space& space, const Csr& a, double* diagonal) {
  for_each(
      space, "sptc::estimate::diagonal", a.pattern.rows, KOKKOS_LAMBDA(std::int64_t row) {
        const std::int64_t entry = find_in_row(a.pattern, row, row);
        diagonal[row] = entry < 0 ? 0 : a.values[entry];
      });
}

void invert_entries(const Space& space, std::int64_t count, Inversion invert, double* entries) {
  for_each(
      space, "sptc::estimate::invert", count,
      KOKKOS_LAMBDA(std::int64_t i) { entries[i] = invert(entries[i]); });
}

}  // namespace sptc::detail::multigrid
