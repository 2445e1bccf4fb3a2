// Times a stencil and its rivals on one grid.
#pragma once

#include "results.hpp"
#include "stencil_inputs.hpp"

namespace bench {

/// One result for each method. Throws if any product, a rival's too, breaks the accuracy contract.
std::vector<Result> time_stencil(const StencilInput& input, const StencilSettings& settings,
                                 sptc::Precision precision,
                                 const std::vector<sptc::Method>& methods);

}  // namespace bench
