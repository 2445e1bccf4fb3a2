#include <sptc/spmv/chooser.hpp>

#include <cmath>
#include <stdexcept>

namespace sptc::detail {
namespace {

/// Below this, a product takes little more than its launch, and no set-up is repaid.
constexpr std::int64_t least_entries = 100'000;
/// The share of CSR's traffic that a format must stay under.
constexpr double traffic_to_win = 1.0;

std::string percent(double ratio) { return std::to_string(std::lround(100 * ratio)) + "%"; }

}  // namespace

std::int64_t csr_bytes(const Problem& problem) {
  return problem.entries * (problem.scalar_bytes + problem.index_bytes) +
         problem.rows * problem.index_bytes;
}

Choice choose(Method requested, const Problem& problem,
              const std::function<Survey(Method)>& survey) {
  parse_method(name(requested), Operation::spmv);
  const std::string age = why_too_old(problem.capability);
  const bool too_old = problem.gpu && !age.empty();
  if (requested == Method::strips && too_old) {
    throw std::invalid_argument("sptc: " + age + "; the methods that run here are auto and csr");
  }
  if (requested != Method::automatic) return {requested, "it was asked for"};
  if (!problem.gpu) return {Method::csr, "the matrix is on the host, which has no tensor cores"};
  if (too_old) return {Method::csr, age};
  if (problem.entries < least_entries) {
    return {Method::csr, "fewer than " + std::to_string(least_entries) +
                             " entries would not repay the set-up of another format"};
  }
  const Survey strips = survey(Method::strips);
  const std::int64_t vectors = (problem.rows + problem.columns) * problem.scalar_bytes;
  const double traffic = static_cast<double>(strips.product_bytes + vectors) /
                         static_cast<double>(csr_bytes(problem) + vectors);
  const bool wins = traffic < traffic_to_win;
  return {wins ? Method::strips : Method::csr, std::string("strips ") +
                                                   (wins ? "moves " : "would move ") +
                                                   percent(traffic) + " of the bytes of csr"};
}

}  // namespace sptc::detail
