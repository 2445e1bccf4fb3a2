// Which matrices have a table of distinct rows.
#pragma once

namespace sptc::detail::patterns {

/// One thread compares a row, so longer ones are not compared, and are stored as slices.
constexpr int longest_row = 128;

/// A table is given up unless the matrix is this many times as large.
constexpr int least_repeats = 4;

/// A warp's load from the table takes a cycle for each class among its rows. With more classes than
/// this, values in slices arrive sooner from memory.
constexpr int most_classes_of_a_warp = 12;

}  // namespace sptc::detail::patterns
