// Several vectors that lie apart, and the *block* in which SpMM takes them: by rows, with zeros
// after them so that each row is aligned.
#pragma once

#include <sptc/core/pooled_patterns.hpp>

namespace sptc::detail {

/// A wider block would be no faster for each column.
constexpr int most_columns = 32;

/// A number for each column.
using ColumnNumbers = Array<double, most_columns>;

/// Arrays of one length, in a space's memory. Those that are only read are listed as any others.
struct ColumnList {
  int count = 0;
  Array<double*, most_columns> at{};

  ColumnList() = default;
  ColumnList(const double* first, std::int64_t stride, int columns) {
    while (count < columns) add(first + count * stride);
  }

  void add(const double* column) { at[count++] = const_cast<double*>(column); }
  /// At most so many.
  ColumnList part(int first, int most) const {
    ColumnList some;
    while (some.count < smaller(most, count - first)) some.add(at[first + some.count]);
    return some;
  }

  /// Of their block.
  int width() const { return width_for(count); }
  static int width_for(int columns) { return divide_up(columns, 4) * 4; }
};

/// The block holds float or double. Each column is multiplied by its factor, if there are any. None
/// of these three waits.
void interleave(const Space& space, std::int64_t rows, const ColumnList& from, void* block,
                int scalar_bytes, const ColumnNumbers* factors = nullptr);
void separate(const Space& space, std::int64_t rows, const void* block, int scalar_bytes,
              const ColumnList& to, const ColumnNumbers* factors = nullptr);
/// Each row is multiplied by its weight, unless those are null.
void copy_columns(const Space& space, std::int64_t rows, const ColumnList& from,
                  const ColumnList& to, const double* weights = nullptr);

/// Waits. It passes over any NaN. `spare` has room for the columns, and is overwritten.
ColumnNumbers largest_magnitudes(const Space& space, std::int64_t rows, const ColumnList& columns,
                                 void* spare);

}  // namespace sptc::detail
