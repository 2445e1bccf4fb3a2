// The life of one product, y = op(A) x, from the choice of a method to its report.
#pragma once

#include <sptc/product/spmv_chooser.hpp>
#include <sptc/sparse/csr_copy.hpp>
#include <sptc/sparse/format.hpp>

namespace sptc::detail {

/// Runs the caller's own product, for `tune` to time. It may write to this array, of y's size.
using CsrProduct = std::function<void(void* spare_y)>;

/// Serves both the Kokkos interface and the PETSc plugin, each of which runs `csr` by itself.
class Plan {
 public:
  /// If `csr` does not run where the formats do, `csr_device` says where.
  Plan(Options options, bool transposed, std::string csr_device = {})
      : options_(options), transposed_(transposed), csr_device_(std::move(csr_device)) {}

  void pattern_changed();
  void values_changed();

  /// Whether `prepare` has work to do.
  bool stale() const { return state_ != State::ready; }

  /// From its next analysis on, `auto` takes `sliced` where it would leave one vector to `csr`.
  void insist() { insists_ = true; }

  /// Whether `auto` would rather leave the next product to `csr` than be prepared, since the matrix
  /// has been used too little. If so, the report says that.
  bool postpones(const Problem& problem, const std::string& device);
  /// The same for a matrix that `csr` multiplies on the host, and that a format would upload.
  bool postpones_upload(const Problem& problem);
  /// Says in the report why the caller runs the next product itself, whatever the plan has.
  void bypass(const Problem& problem, const std::string& device, const std::string& reason);

  /// Chooses, builds or refreshes as needed, and then waits for the space if it did any of that.
  /// If the format does not fit in memory, any method settles for `csr`.
  void prepare(const Space& space, const ArrivingCsr& matrix, const CsrProduct& csr_product,
               const Vectors& vectors = {});

  /// Whether `auto` has done enough products to repay a look at dearer formats.
  bool is_due_for_review() const { return has_format() && review_at_ > 0 && missed_ >= review_at_; }
  /// Keeps its format unless a faster one can be built beside it. It then waits for the space.
  void review(const Space& space, const ArrivingCsr& matrix);
  /// For a format that a solver builds on: there is no review of this one.
  void forgo_review() { review_at_ = 0; }
  /// For a benchmark: as if enough products had been done for any review.
  void skip_to_review() { missed_ = std::max(missed_, review_at_); }

  /// Settles for `csr` until the pattern changes, because sptc's kernels cannot serve the caller.
  void decline(const Problem& problem, const std::string& device, const std::string& reason);

  /// False if the caller is to run its own product and `count` it.
  bool has_format() const { return !stale() && format_ != nullptr; }
  /// Also if it awaits new values.
  bool holds_format() const { return format_ != nullptr; }
  /// While it has one. New values are taken in place.
  const std::shared_ptr<Format>& format() const { return format_; }

  /// Returns false, with nothing done, if there is no format. With several vectors it may allocate
  /// work space; if that does not fit, it settles for `csr`.
  bool apply(const Space& space, const Operands& operands);
  void count(const Vectors& vectors = {});

  /// Of all the products in the report, those that `apply` did.
  std::int64_t own_products() const { return own_products_; }
  bool transposed() const { return transposed_; }
  const Options& options() const { return options_; }
  const Report& report() const { return report_; }

 private:
  enum class State { new_pattern, new_values, ready };

  void analyse(const Space& space, const ArrivingCsr& arriving, const CsrProduct& csr_product,
               const Vectors& vectors);
  Request request_for(const Space& space, const ArrivingCsr& arriving) const;
  /// Runs a step that allocates. If it throws, `auto` and `tune` settle for `csr`, and a
  /// forced method does so if memory ran out.
  void attempt(const std::function<void()>& step);
  void describe_format();
  void describe_csr(const Problem& problem, const std::string& device, const std::string& reason);

  Options options_;
  bool transposed_;
  std::string csr_device_;
  bool insists_ = false;
  State state_ = State::new_pattern;
  Problem problem_;  ///< as it was analysed
  std::string device_;
  std::shared_ptr<Format> format_;
  Choice choice_{Method::csr, ""};
  Report report_;
  std::int64_t own_products_ = 0;
  /// Products with the present values, and with those before.
  std::int64_t age_ = 0;
  std::int64_t previous_age_ = 0;
  /// Products with this pattern that would have gained from a format, after its refreshes.
  std::int64_t missed_ = 0;
  std::int64_t uses_of_pattern_ = 0;
  /// The value of `missed_` at which the choice is reviewed; zero for never.
  std::int64_t review_at_ = 0;
};

}  // namespace sptc::detail
