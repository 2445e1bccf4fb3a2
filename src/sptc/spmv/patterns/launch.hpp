// The product with a matrix whose rows are known by their class, with values that repeat or are
// mirrored.
#pragma once

#include <sptc/core/executor.hpp>
#include <sptc/sparse/rows.hpp>

namespace sptc::detail::patterns {

/// A thread of a GPU may take so many rows, this far apart. With up to six unknowns a node, they
/// are rows of the same unknown.
constexpr int shared_rows = 4;
constexpr int shared_spacing = 480;

struct RowTable {
  int scalar_bytes;
  std::int64_t rows;
  std::int64_t columns;
  Tags classes;
  const Span* spans;
  const std::int32_t* offsets;
  const void* values;
  /// Null if the values are in the table. Otherwise, which only a GPU serves, each entry of the
  /// table says where its value is, less the row's number.
  const std::int64_t* places;
  bool shares;  ///< whether those rows are mostly of one class
};

/// Those of a GPU's kernel, of which each can leave a part of an inner product.
constexpr std::int64_t count_warps(std::int64_t rows, bool shares) {
  const int group = shares ? shared_rows * shared_spacing : 512;
  return divide_up<std::int64_t>(rows, group) * group / (32 * (shares ? shared_rows : 2));
}

/// Runs where the executor says.
void multiply(const Executor& executor, const RowTable& matrix, const Operands& operands);

}  // namespace sptc::detail::patterns

namespace sptc::detail::gpu {
void multiply_patterns(void* stream, const patterns::RowTable& matrix, const Operands& operands);
}
namespace sptc::detail::emulated {
void multiply_patterns(void* stream, const patterns::RowTable& matrix, const Operands& operands);
}
