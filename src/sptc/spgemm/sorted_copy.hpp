// Makes any matrix fit to be a right factor.
#pragma once

#include <sptc/spgemm/product.hpp>

namespace sptc::detail::spgemm {

/// Strictly, in each row.
bool columns_ascend(const Space& space, const Pattern& a);

/// A matrix with its columns sorted and its repeats summed: its product with the identity.
class SortedCopy {
 public:
  SortedCopy(const Space& space, const Pattern& a);

  const SharedCsr& pattern() const { return product_.pattern(); }
  /// For a matrix with the same pattern.
  SharedCsr of(const Space& space, const Csr& a) const {
    return product_.evaluate({space}, a, identity_);
  }

 private:
  SharedCsr identity_;
  Product product_;
};

}  // namespace sptc::detail::spgemm
