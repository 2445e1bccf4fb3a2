#include <sptc/product/plan.hpp>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <sptc/core/first_line.hpp>
#include <sptc/product/methods.hpp>
#include <sptc/product/placement.hpp>

namespace sptc::detail {

void Plan::pattern_changed() {
  format_.reset();
  state_ = State::new_pattern;
  age_ = previous_age_ = missed_ = uses_of_pattern_ = 0;
}

void Plan::values_changed() {
  if (state_ == State::ready && format_) state_ = State::new_values;
  if (age_ > 0) previous_age_ = std::exchange(age_, 0);
}

bool Plan::postpones(const Problem& problem, const std::string& device) {
  if (options_.method != Method::automatic || !stale() || !why_only_csr(problem).empty())
    return false;
  // A wide product repays a part of the cost by itself.
  const std::int64_t ahead = weight_of(problem.vectors) - 1;
  if (state_ == State::new_values) {
    const bool is_free = choice_.method == Method::rows && !transposed_;
    if (is_free || std::max(age_ + ahead, previous_age_) >= products_to_repay_refresh) return false;
    bypass(problem, device, "the values change too often to repay refreshing another format");
    return true;
  }
  if (missed_ + ahead >= products_before_setup(problem)) return false;
  describe_csr(problem, device,
               "too few products so far to repay the set-up of another format, which comes after " +
                   std::to_string((products_to_repay_refresh + products_before_setup(problem)) /
                                  (ahead + 1)) +
                   " with the same values");
  return true;
}

bool Plan::postpones_upload(const Problem& problem) {
  // Uploading new values takes less than one product on the host.
  if (options_.method != Method::automatic || state_ != State::new_pattern) return false;
  const std::int64_t needed = products_before_upload(problem);
  if (uses_of_pattern_ + weight_of(problem.vectors) > needed) return false;
  describe_csr(problem, csr_device_,
               "too few products so far to repay a copy on the GPU, which comes after " +
                   std::to_string(needed / weight_of(problem.vectors)));
  return true;
}

void Plan::bypass(const Problem& problem, const std::string& device, const std::string& reason) {
  const std::int64_t held = report_.extra_bytes;
  describe_csr(problem, device, reason);
  report_.extra_bytes = held;
}

void Plan::prepare(const Space& space, const ArrivingCsr& matrix, const CsrProduct& csr_product,
                   const Vectors& vectors) {
  if (!stale()) return;
  const Region region("sptc::spmv::setup");
  wait_for(space);
  const Kokkos::Timer timer;
  bool refreshed = false;
  if (state_ == State::new_values)
    attempt([&] { refreshed = format_->refresh(space, matrix.await()); });
  if (refreshed) {
    ++report_.refreshes;
  } else {
    format_.reset();
    state_ = State::new_pattern;
    analyse(space, matrix, csr_product, vectors);
    ++report_.analyses;
  }
  if (format_) describe_format();
  wait_for(space);
  report_.setup_seconds += timer.seconds();
  state_ = State::ready;
}

void Plan::analyse(const Space& space, const ArrivingCsr& arriving, const CsrProduct& csr_product,
                   const Vectors& vectors) {
  const Csr& matrix = arriving.matrix;
  const Device device = std::visit([](const auto& exec) { return device_of(exec); }, space);
  problem_ = problem_of(matrix, transposed_, device, vectors);
  report_.device = device_ = device.name;
  const Request request = request_for(space, arriving);
  review_at_ = 0;
  attempt([&] {
    arriving.await_pattern();
    auto format = options_.method == Method::tune
                      ? tune(request, problem_, csr_product, choice_)
                      : build_chosen(options_.method, request, problem_, choice_);
    if (!format && insists_ && (!device.gpu || why_too_old(device.capability).empty())) {
      format = build_chosen(Method::sliced, request, problem_, choice_);
      choice_.reason = "sptc's own kernels were asked for";
    }
    if (!format) return decline(problem_, device.name, choice_.reason);
    format_ = std::move(format);
    if (choice_.products_before_review > 0) review_at_ = missed_ + choice_.products_before_review;
  });
}

void Plan::review(const Space& space, const ArrivingCsr& matrix) {
  const Region region("sptc::spmv::setup");
  wait_for(space);
  const Kokkos::Timer timer;
  review_at_ = 0;
  try {
    matrix.await_pattern();
    Choice better = choice_;
    if (auto format =
            build_reviewed(request_for(space, matrix), problem_, format_->survey(), better)) {
      format_ = std::move(format);
      choice_ = better;
      ++report_.analyses;
    }
  } catch (const std::exception& error) {
    choice_.reason += "; no other format could be built beside it: " + first_line(error.what());
  }
  describe_format();
  wait_for(space);
  report_.setup_seconds += timer.seconds();
}

Request Plan::request_for(const Space& space, const ArrivingCsr& arriving) const {
  Request request{space, arriving.matrix, transposed_,
                  resolve(options_.precision, problem_.scalar_bytes), is_forced(options_.method)};
  request.vectors = problem_.vectors;
  request.reorder = request.thorough = options_.reorder;
  request.values_arrive = arriving.values;
  return request;
}

void Plan::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::invalid_argument&) {
    throw;
  } catch (const std::exception& error) {
    // Kokkos has no exception type for exhausted memory that is the same in all versions.
    const bool out_of_memory = std::string_view(error.what()).find("alloc") != std::string::npos;
    if (is_forced(options_.method) && !out_of_memory) throw;
    decline(problem_, report_.device,
            std::string(is_forced(options_.method) ? name(options_.method) : "another format") +
                " could not be built: " + first_line(error.what()));
  }
}

void Plan::decline(const Problem& problem, const std::string& device, const std::string& reason) {
  format_.reset();
  state_ = State::ready;
  describe_csr(problem, device, reason);
}

void Plan::describe_format() {
  report_.method = choice_.method;
  report_.reason = choice_.reason;
  report_.device = device_;
  report_.emulated = false;
  report_.underflows = 0;
  report_.bytes_per_entry = static_cast<double>(format_->describe(report_)) /
                            static_cast<double>(std::max<std::int64_t>(problem_.entries, 1));
}

void Plan::describe_csr(const Problem& problem, const std::string& device,
                        const std::string& reason) {
  report_.method = Method::csr;
  report_.precision = resolve(Precision::native, problem.scalar_bytes);
  report_.units = "scalar units";
  report_.device = csr_device_.empty() ? device : csr_device_;
  report_.reason = reason;
  report_.emulated = false;
  report_.bytes_per_entry = static_cast<double>(csr_bytes(problem)) /
                            static_cast<double>(std::max<std::int64_t>(problem.entries, 1));
  report_.extra_bytes = 0;
  report_.underflows = 0;
}

void Plan::count(const Vectors& vectors) {
  ++report_.products;
  uses_of_pattern_ += weight_of(vectors);
  age_ += weight_of(vectors);
  missed_ += std::clamp<std::int64_t>(age_ - products_to_repay_refresh, 0, weight_of(vectors));
}

bool Plan::apply(const Space& space, const Operands& operands) {
  if (has_format() && operands.vectors.count > 0) {
    attempt([&] {
      const Kokkos::Timer timer;
      if (!format_->reserve(space, operands)) return;
      describe_format();
      report_.setup_seconds += timer.seconds();
    });
  }
  if (!has_format()) return false;
  if (report_.method == Method::csr) describe_format();
  apply_format(*format_, space, operands);
  ++own_products_;
  count(operands.vectors);
  return true;
}

}  // namespace sptc::detail
