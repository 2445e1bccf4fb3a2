// A CSR matrix that shares the ownership of those arrays that sptc has made for it.
#pragma once

#include <sptc/core/pooled_patterns.hpp>
#include <sptc/sparse/csr.hpp>

namespace sptc::detail {

/// A kernel takes the `Csr` alone, and writes through the arrays here.
struct SharedCsr : Csr {
  Pooled<std::int64_t> own_offsets{};
  Pooled<std::int32_t> own_indices{};
  Pooled<double> own_values{};

  SharedCsr() = default;
  explicit SharedCsr(const Csr& borrowed) : Csr(borrowed) {}
  /// With room for the indices, and no values.
  SharedCsr(const Space& space, const Offsets& offsets, std::int64_t columns)
      : Csr{{offsets.at.size() - 1, columns, offsets.total, IndexArray(offsets.at.data()), {}}, {}},
        own_offsets(offsets.at) {
    new_indices(space);
  }

  /// These replace an array by an uninitialized one.
  std::int32_t* new_indices(const Space& space) {
    own_indices = {space, pattern.entries};
    pattern.indices = IndexArray(own_indices.data());
    return own_indices.data();
  }
  double* new_values(const Space& space) {
    own_values = {space, pattern.entries};
    values = ValueArray(own_values.data());
    return own_values.data();
  }

  bool has_values() const { return values.data() != nullptr; }
  void drop_values() {
    own_values = {};
    values = {};
  }
};

/// With values of eight bytes, whether it has them or not.
inline std::int64_t bytes_of_csr(const Pattern& a) {
  return (a.rows + 1) * a.offsets.element_bytes() + a.entries * (a.indices.element_bytes() + 8);
}

/// Whether the row's columns do, strictly.
SPTC_HOST_DEVICE bool ascends(const Pattern& a, std::int64_t row) {
  bool all = true;
  for (std::int64_t e = a.offsets[row] + 1, end = a.offsets[row + 1]; e < end; ++e)
    all &= a.indices[e - 1] < a.indices[e];
  return all;
}

/// The place of a column in a row whose columns ascend, or else that of the next one.
SPTC_HOST_DEVICE std::int64_t place_in_row(const Pattern& a, std::int64_t row,
                                           std::int64_t column) {
  const std::int64_t begin = a.offsets[row];
  return begin + first_not_below(Tail{a.indices, begin}, a.offsets[row + 1] - begin, column);
}

/// The same, but -1 if it is not there.
SPTC_HOST_DEVICE std::int64_t find_in_row(const Pattern& a, std::int64_t row, std::int64_t column) {
  const std::int64_t place = place_in_row(a, row, column);
  return place < a.offsets[row + 1] && a.indices[place] == column ? place : -1;
}

}  // namespace sptc::detail
