#include <sptc/product/methods.hpp>

#include <iomanip>
#include <map>
#include <sstream>

#include <sptc/product/spmm_chooser.hpp>
#include <sptc/spmm/sample.hpp>

namespace sptc::detail {
namespace {

/// The best of three batches, after a warm-up.
double seconds_for(const Space& space, const std::function<void()>& product) {
  constexpr int batch = 3;
  double least = HUGE_VAL;
  product();
  for (int round = 0; round < 3; ++round) {
    wait_for(space);
    const Kokkos::Timer timer;
    for (int i = 0; i < batch; ++i) product();
    wait_for(space);
    least = std::min(least, timer.seconds() / batch);
  }
  return least;
}

bool is_worth_timing(Method method, const Request& request, const Problem& problem) {
  const MethodDefinition& definition = own_methods().at(method);
  if (problem.gpu ? !why_too_old(problem.capability).empty() : definition.emulated_on_host)
    return false;
  if (problem.gpu && definition.runs_on != nullptr && !definition.runs_on(problem.capability))
    return false;
  if (request.precision < definition.highest_precision) return false;
  if (request.vectors.count == 0) return !is_spmm_only(method);
  return is_spmm_only(method) || request.vectors.are_columns();
}

/// Zeros, for a vector or a dense matrix of that many rows.
std::shared_ptr<void> trial_operand(const Space& space, std::int64_t rows, std::int64_t columns,
                                    Strides strides, int element_bytes) {
  const std::int64_t last = std::max<std::int64_t>(rows - 1, 0) * strides.row +
                            std::max<std::int64_t>(columns - 1, 0) * strides.column;
  const std::int64_t bytes = (last + 1) * element_bytes;
  return std::visit(
      [&](const auto& exec) -> std::shared_ptr<void> {
        using View = Kokkos::View<char*, typename std::decay_t<decltype(exec)>::memory_space>;
        const auto view = std::make_shared<View>(
            Kokkos::view_alloc(exec, std::string("sptc::spmv::tune")), bytes);
        return {view, view->data()};
      },
      space);
}

}  // namespace

void apply_format(const Format& format, const Space& space, const Operands& operands) {
  if (operands.vectors.count == 0 || format.takes_several()) return format.apply(space, operands);
  for (std::int64_t c = 0; c < operands.vectors.count; ++c) {
    Operands column = operands.columns(c, 1, operands.vectors.x_bytes);
    column.vectors = {};
    format.apply(space, column);
  }
}

Problem problem_of(const Csr& matrix, bool transposed, const Device& device,
                   const Vectors& vectors) {
  const Pattern& a = matrix.pattern;
  return {transposed ? a.columns : a.rows,
          transposed ? a.rows : a.columns,
          a.entries,
          matrix.values.element_bytes(),
          a.indices.element_bytes(),
          device.gpu,
          device.capability,
          vectors};
}

std::unique_ptr<Format> survey_of(Method method, Request& request) {
  return own_methods().at(method).survey(request);
}

std::unique_ptr<Format> build_chosen(Method requested, Request request, const Problem& problem,
                                     Choice& choice) {
  std::map<Method, std::unique_ptr<Format>> surveyed;
  const auto candidate = [&](Method method) -> std::unique_ptr<Format>& {
    auto& format = surveyed[method];
    if (!format) format = survey_of(method, request);
    return format;
  };
  const auto survey = [&](Method method) { return candidate(method)->survey(); };
  const auto sample = [&](Method method) -> std::optional<Survey> {
    const auto guess = own_methods().at(method).sample;
    if (problem.gpu || guess == nullptr) return std::nullopt;
    wait_for(request.space);
    return guess(request.await_values(), request.transposed, request.precision);
  };
  choice = request.vectors.count == 0
               ? choose(requested, request.precision, problem, survey, sample)
               : spmm::choose(
                     requested, request.precision, problem, survey,
                     [&] { return spmm::sample_sharing(request, true); }, request.thorough);
  if (choice.method == Method::csr) return nullptr;
  request.reorder = request.reorder || choice.reorders;
  std::unique_ptr<Format> format = std::move(candidate(choice.method));
  surveyed.clear();
  request.shared.reset();
  format->build(request.space);
  if (requested == Method::automatic && request.vectors.count == 0)
    choice.products_before_review = products_before_review(problem, format->survey());
  return format;
}

std::unique_ptr<Format> build_reviewed(Request request, const Problem& problem, const Survey& built,
                                       Choice& choice) {
  if (request.vectors.count > 0) {
    request.thorough = true;
    return build_chosen(Method::automatic, request, problem, choice);
  }
  std::unique_ptr<Format> format;
  const auto survey = [&](Method method) {
    format = survey_of(method, request);
    return format->survey();
  };
  const std::optional<Choice> better = review(problem, built, survey);
  if (!better) return nullptr;
  request.shared.reset();
  format->build(request.space);
  choice = *better;
  return format;
}

std::unique_ptr<Format> tune(Request request, const Problem& problem, const CsrProduct& csr_product,
                             Choice& choice) {
  const Space& space = request.space;
  const Vectors& v = request.vectors;
  const auto x = trial_operand(space, problem.columns, v.count, v.x, problem.scalar_bytes);
  const auto y = trial_operand(space, problem.rows, v.count, v.y, problem.scalar_bytes);
  const Operands operands{1, x.get(), 0, y.get(), y.get(), v};
  double least = seconds_for(space, [&] { csr_product(y.get()); });
  std::ostringstream times;
  times << std::fixed << std::setprecision(1) << "in microseconds, csr took " << 1e6 * least;
  choice.method = Method::csr;
  std::unique_ptr<Format> best;
  for (const auto& [method, definition] : own_methods()) {
    if (!is_worth_timing(method, request, problem)) continue;
    request.shared.reset();
    std::unique_ptr<Format> format = definition.survey(request);
    if (!format->survey().applies) continue;
    format->build(space);
    format->reserve(space, operands);
    const double seconds = seconds_for(space, [&] { apply_format(*format, space, operands); });
    times << ", " << name(method) << ' ' << 1e6 * seconds;
    if (seconds >= least) continue;
    least = seconds;
    best = std::move(format);
    choice.method = method;
  }
  choice.reason = times.str();
  return best;
}

}  // namespace sptc::detail
