#include <sptc/spgemm/sorted_copy.hpp>

namespace sptc::detail::spgemm {
namespace {

SharedCsr identity_of_order(const Space& space, std::int64_t order) {
  SharedCsr identity(space, {{space, order + 1}, order}, order);
  std::int64_t* offsets = identity.own_offsets.data();
  std::int32_t* indices = identity.own_indices.data();
  double* values = identity.new_values(space);
  for_each(
      space, "sptc::spgemm::identity", order + 1, KOKKOS_LAMBDA(std::int64_t row) {
        offsets[row] = row;
        if (row == order) return;
        indices[row] = static_cast<std::int32_t>(row);
        values[row] = 1;
      });
  return identity;
}

}  // namespace

bool columns_ascend(const Space& space, const Pattern& a) {
  return sum_over(
             space, "sptc::spgemm::order", a.rows,
             KOKKOS_LAMBDA(std::int64_t row, std::int64_t & sum) {
               sum += ascends(a, row) ? 0 : 1;
             }) == 0;
}

SortedCopy::SortedCopy(const Space& space, const Pattern& a)
    : identity_(identity_of_order(space, a.columns)), product_({space}, a, identity_.pattern) {
  product_.list_columns({space}, a, identity_.pattern);
}

}  // namespace sptc::detail::spgemm
