// Groups of consecutive rows with the same columns, and the inverses of their diagonal blocks.
#pragma once

#include <sptc/sparse/shared_csr.hpp>

namespace sptc::detail::sweeps {

constexpr int largest_node = 5;

/// For kernels. Without arrays, each row is a node.
struct NodeRanges {
  const std::int32_t* firsts = nullptr;  ///< for each row, that of its node
  const std::uint8_t* sizes = nullptr;
  int widest = 1;

  SPTC_HOST_DEVICE std::int64_t first(std::int64_t row) const {
    return firsts != nullptr ? firsts[row] : row;
  }
  SPTC_HOST_DEVICE int size(std::int64_t row) const { return sizes != nullptr ? sizes[row] : 1; }
};

class Nodes {
 public:
  Nodes() = default;
  /// From where each begins, and then the count of rows. None is larger than `largest_node`.
  Nodes(const Space& space, const std::vector<std::int32_t>& starts);

  NodeRanges ranges() const { return {firsts_.data(), sizes_.data(), widest_}; }

 private:
  Pooled<std::int32_t> firsts_;
  Pooled<std::uint8_t> sizes_;
  int widest_ = 1;
};

/// Where each of a matrix's nodes begins, and then its count of rows. Empty if they are more than
/// this share of the rows. Waits.
std::vector<std::int32_t> find_node_starts(const Space& space, const Pattern& a, double most_share);

/// What is taken of a node's diagonal block.
struct BlockPart {
  bool below = true;
  bool above = true;
  /// Whether the diagonal is taken for ones.
  bool is_unit = false;
  double shift = 0;
  /// Of the inverse.
  double factor = 1;
};

/// For kernels: `widest` numbers for each row. Without them it is the identity.
struct InverseRows {
  NodeRanges nodes;
  const double* entries = nullptr;

  /// A row of the inverse times the numbers `of(row)` for the rows of its node.
  template <class Of>
  SPTC_HOST_DEVICE double times(std::int64_t row, const Of& of) const {
    if (entries == nullptr) return of(row);
    double sum = 0;
    for (int k = 0; k < nodes.size(row); ++k)
      sum += entries[row * nodes.widest + k] * of(nodes.first(row) + k);
    return sum;
  }
};

class BlockInverses {
 public:
  BlockInverses() = default;
  /// The matrix has all its diagonal entries, and the columns in each row ascend. Waits.
  BlockInverses(const Space& space, const Csr& a, const NodeRanges& nodes, const BlockPart& part);

  const InverseRows& rows() const { return rows_; }
  /// The smallest magnitude of a pivot; zero if one is not finite.
  double least_pivot() const { return least_pivot_; }

 private:
  Pooled<double> entries_;
  InverseRows rows_;
  double least_pivot_ = 1;
};

/// Whether the matrix is square, has all its diagonal entries, and its columns ascend. Waits.
bool can_be_swept(const Space& space, const Pattern& a);

}  // namespace sptc::detail::sweeps
