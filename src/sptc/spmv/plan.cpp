#include <sptc/spmv/plan.hpp>

#include <map>
#include <stdexcept>

#include <sptc/spmv/strips/strips.hpp>

namespace sptc::detail {
namespace {

using SurveyFunction = std::unique_ptr<Format> (*)(const Space&, const Pattern&, bool, Precision);

/// The methods of sptc's own.
SurveyFunction survey_function(Method method) {
  static const std::map<Method, SurveyFunction> methods{
      {Method::strips, strips::survey},
  };
  return methods.at(method);
}

void wait_for(const Space& space) {
  std::visit([](const auto& exec) { exec.fence(); }, space);
}

}  // namespace

void Plan::pattern_changed() {
  format_.reset();
  state_ = State::new_pattern;
}

void Plan::values_changed() {
  if (state_ == State::ready && format_) state_ = State::new_values;
}

void Plan::prepare(const Space& space, const Csr& matrix) {
  if (!stale()) return;
  const Region region("sptc::spmv::setup");
  wait_for(space);
  const Kokkos::Timer timer;
  if (state_ == State::new_pattern) {
    analyse(space, matrix);
    ++report_.analyses;
  } else {
    format_->refresh(space, matrix.values);
    ++report_.refreshes;
  }
  if (format_) format_->describe(report_);
  wait_for(space);
  report_.setup_seconds += timer.seconds();
  state_ = State::ready;
}

void Plan::analyse(const Space& space, const Csr& matrix) {
  const Pattern& a = matrix.pattern;
  const Device device = std::visit([](const auto& exec) { return device_of(exec); }, space);
  const Problem problem{transposed_ ? a.columns : a.rows,
                        transposed_ ? a.rows : a.columns,
                        a.entries,
                        matrix.values.element_bytes(),
                        a.indices.element_bytes(),
                        device.gpu,
                        device.capability};
  const Precision precision = resolve(options_.precision, problem.scalar_bytes);
  std::map<Method, std::unique_ptr<Format>> surveyed;
  const auto candidate = [&](Method method) -> std::unique_ptr<Format>& {
    auto& format = surveyed[method];
    if (!format) format = survey_function(method)(space, a, transposed_, precision);
    return format;
  };
  try {
    const Choice choice =
        choose(options_.method, problem, [&](Method m) { return candidate(m)->survey(); });
    if (choice.method == Method::csr) return decline(problem, device.name, choice.reason);
    auto& format = candidate(choice.method);
    format->build(space);
    format->refresh(space, matrix.values);
    format_ = std::move(format);
    report_.method = choice.method;
    report_.device = device.name;
    report_.reason = choice.reason;
  } catch (const std::invalid_argument&) {
    throw;
  } catch (const std::exception& error) {
    // Kokkos has no exception type for exhausted memory that is the same in all versions.
    if (options_.method != Method::automatic) throw;
    const std::string cause = error.what();
    decline(problem, device.name,
            "another format could not be built: " + cause.substr(0, cause.find('\n')));
  }
}

void Plan::decline(const Problem& problem, const std::string& device, const std::string& reason) {
  format_.reset();
  state_ = State::ready;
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

void Plan::apply(const Space& space, const Operands& operands) {
  format_->apply(space, operands);
  ++own_products_;
  count();
}

}  // namespace sptc::detail
