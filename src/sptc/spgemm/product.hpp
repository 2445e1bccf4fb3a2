// C = A B for CSR matrices in one space, as a symbolic and a numeric phase.
#pragma once

#include <sptc/core/place.hpp>
#include <sptc/sparse/shared_csr.hpp>
#include <sptc/spgemm/launch.hpp>

namespace sptc::detail::spgemm {

/// C's columns ascend, and entries that cancel are kept. The same operands give the same bits.
class Product {
 public:
  /// Counts C's entries. A's offsets need not start at zero. Throws std::invalid_argument unless
  /// the columns in each row of B ascend. Within `spare_bytes`, and about C's own memory, it keeps
  /// the columns that it finds, so that listing them need not find them again.
  Product(const Place& place, const Pattern& a, const Pattern& b,
          std::int64_t spare_bytes = INT64_MAX);

  const Offsets& offsets() const { return offsets_; }
  /// The side of the full blocks that both matrices were found to have.
  int block() const { return block_; }
  /// Of the kernels' hash sets in each pass, with zero for the bitmap, until the columns are
  /// listed.
  std::vector<int> capacities() const;
  /// Whether the numeric kernel takes any node in several pieces.
  bool cuts_nodes() const { return numeric_.first_pieces != nullptr; }

  /// Ends the symbolic phase, and gives C without values.
  const SharedCsr& list_columns(const Place& place, const Pattern& a, const Pattern& b);
  const SharedCsr& pattern() const { return c_; }

  /// The numeric phase, for matrices with the same patterns. It allocates nothing and does not
  /// wait.
  void sum(const Place& place, const Csr& a, const Csr& b, double* values) const;
  /// The same, into a new array.
  SharedCsr evaluate(const Place& place, const Csr& a, const Csr& b) const;

 private:
  /// The nodes that are tried with one size of set; if there is no list, all.
  struct Pass {
    int capacity;
    std::int64_t nodes;
    Pooled<std::int32_t> list{};
    Pooled<std::uint32_t> stash{};
  };

  void run(const Place& place, const Pattern& a, const Pattern& b, const Pass& pass,
           std::int64_t stride = 1) const;
  Pass first_pass(const Place& place, const Pattern& a, const Pattern& b,
                  std::int64_t spare_bytes) const;
  void count_by_kernels(const Place& place, const Pattern& a, const Pattern& b, Pass pass);
  void cut_into_pieces(const Space& space, const Pattern& b);

  int block_ = 1;
  int longest_ = 0;
  Pooled<std::int32_t> counts_;
  std::vector<Pass> passes_;
  Offsets offsets_;
  SharedCsr c_;
  Numeric numeric_{};
  Offsets pieces_;
};

/// Both phases at once. If either factor has no values, neither has the result.
SharedCsr multiply(const Place& place, const SharedCsr& a, const SharedCsr& b);

}  // namespace sptc::detail::spgemm
