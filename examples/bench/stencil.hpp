// Times a stencil and its rivals on one grid.
#pragma once

#include "results.hpp"
#include "stencil_inputs.hpp"

namespace bench {

/// The share of a result's magnitude by which it may be wrong; see docs/guide/accuracy.md.
double allowed_error(const StencilInput& input, sptc::Precision precision, sptc::Method method);

/// Throws unless the error, as a share of the allowed one, is at most 1.
void require_accuracy(const std::string& who, double error);

/// What is known of the scalar control before it is timed.
Result stencil_result(const StencilInput& input, int element_bytes, sptc::Precision precision);

/// A copy of the control for each method, which `time` fills in unless it is the control's.
std::vector<Result> for_methods(const Result& control, const std::vector<sptc::Method>& methods,
                                const std::function<void(Result&)>& time);

/// One result for each method. Throws if any product, a rival's too, breaks the accuracy contract.
std::vector<Result> time_stencil(const StencilInput& input, const StencilSettings& settings,
                                 sptc::Precision precision,
                                 const std::vector<sptc::Method>& methods);

}  // namespace bench
