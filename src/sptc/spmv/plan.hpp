// The life of one product, y = op(A) x, from the choice of a method to its report.
#pragma once

#include <sptc/spmv/format.hpp>

namespace sptc::detail {

/// Serves both the Kokkos interface and the PETSc plugin, each of which runs `csr` by itself.
class Plan {
 public:
  Plan(Options options, bool transposed) : options_(options), transposed_(transposed) {}

  void pattern_changed();
  void values_changed();

  /// Whether `prepare` has work to do.
  bool stale() const { return state_ != State::ready; }

  /// Chooses, builds or refreshes as needed, and then waits for the space if it did any of that.
  /// If `auto` finds that its format does not fit in memory, it settles for `csr`.
  void prepare(const Space& space, const Csr& matrix);

  /// Settles for `csr` until the pattern changes, because sptc's kernels cannot serve the caller.
  void decline(const Problem& problem, const std::string& device, const std::string& reason);

  /// After `prepare` or `decline`: false if the caller is to run its own product and `count` it.
  bool has_format() const { return format_ != nullptr; }
  void apply(const Space& space, const Operands& operands);
  void count() { ++report_.products; }

  /// Of all the products in the report, those that `apply` did.
  std::int64_t own_products() const { return own_products_; }
  const Options& options() const { return options_; }
  const Report& report() const { return report_; }

 private:
  enum class State { new_pattern, new_values, ready };

  void analyse(const Space& space, const Csr& matrix);

  Options options_;
  bool transposed_;
  State state_ = State::new_pattern;
  std::unique_ptr<Format> format_;
  Report report_;
  std::int64_t own_products_ = 0;
};

}  // namespace sptc::detail
