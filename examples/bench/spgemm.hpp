// Times sparse products and their rival on one matrix.
#pragma once

#include "inputs.hpp"
#include "results.hpp"

namespace bench {

/// A A, and for the operators of grids and meshes P^T A P. Throws if sptc's result is wrong; a
/// rival's failure is only reported.
void time_spgemm(const Input& input, const Matrix& matrix, Log& log);

/// Loads the kernels, so that no timing includes that.
void warm_up_spgemm();

}  // namespace bench
