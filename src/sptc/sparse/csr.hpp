// A CSR matrix by pointers. Index and scalar widths are run-time values, so that set-up code, for
// which a branch costs nothing, is compiled once for all of them.
#pragma once

#include <sptc/core/either_array.hpp>

namespace sptc::detail {

/// Columns may be in any order within a row, and may repeat.
struct Pattern {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;
  IndexArray offsets;
  IndexArray indices;

  SPTC_HOST_DEVICE std::int64_t length(std::int64_t row) const {
    return offsets[row + 1] - offsets[row];
  }
};

struct Csr {
  Pattern pattern;
  ValueArray values;
};

/// Of a dense matrix, in elements.
struct Strides {
  std::int64_t row = 1;
  std::int64_t column = 0;
};

/// The shape of x and y as dense matrices.
struct Vectors {
  std::int64_t count = 0;  ///< of columns; 0 for SpMV, on contiguous vectors
  int x_bytes = 0;         ///< of an element: that of the matrix's scalar type, or 2 for Half
  Strides x{};
  Strides y{};

  /// Whether each column is a vector that SpMV could take.
  bool are_columns() const { return x.row == 1 && y.row == 1 && x_bytes != 2; }
};

/// What makes a product a step of a smoother: each result is multiplied by its weight, and
/// multiples of two iterates are added. Any array may be null, and `previous` may be y.
struct Update {
  const void* weights = nullptr;
  const void* current = nullptr;
  double current_factor = 0;
  const void* previous = nullptr;
  double previous_factor = 0;
  /// Unless it is zero, y holds doubles although all else is float, and gets this multiple.
  double widening = 0;
};

/// No format leaves more parts of an inner product.
constexpr std::int64_t most_dot_parts(std::int64_t rows) { return rows / 64 + 64; }

/// y = alpha * op(A) * x + beta * addend, in the matrix's scalar type. The addend may be y, as it
/// must in SpMM, and is not read if beta is zero.
struct Operands {
  double alpha;
  const void* x;
  double beta;
  const void* addend;
  void* y;
  Vectors vectors{};
  Update update{};  ///< only for a format that says it takes one
  /// Likewise: gets numbers whose sum is x . (A x).
  double* dot_parts = nullptr;

  /// The same product, with x and y narrowed to some of their columns.
  Operands columns(std::int64_t first, std::int64_t count, int scalar_bytes) const {
    void* part = static_cast<char*>(y) + first * vectors.y.column * scalar_bytes;
    return {alpha, static_cast<const char*>(x) + first * vectors.x.column * vectors.x_bytes,
            beta,  part,
            part,  {count, vectors.x_bytes, vectors.x, vectors.y}};
  }
};

}  // namespace sptc::detail
