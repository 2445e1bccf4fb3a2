// A cycle's own copy of a sequential matrix, in a format whose products take updates.
#pragma once

#include <sptc/multigrid/operator.hpp>
#include <sptc/multigrid/values.hpp>
#include <sptc/product/spmv_chooser.hpp>
#include <sptc/sparse/format.hpp>

namespace sptc::detail::multigrid {

enum class Kernel {
  automatic,       ///< the fastest that takes updates
  csr,             ///< a thread for each row, which suits a few short rows
  csr_correction,  ///< the same, adding to the results of a product with the same operands
};

class WorkMatrix final : public Operator {
 public:
  /// Builds, or takes new values if the pattern is as before. Waits.
  void prepare(const Space& space, const Csr& matrix, bool transposed, Kernel kernel,
               const Storage& storage, bool same_pattern);
  /// In place of that: uses a format that another keeps up to date, and that takes updates.
  void borrow(std::shared_ptr<Format> format, const Report& report);
  void apply(const Space& space, const Operands& operands) override;
  std::int64_t dot_parts() const { return format_->dot_parts(); }
  void release() { format_.reset(); }

  const Report& report() const { return report_; }

 private:
  void analyse(const Space& space, const Csr& matrix, bool transposed, Kernel kernel);

  std::shared_ptr<Format> format_;
  int scalar_bytes_ = 0;
  bool in_halves_ = false;
  Choice choice_{Method::csr, ""};
  Report report_;
};

}  // namespace sptc::detail::multigrid
