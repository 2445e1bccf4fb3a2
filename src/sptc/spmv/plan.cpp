#include <sptc/spmv/plan.hpp>

#include <map>
#include <stdexcept>
#include <utility>

#include <sptc/spmv/methods.hpp>

namespace sptc::detail {

void Plan::pattern_changed() {
  format_.reset();
  state_ = State::new_pattern;
  age_ = previous_age_ = missed_ = 0;
}

void Plan::values_changed() {
  if (state_ == State::ready && format_) state_ = State::new_values;
  if (age_ > 0) previous_age_ = std::exchange(age_, 0);
}

bool Plan::postpones(const Problem& problem, const std::string& device) {
  if (options_.method != Method::automatic || !stale() || !why_only_csr(problem).empty())
    return false;
  if (state_ == State::new_values) {
    if (std::max(age_, previous_age_) >= products_to_repay_refresh) return false;
    const std::int64_t held = report_.extra_bytes;
    describe_csr(problem, device, "the values change too often to repay refreshing another format");
    report_.extra_bytes = held;
    return true;
  }
  if (missed_ >= products_before_setup(problem)) return false;
  describe_csr(problem, device,
               "too few products so far to repay the set-up of another format, which comes after " +
                   std::to_string(products_to_repay_refresh + products_before_setup(problem)) +
                   " with the same values");
  return true;
}

void Plan::prepare(const Space& space, const Csr& matrix, const CsrProduct& csr_product) {
  if (!stale()) return;
  const Region region("sptc::spmv::setup");
  wait_for(space);
  const Kokkos::Timer timer;
  if (state_ == State::new_values && format_->refresh(space, matrix)) {
    ++report_.refreshes;
  } else {
    format_.reset();
    state_ = State::new_pattern;
    analyse(space, matrix, csr_product);
    ++report_.analyses;
  }
  if (format_) describe_format(matrix.pattern.entries);
  wait_for(space);
  report_.setup_seconds += timer.seconds();
  state_ = State::ready;
}

void Plan::analyse(const Space& space, const Csr& matrix, const CsrProduct& csr_product) {
  const Pattern& a = matrix.pattern;
  const Device device = std::visit([](const auto& exec) { return device_of(exec); }, space);
  const Problem problem{transposed_ ? a.columns : a.rows,
                        transposed_ ? a.rows : a.columns,
                        a.entries,
                        matrix.values.element_bytes(),
                        a.indices.element_bytes(),
                        device.gpu,
                        device.capability};
  Request request{space, matrix, transposed_, resolve(options_.precision, problem.scalar_bytes),
                  is_forced(options_.method)};
  std::map<Method, std::unique_ptr<Format>> surveyed;
  const auto candidate = [&](Method method) -> std::unique_ptr<Format>& {
    auto& format = surveyed[method];
    if (!format) format = survey_of(method, request);
    return format;
  };
  try {
    std::unique_ptr<Format> format;
    if (options_.method == Method::tune) {
      format = tune(request, problem, csr_product, choice_);
    } else {
      choice_ = choose(options_.method, request.precision, problem,
                       [&](Method method) { return candidate(method)->survey(); });
      if (choice_.method != Method::csr) format = std::move(candidate(choice_.method));
      surveyed.clear();
      request.shared.reset();
      if (format) format->build(space);
    }
    if (!format) return decline(problem, device.name, choice_.reason);
    format_ = std::move(format);
    report_.device = device.name;
  } catch (const std::invalid_argument&) {
    throw;
  } catch (const std::exception& error) {
    // Kokkos has no exception type for exhausted memory that is the same in all versions.
    if (request.forced) throw;
    const std::string cause = error.what();
    decline(problem, device.name,
            "another format could not be built: " + cause.substr(0, cause.find('\n')));
  }
}

void Plan::decline(const Problem& problem, const std::string& device, const std::string& reason) {
  format_.reset();
  state_ = State::ready;
  describe_csr(problem, device, reason);
}

void Plan::describe_format(std::int64_t entries) {
  report_.method = choice_.method;
  report_.reason = choice_.reason;
  report_.emulated = false;
  report_.underflows = 0;
  report_.bytes_per_entry = static_cast<double>(format_->describe(report_)) /
                            static_cast<double>(std::max<std::int64_t>(entries, 1));
}

void Plan::describe_csr(const Problem& problem, const std::string& device,
                        const std::string& reason) {
  report_.method = Method::csr;
  report_.precision = resolve(Precision::native, problem.scalar_bytes);
  report_.units = "scalar units";
  report_.device = device;
  report_.reason = reason;
  report_.emulated = false;
  report_.bytes_per_entry = static_cast<double>(csr_bytes(problem)) /
                            static_cast<double>(std::max<std::int64_t>(problem.entries, 1));
  report_.extra_bytes = 0;
  report_.underflows = 0;
}

void Plan::count() {
  ++report_.products;
  if (++age_ > products_to_repay_refresh) ++missed_;
}

void Plan::apply(const Space& space, const Operands& operands) {
  format_->apply(space, operands);
  ++own_products_;
  count();
}

}  // namespace sptc::detail
