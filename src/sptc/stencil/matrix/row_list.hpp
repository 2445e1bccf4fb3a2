// Rows with their columns, as a CPU multiplies them with the least set-up for each product.
//
// Up to four rows of one length make a slice, and are summed side by side in a vector register.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace sptc::detail::stencil {

struct ListedEntry {
  std::int32_t row;
  std::int32_t column;
  double value;
};

template <class T>
class RowList {
 public:
  RowList() = default;
  /// The entries may come in any order.
  RowList(std::int32_t rows, const std::vector<ListedEntry>& entries, bool keeps_empty_rows);

  /// y = alpha * A x + beta * addend in the rows that it keeps. The addend may be x or y, and is
  /// not read if beta is zero.
  void multiply(T alpha, const T* x, T beta, const T* addend, T* y) const {
    if (has_slices_) return multiply_slices({alpha, x, beta, addend, y});
    multiply_singly({alpha, x, beta, addend, y});
  }

  std::int64_t bytes() const;

 private:
  /// Four rows whose columns are `adjacent`; the fields of a point, which have the `same` columns;
  /// two such `pairs` at adjacent points; any four rows; or one alone.
  enum Kind { adjacent, same, pairs, scattered, single, kinds };

  /// For each slice, `numbers` has its count of rows if that may vary, its length, its rows, and
  /// then its columns. Where the first row or column gives the others, only that is there.
  struct Slices {
    std::vector<std::int32_t> numbers;
    std::vector<T> values;
  };

  struct Operands {
    T alpha;
    const T* x;
    T beta;
    const T* addend;
    T* y;
  };

  class Builder;

  /// It is inline, since a call would cost as much as a few rows.
  void multiply_singly(const Operands operands) const {
    const Slices& rows = slices_[single];
    const T* value = rows.values.data();
    for (auto number = rows.numbers.begin(); number != rows.numbers.end();) {
      const auto end = number + 2 + number[0];
      const std::int32_t row = number[1];
      T sum = 0;
      for (number += 2; number != end; ++number) sum += *value++ * operands.x[*number];
      sum *= operands.alpha;
      operands.y[row] = operands.beta != 0 ? sum + operands.beta * operands.addend[row] : sum;
    }
  }
  void multiply_slices(const Operands& given) const;
  /// Moves on to the next.
  template <Kind Columns, int Count>
  static void multiply_slice(const Operands& operands, const std::int32_t*& numbers,
                             const T*& values);

  bool has_slices_ = false;  ///< of several rows
  std::array<Slices, kinds> slices_;
};

}  // namespace sptc::detail::stencil
