// Incomplete factors with fill, or in another order, are those without fill of another matrix: the
// permuted one, with zeros where the fill is to be.
#pragma once

#include <sptc/sparse/shared_csr.hpp>

namespace sptc::detail::sweeps {

/// The other matrix's pattern, on the host.
struct FillPattern {
  /// Row i and column j are the original's `row_order[i]` and `column_order[j]`. Fill has the level
  /// of the two entries that make it, plus one. Throws if a row has no diagonal entry then.
  FillPattern(const Pattern& a, std::vector<std::int32_t> row_order,
              std::vector<std::int32_t> column_order, int levels);

  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> columns;
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> indices;
  /// For each entry its place in the original's row, or -1.
  std::vector<std::int32_t> origins;
};

class FilledMatrix {
 public:
  FilledMatrix(const Space& space, const FillPattern& pattern);

  const Pattern& pattern() const { return matrix_.pattern; }
  /// With a new array for these values of the original.
  SharedCsr with(const Space& space, const Csr& a) const;

  /// Solves with the original, or its transpose, through `solve(b, x)` for the other matrix.
  template <class Solve>
  void solve(const Space& space, bool transposed, const double* b, double* x,
             const Solve& solve) const {
    permute(space, transposed ? columns_ : rows_, false, b, x);
    solve(x, work_.data());
    permute(space, transposed ? rows_ : columns_, true, work_.data(), x);
  }

  static void permute(const Space& space, const Pooled<std::int32_t>& order, bool back,
                      const double* from, double* to);

 private:
  SharedCsr matrix_;
  Pooled<std::int32_t> rows_;
  Pooled<std::int32_t> columns_;
  Pooled<std::int32_t> origins_;
  Pooled<double> work_;
};

}  // namespace sptc::detail::sweeps
