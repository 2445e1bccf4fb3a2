// A cycle's own copy of a sequential matrix, for its products with blocks.
#pragma once

#include <sptc/multigrid/operator.hpp>
#include <sptc/multigrid/values.hpp>
#include <sptc/sparse/format.hpp>
#include <sptc/sparse/shared_csr.hpp>

namespace sptc::detail::multigrid {

class BlockMatrix {
 public:
  /// For blocks of at most this width. A `method` of SpMM is taken wherever it has the precision.
  /// Waits.
  BlockMatrix(const Space& space, const Csr& matrix, bool transposed, const Storage& storage,
              int width, Method method);

  /// It neither waits nor allocates.
  void apply(const Space& space, const BlockOperands& operands, bool adds = false) const;
  /// Of the products that round x, if there are any.
  const Report& report() const { return report_; }

 private:
  std::unique_ptr<Format> build(const Space& space, Method method, Precision precision, int width);

  SharedCsr rows_;
  StoredValues stored_;
  /// Without either, a plain loop goes over the rows.
  std::unique_ptr<Format> exact_;
  std::unique_ptr<Format> rounding_;
  Report report_;
};

}  // namespace sptc::detail::multigrid
