// One rank's rows of a sparse matrix, and the ways in which rows travel. Only those on the borders
// between ranks leave the space's memory. On one rank, nothing is copied for the sake of ranks.
#pragma once

#include <optional>

#include <sptc/sparse/ranks.hpp>
#include <sptc/sparse/transpose.hpp>

namespace sptc::detail {

/// The columns in each row ascend. All ranks' rows have values, or none's.
struct RankRows {
  SharedCsr local;
  Numbering rows;
  Numbering columns;
};

/// From the two blocks in which PETSc keeps them. The second has a column for each of `ghosts`,
/// which ascend; those of the result fill whole nodes of `block` columns.
RankRows join_blocks(const Space& space, const Numbering& rows, const Numbering& columns,
                     const Csr& diagonal, const Csr& off_diagonal,
                     const std::vector<std::int64_t>& ghosts, int block = 1);

/// The reverse, for the first block only. Its arrays have just the room, and are overwritten.
void write_diagonal_block(const Space& space, const RankRows& a, const Csr& block);

/// The same rows, in a numbering that knows all their columns.
RankRows renumbered(const Space& space, const RankRows& a, const Numbering& columns);

/// Collective. With a row for each of those that `rows` knows.
RankRows with_ghost_rows(const Space& space, const Ranks& ranks, const RankRows& a,
                         const Numbering& rows);

/// Collective. If `plan` is from a matrix with the same pattern, only the values are new.
RankRows transposed(const Space& space, const Ranks& ranks, const RankRows& a,
                    std::optional<Transpose>& plan);
RankRows transposed(const Space& space, const Ranks& ranks, const RankRows& a);

/// A + B, with the entries of both.
RankRows sum_of(const Space& space, const RankRows& a, const RankRows& b);

}  // namespace sptc::detail
