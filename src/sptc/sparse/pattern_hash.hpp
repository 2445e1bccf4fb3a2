// Tells patterns apart, however their rows are divided among ranks.
#pragma once

#include <sptc/sparse/rank_rows.hpp>

namespace sptc::detail {

/// These are collective, and sum a hash of 64 bits over the entries.
std::uint64_t pattern_hash(const Space& space, const Ranks& ranks, const RankRows& a);
bool has_symmetric_pattern(const Space& space, const Ranks& ranks, const RankRows& a);

}  // namespace sptc::detail
