// The values of a sweep, in the least room that they need.
#pragma once

#include <sptc/core/pooled_patterns.hpp>
#include <sptc/sweeps/launch.hpp>

namespace sptc::detail::sweeps {

class StoredValues {
 public:
  /// Gives room for doubles, which the caller fills before it calls `settle`.
  double* open(const Space& space, std::int64_t count);
  /// If they are few numbers, as with constant coefficients, it keeps only a byte that names each.
  /// Waits.
  void settle(const Space& space);
  /// Whether `view` may round them to floats. The first such call after `settle` allocates and
  /// waits. They stay as they are if one would leave the range.
  void allow_floats(const Space& space, bool allowed);

  Values view() const;
  std::int64_t bytes() const { return doubles_.bytes() + floats_.bytes() + codes_.bytes(); }

 private:
  Pooled<double> doubles_;
  Pooled<float> floats_;
  Pooled<std::uint8_t> codes_;
  /// The bits of the numbers that the codes name.
  Pooled<std::uint64_t> table_;
  bool has_tried_floats_ = false;
  bool allows_floats_ = false;
};

}  // namespace sptc::detail::sweeps
