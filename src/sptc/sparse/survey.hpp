// What is known of a product before a format is built for it.
#pragma once

#include <sptc/sparse/csr.hpp>

namespace sptc::detail {

/// The counts of op(A), and where it is.
struct Problem {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;
  int scalar_bytes = 8;
  int index_bytes = 4;
  bool gpu = false;
  int capability = 0;  ///< 90 for sm_90
  Vectors vectors{};
};

/// What a method's format would cost.
struct Survey {
  bool applies = false;
  std::int64_t product_bytes = 0;  ///< matrix data read by one product
  int value_bytes = 0;             ///< of a stored value; 0 if there are none
  /// Once `sliced` is built: the steps that its lanes spend for each entry, idle or at the ends of
  /// slices too. Zero if it waits for x instead.
  double steps_per_entry = 0;
};

}  // namespace sptc::detail
