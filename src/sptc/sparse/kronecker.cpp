#include <sptc/sparse/kronecker.hpp>

namespace sptc::detail {

SharedCsr for_each_field(const Space& space, const Csr& a, int fields) {
  const Pattern& p = a.pattern;
  if (p.columns * fields > INT32_MAX) throw std::length_error("sptc: too many columns");
  const Offsets offsets = offsets_of(
      space, "sptc::kronecker", p.rows * fields, KOKKOS_LAMBDA(std::int64_t row) {
        return p.offsets[row / fields + 1] - p.offsets[row / fields];
      });
  SharedCsr result(space, offsets, p.columns * fields);
  const std::int64_t* starts = offsets.at.data();
  std::int32_t* indices = result.own_indices.data();
  double* values = result.new_values(space);
  for_each(
      space, "sptc::kronecker", p.rows * fields, KOKKOS_LAMBDA(std::int64_t row) {
        std::int64_t from = p.offsets[row / fields];
        for (std::int64_t e = starts[row]; e < starts[row + 1]; ++e, ++from) {
          indices[e] = static_cast<std::int32_t>(p.indices[from] * fields + row % fields);
          values[e] = a.values[from];
        }
      });
  return result;
}

}  // namespace sptc::detail
