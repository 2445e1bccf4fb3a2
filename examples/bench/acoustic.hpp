// Times a step of an acoustic wave in a medium with a sponge and a source, beside plain loops.
#pragma once

#include "results.hpp"
#include "stencil_inputs.hpp"

namespace bench {

/// As time_stencil, on Views of "fp32" or "fp64". The baseline is the fastest of the loops.
std::vector<Result> time_acoustic(const StencilInput& input, const std::string& type,
                                  sptc::Precision precision,
                                  const std::vector<sptc::Method>& methods);

}  // namespace bench
