// A product of two or three matrices, any of them transposed, on any number of ranks. Each rank
// fetches the rows that its own meet, and the rest is local.
#pragma once

#include <sptc/sparse/rank_rows.hpp>
#include <sptc/spgemm/triple_product.hpp>

namespace sptc::detail::spgemm {

struct Factor {
  RankRows matrix;
  bool is_transposed = false;
};

/// Both phases are collective. On one rank, its work space is at most 1.5 times the memory of the
/// factors and the result. The columns in all factors but the first must ascend.
class Chain {
 public:
  /// The symbolic phase, which needs no values.
  Chain(const Place& place, const Ranks& ranks, std::vector<Factor> factors);

  /// Without values.
  const RankRows& pattern() const { return c_; }
  /// The numeric phase, for factors with the same patterns.
  void sum(const Place& place, const Ranks& ranks, const std::vector<Factor>& factors,
           double* values);
  /// The same, into a new array.
  RankRows evaluate(const Place& place, const Ranks& ranks, const std::vector<Factor>& factors);

  /// From now on, a numeric phase leaves its work space to the next, which on a GPU spares that the
  /// mapping of memory.
  void keep_work_space() { keeps_work_space_ = true; }

  /// For reports, such as "in blocks of 3 x 3".
  std::string describe() const;

 private:
  std::vector<RankRows> local_factors(const Space& space, const Ranks& ranks,
                                      const std::vector<Factor>& factors);

  std::array<std::optional<Transpose>, 3> transposes_;
  std::optional<Product> of_two_;
  std::optional<TripleProduct> of_three_;
  RankRows c_;
  bool keeps_work_space_ = false;
  std::vector<Pooled<double>> work_space_;
};

/// Both phases at once. If any factor has no values, neither has the result.
RankRows multiply(const Place& place, const Ranks& ranks, const std::vector<Factor>& factors);

}  // namespace sptc::detail::spgemm
