// What every SpMV method of sptc's own offers.
#pragma once

#include <memory>

#include <sptc/detail/csr.hpp>
#include <sptc/detail/space.hpp>
#include <sptc/report.hpp>
#include <sptc/spmv/chooser.hpp>

namespace sptc::detail {

/// One matrix in one method's format. A new object has only surveyed the pattern; `build` and then
/// `refresh` make it ready. Each call must name the same kind of execution space as the survey.
class Format {
 public:
  Format() = default;
  Format(const Format&) = delete;
  Format& operator=(const Format&) = delete;
  virtual ~Format() = default;

  virtual Survey survey() const = 0;
  /// The last call that reads the pattern.
  virtual void build(const Space& space) = 0;
  virtual void refresh(const Space& space, ValueArray values) = 0;
  /// Does not wait for the GPU, allocate or copy.
  virtual void apply(const Space& space, const Operands& operands) const = 0;
  /// Fills in precision, units, emulated, bytes_per_entry, extra_bytes and underflows.
  virtual void describe(Report& report) const = 0;
};

}  // namespace sptc::detail
