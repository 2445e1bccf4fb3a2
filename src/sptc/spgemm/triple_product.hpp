// C = R A P, with a bound on the memory for the product in between.
#pragma once

#include <optional>

#include <sptc/spgemm/product.hpp>

namespace sptc::detail::spgemm {

/// It forms A P, and keeps that pattern. If that would take more than `work_bytes` and as much
/// again as C, it goes through R in slabs of rows instead, as (R A) P, and finds their patterns
/// anew each time. The columns of A and of P must ascend.
class TripleProduct {
 public:
  TripleProduct(const Place& place, const Pattern& r, const Pattern& a, const Pattern& p,
                std::int64_t work_bytes);

  const SharedCsr& pattern() const { return c_; }
  std::int64_t slabs() const {
    return cuts_.empty() ? 0 : static_cast<std::int64_t>(cuts_.size()) - 1;
  }
  int block() const { return right_ ? right_->block() : 1; }

  /// Returns A P, if it was formed.
  SharedCsr sum(const Place& place, const Csr& r, const Csr& a, const Csr& p, double* values) const;

 private:
  /// A slab's first row, and the entries before it in R and in C.
  struct Cut {
    std::int64_t row;
    std::int64_t in_r;
    std::int64_t in_c = 0;
  };

  void cut(const Place& place, const Pattern& r, const Pattern& a, std::int64_t work_bytes);
  void list_by_slabs(const Place& place, const Pattern& r, const Pattern& a, const Pattern& p);
  Csr slab(const Csr& r, std::size_t number) const;

  std::optional<Product> right_;
  std::optional<Product> whole_;
  std::vector<Cut> cuts_;
  SharedCsr c_;
};

}  // namespace sptc::detail::spgemm
