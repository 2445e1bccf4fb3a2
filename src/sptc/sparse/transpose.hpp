// An explicit transpose, whose values can be gathered again.
#pragma once

#include <sptc/sparse/shared_csr.hpp>

namespace sptc::detail {

class Transpose {
 public:
  /// Of `count` columns from the `first`. Its rows ascend. Throws std::length_error if the matrix
  /// has 2^32 entries.
  Transpose(const Space& space, const Pattern& a, std::int64_t first, std::int64_t count);
  Transpose(const Space& space, const Pattern& a) : Transpose(space, a, 0, a.columns) {}

  /// With a new array for these values of the original, unless they are null.
  SharedCsr with(const Space& space, const ValueArray& values) const;
  const Pattern& pattern() const { return matrix_.pattern; }
  /// For each entry, its place in the original.
  const Pooled<std::uint32_t>& origin() const { return origin_; }

 private:
  SharedCsr matrix_;
  Pooled<std::uint32_t> origin_;
};

}  // namespace sptc::detail
