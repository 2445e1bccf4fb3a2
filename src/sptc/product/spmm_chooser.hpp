// Which method serves a product with several vectors: pure functions of counts.
#pragma once

#include <sptc/product/spmv_chooser.hpp>
#include <sptc/spmm/sharing.hpp>

namespace sptc::detail::spmm {

/// Calls `survey` and `sample` only if their results could change the choice. Throws
/// std::invalid_argument if a forced method cannot run, or cannot meet the precision. A `thorough`
/// choice, as in a review, may be dear to set up.
Choice choose(Method requested, Precision precision, const Problem& problem,
              const std::function<Survey(Method)>& survey, const std::function<Sharing()>& sample,
              bool thorough = false);

}  // namespace sptc::detail::spmm
