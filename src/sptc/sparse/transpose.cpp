#include <sptc/sparse/transpose.hpp>

#include <stdexcept>

namespace sptc::detail {
namespace {

/// Sorts the entries by their columns, with those outside the range last.
Offsets sort_by_column(const Space& space, const Pattern& a, std::int64_t first, std::int64_t count,
                       Pooled<std::uint32_t>& entries) {
  Pooled<std::uint32_t> keys(space, a.entries);
  std::uint32_t* key = keys.data();
  std::uint32_t* entry = entries.data();
  for_each(
      space, "sptc::transpose::keys", a.entries, KOKKOS_LAMBDA(std::int64_t e) {
        const std::int64_t column = a.indices[e] - first;
        key[e] = static_cast<std::uint32_t>(column >= 0 && column < count ? column : count);
        entry[e] = static_cast<std::uint32_t>(e);
      });
  sort_by_key(space, keys, entries, static_cast<std::uint32_t>(count));
  Offsets offsets{{space, count + 1}, a.entries};
  std::int64_t* at = offsets.at.data();
  const std::uint32_t* sorted = keys.data();
  for_each(
      space, "sptc::transpose::offsets", count + 1, KOKKOS_LAMBDA(std::int64_t column) {
        at[column] = first_not_below(sorted, a.entries, column);
      });
  if (count < a.columns) copy_to_host(space, &offsets.total, at + count, sizeof(std::int64_t));
  return offsets;
}

void find_rows(const Space& space, const Pattern& a, const std::uint32_t* origin,
               const SharedCsr& transpose) {
  std::int32_t* rows = transpose.own_indices.data();
  for_each(
      space, "sptc::transpose::indices", transpose.pattern.entries, KOKKOS_LAMBDA(std::int64_t e) {
        rows[e] = static_cast<std::int32_t>(item_at(a.offsets, a.rows, origin[e]));
      });
}

}  // namespace

Transpose::Transpose(const Space& space, const Pattern& a, std::int64_t first, std::int64_t count) {
  if (a.entries > UINT32_MAX)
    throw std::length_error("sptc: a matrix that is to be transposed has 2^32 entries or more");
  origin_ = {space, a.entries};
  matrix_ = {space, sort_by_column(space, a, first, count, origin_), a.rows};
  find_rows(space, a, origin_.data(), matrix_);
}

SharedCsr Transpose::with(const Space& space, const ValueArray& values) const {
  SharedCsr matrix = matrix_;
  if (values.data() == nullptr) return matrix;
  double* gathered = matrix.new_values(space);
  const std::uint32_t* origin = origin_.data();
  for_each(
      space, "sptc::transpose::values", matrix.pattern.entries,
      KOKKOS_LAMBDA(std::int64_t e) { gathered[e] = values[origin[e]]; });
  return matrix;
}

}  // namespace sptc::detail
