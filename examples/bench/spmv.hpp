// Times SpMV and its rivals on one matrix.
#pragma once

#include "inputs.hpp"
#include "results.hpp"

namespace bench {

/// One result for each of `requests`, on float or double vectors. Throws if any product, a rival's
/// too, breaks the accuracy contract.
template <class Scalar>
std::vector<Result> time_spmv(const Input& input, const Matrix& matrix,
                              const std::vector<sptc::Options>& requests);

}  // namespace bench
