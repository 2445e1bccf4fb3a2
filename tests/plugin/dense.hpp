// Dense matrices of right-hand sides and solutions.
#pragma once

#include "plugin/support.hpp"

namespace test {

/// Its rows are divided among the ranks as A's.
OwnedMat dense_for(Mat A, const Columns& columns);
/// Whole, on every rank.
Columns columns_of(Mat B);

}  // namespace test
