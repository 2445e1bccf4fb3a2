// The SpMV and SpMM methods of sptc's own, and the choice among them.
#pragma once

#include <sptc/product/plan.hpp>

namespace sptc::detail {

Problem problem_of(const Csr& matrix, bool transposed, const Device& device,
                   const Vectors& vectors = {});

std::unique_ptr<Format> survey_of(Method method, Request& request);

/// Null if the choice is `csr`.
std::unique_ptr<Format> build_chosen(Method requested, Request request, const Problem& problem,
                                     Choice& choice);

/// The format that a review puts in the place of one that is built; null if that stays.
std::unique_ptr<Format> build_reviewed(Request request, const Problem& problem, const Survey& built,
                                       Choice& choice);

/// Builds each format that applies, one at a time, and keeps the fastest; null if that is `csr`.
std::unique_ptr<Format> tune(Request request, const Problem& problem, const CsrProduct& csr_product,
                             Choice& choice);

}  // namespace sptc::detail
