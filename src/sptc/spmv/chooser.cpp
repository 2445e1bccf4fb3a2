#include <sptc/spmv/chooser.hpp>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace sptc::detail {
namespace {

/// With fewer, the host's own product runs from its caches.
constexpr std::int64_t least_host_entries = 20'000;
/// With fewer, a thread for each row would leave most of a GPU idle.
constexpr std::int64_t least_rows_for_patterns = 100'000;
/// With fewer, a GPU's product is mostly its launch.
constexpr std::int64_t least_entries_for_strips = 1'000'000;

double traffic_of(double matrix_bytes, const Problem& problem) {
  const auto vectors = static_cast<double>((problem.rows + problem.columns) * problem.scalar_bytes);
  return (matrix_bytes + vectors + 1) / (static_cast<double>(csr_bytes(problem)) + vectors + 1);
}

Choice taken(Method method, double matrix_bytes, const Problem& problem) {
  return {method, std::string(name(method)) + " moves about " +
                      std::to_string(std::lround(100 * traffic_of(matrix_bytes, problem))) +
                      "% of the bytes of csr"};
}

/// From what `sliced` found, since the survey of `strips` is most of its set-up. It scales each row
/// by itself, and so can always store the precision's own type.
double strips_bytes(Precision precision, const Problem& problem, const Survey& sliced) {
  const int value_bytes = precision == Precision::tf32 ? 4 : precision > Precision::tf32 ? 2 : 8;
  const auto shared =
      static_cast<double>(std::min(sliced.repeated_columns, 2 * problem.entries / 3));
  return static_cast<double>(problem.entries * (value_bytes + 2) + 2 * problem.rows) - 2 * shared;
}

}  // namespace

std::int64_t csr_bytes(const Problem& problem) {
  return problem.entries * (problem.scalar_bytes + problem.index_bytes) +
         problem.rows * problem.index_bytes;
}

std::string why_only_csr(const Problem& problem) {
  if (problem.gpu) return why_too_old(problem.capability);
  if (problem.entries >= least_host_entries) return "";
  return "on the host, fewer than " + std::to_string(least_host_entries) +
         " entries would not repay the set-up of another format";
}

Choice choose(Method requested, Precision precision, const Problem& problem,
              const std::function<Survey(Method)>& survey) {
  // It takes longer to set up, and is less even in its speed.
  constexpr double strips_handicap = 1.15;
  parse_method(name(requested), Operation::spmv);
  if (is_forced(requested)) {
    const std::string age = problem.gpu ? why_too_old(problem.capability) : "";
    if (requested != Method::csr && !age.empty())
      throw std::invalid_argument("sptc: " + age + "; the methods that run here are auto and csr");
    return {requested, "it was asked for"};
  }
  if (std::string reason = why_only_csr(problem); !reason.empty()) return {Method::csr, reason};

  Survey patterns;
  if (!problem.gpu || problem.rows >= least_rows_for_patterns) patterns = survey(Method::patterns);
  auto least = static_cast<double>(patterns.product_bytes);
  if (patterns.applies && patterns.value_bytes == 0 && traffic_of(least, problem) < 0.5)
    return taken(Method::patterns, least, problem);
  if (!problem.gpu)
    return {Method::csr, "on the host, another format pays only where whole rows repeat"};

  const Survey sliced = survey(Method::sliced);
  Method best = Method::patterns;
  if (!patterns.applies || sliced.product_bytes <= patterns.product_bytes) {
    best = Method::sliced;
    least = static_cast<double>(sliced.product_bytes);
  }
  const double strips = strips_bytes(precision, problem, sliced);
  if (problem.entries >= least_entries_for_strips &&
      strips_handicap * traffic_of(strips, problem) < traffic_of(least, problem))
    return taken(Method::strips, strips, problem);
  return taken(best, least, problem);
}

int products_before_setup(const Problem& problem) {
  // A GPU's set-up has a fixed cost, in allocations and waits.
  return 10 + (problem.gpu ? static_cast<int>(20'000'000 / (problem.entries + 500'000)) : 0);
}

}  // namespace sptc::detail
