// When a matrix or a vector on the host is worth a copy on the GPU: pure functions of counts.
#pragma once

#include <sptc/sparse/survey.hpp>

namespace sptc::detail {

/// With fewer, the host's product takes no longer than the launches and waits of an iteration.
constexpr std::int64_t least_entries_for_upload = 100'000;
/// That of a matrix with so many entries, in rows of about 25.
constexpr std::int64_t least_length_for_upload = 4'096;

/// The copy and the format cost less for each entry than one product on the host, but their
/// allocations and waits as much as a product with two million.
constexpr std::int64_t products_before_upload(const Problem& problem) {
  return 2'000'000 / (problem.entries + 1);
}

/// A block reads the matrix once for all its columns, and needs fewer launches. But its vectors
/// take more passes, which is all that counts in a large matrix with short rows. With a diagonal
/// preconditioner, single iterations have so few passes that the rows must be longer still.
constexpr bool columns_gain_together(std::int64_t rows, std::int64_t entries, std::int64_t columns,
                                     bool only_scales) {
  return columns >= 4 && (rows <= 500'000 || entries >= (only_scales ? 32 : 12) * rows);
}

/// Through one triangle, with the copies of its vectors, where each row waits for the one before.
constexpr double seconds_of_host_sweep(std::int64_t entries) {
  return 1e-9 * static_cast<double>(entries);
}

/// A GPU takes about as long for a level as that does for this share of the entries.
constexpr std::int32_t most_levels_that_pay(std::int64_t entries) {
  return static_cast<std::int32_t>(smaller<std::int64_t>(entries / 150, INT32_MAX - 1));
}

}  // namespace sptc::detail
