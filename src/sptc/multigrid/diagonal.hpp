// What Jacobi needs of a sequential matrix.
#pragma once

#include <sptc/multigrid/smoother.hpp>

namespace sptc::detail::multigrid {

struct Diagonal {
  /// Why there is no inverse, as the end of a sentence about the matrix. If this is not empty, the
  /// rest is not set.
  std::string fault;
  WorkVector inverse;  ///< of the matrix's scalars
  DiagonalRange range;
  double gershgorin_bound = 0;  ///< on the eigenvalues of D^-1 A
};

/// Of a square matrix with a valid pattern and at least one row. Waits.
Diagonal diagonal_of(const Space& space, const Csr& matrix);

/// Of the entries or their magnitudes, leaving out NaN. Waits.
Interval extremes_of(const Space& space, const ValueArray& array, std::int64_t count,
                     bool absolute);

}  // namespace sptc::detail::multigrid
