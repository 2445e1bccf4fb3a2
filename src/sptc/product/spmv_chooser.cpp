#include <sptc/product/spmv_chooser.hpp>

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace sptc::detail {
namespace {

/// With fewer, the host's own product runs from its caches.
constexpr std::int64_t least_host_entries = 20'000;

/// The methods that the counts do not rule out, the most promising first.
std::vector<std::pair<Speed, Method>> candidates_for(const Problem& problem, Precision precision,
                                                     const MethodDefinitions& methods) {
  std::vector<std::pair<Speed, Method>> candidates;
  for (const auto& [method, definition] : methods) {
    if (definition.best_speed == nullptr || precision < definition.highest_precision) continue;
    const Speed speed = definition.best_speed(problem, precision);
    if (speed != Speed::declined) candidates.emplace_back(speed, method);
  }
  std::sort(candidates.begin(), candidates.end());
  return candidates;
}

}  // namespace

void check_precision(Method requested, Precision precision, Operation operation,
                     const MethodDefinitions& methods) {
  const auto can_give = [&](Method method) {
    return methods.count(method) == 0 || precision >= methods.at(method).highest_precision;
  };
  if (can_give(requested)) return;
  std::string able;
  for (const Method method : methods_of(operation)) {
    if (can_give(method)) able += (able.empty() ? "" : ", ") + std::string(name(method));
  }
  throw std::invalid_argument(std::string("sptc: ") + name(requested) + " cannot give precision " +
                              name(precision) + ", since its units have none above " +
                              name(methods.at(requested).highest_precision) +
                              "; the methods that can are " + able);
}

std::string why_only_csr(const Problem& problem) {
  if (problem.gpu) return why_too_old(problem.capability);
  if (problem.vectors.count > 0)
    return "on the host, no other method is faster with several vectors";
  if (problem.entries >= least_host_entries) return "";
  return "on the host, fewer than " + std::to_string(least_host_entries) +
         " entries would not repay the set-up of another format";
}

std::optional<Choice> settled_choice(Method requested, const Problem& problem) {
  if (is_forced(requested)) {
    const std::string age = problem.gpu ? why_too_old(problem.capability) : "";
    if (requested != Method::csr && !age.empty())
      throw std::invalid_argument("sptc: " + age + "; the methods that run here are auto and csr");
    return Choice{requested, "it was asked for"};
  }
  if (std::string reason = why_only_csr(problem); !reason.empty())
    return Choice{Method::csr, reason};
  return std::nullopt;
}

Choice choose(Method requested, Precision precision, const Problem& problem,
              const std::function<Survey(Method)>& survey,
              const std::function<std::optional<Survey>(Method)>& sample,
              const MethodDefinitions& methods) {
  parse_method(name(requested), Operation::spmv);
  check_precision(requested, precision, Operation::spmv, methods);
  if (const auto choice = settled_choice(requested, problem)) return *choice;

  const auto estimate_of = [&](Method method) {
    const auto estimate = methods.at(method).estimate;
    if (const std::optional<Survey> guess = sample ? sample(method) : std::nullopt) {
      Estimate hope = estimate(problem, precision, [&] { return *guess; });
      if (hope.speed == Speed::declined) return hope;
    }
    return estimate(problem, precision, [&] { return survey(method); });
  };
  Method chosen = Method::csr;
  Estimate best;
  std::string refusals;
  for (const auto& candidate : candidates_for(problem, precision, methods)) {
    if (best.speed < candidate.first) break;
    const Method method = candidate.second;
    const Estimate estimate = estimate_of(method);
    if (estimate.speed == Speed::declined) {
      if (!estimate.reason.empty()) refusals += (refusals.empty() ? "" : "; ") + estimate.reason;
    } else if (std::tie(estimate.speed, estimate.product_bytes, method) <
               std::tie(best.speed, best.product_bytes, chosen)) {
      best = estimate;
      chosen = method;
    }
  }
  if (chosen != Method::csr) return {chosen, best.reason};
  return {Method::csr, refusals.empty() ? "no other method applies" : refusals};
}

int products_before_setup(const Problem& problem) {
  // A GPU's set-up has a fixed cost, in allocations and waits.
  return 10 + (problem.gpu ? static_cast<int>(20'000'000 / (problem.entries + 500'000)) : 0);
}

int products_before_review(const Problem& problem, const Survey& built) {
  // `strips` sorts rows by their length, but needs a large matrix to make up for its own overhead.
  const bool may_gain = problem.gpu && !has_slow_fp64(problem.capability) &&
                        problem.entries >= 10'000'000 && built.steps_per_entry >= 1.5 &&
                        built.value_bytes == 8;
  return may_gain ? 1000 : 0;
}

std::optional<Choice> review(const Problem& problem, const Survey& built,
                             const std::function<Survey(Method)>& survey) {
  // `sliced` has a kernel with more warps for short rows, which hides most of their steps.
  const double allowance = problem.entries < 6 * problem.rows ? 1 : 1.055;
  if (static_cast<double>(survey(Method::strips).product_bytes) >
      allowance * static_cast<double>(built.product_bytes))
    return std::nullopt;
  return Choice{Method::strips, "rows of uneven length would leave many lanes of sliced idle"};
}

}  // namespace sptc::detail
