// Times a triangular solve and its rival on one matrix.
#pragma once

#include "inputs.hpp"
#include "results.hpp"

namespace bench {

/// With the diagonal.
Matrix lower_triangle(const Matrix& matrix);

/// The analysis of a lower triangle, and the solve with it. Throws if a result is wrong.
void time_sweep(const Input& input, const Matrix& triangle, Log& log);

/// Loads the kernels of both sides, so that no timing includes that.
void warm_up_sweep();

}  // namespace bench
