// Which method serves a matrix, and from when on: pure functions of counts.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <sptc/detail/csr.hpp>
#include <sptc/detail/requests.hpp>

namespace sptc::detail {

/// The counts of op(A), and where it is.
struct Problem {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;
  int scalar_bytes = 8;
  int index_bytes = 4;
  bool gpu = false;
  int capability = 0;  ///< 90 for sm_90
  Vectors vectors{};
};

/// What a method's format would cost.
struct Survey {
  bool applies = false;
  std::int64_t product_bytes = 0;  ///< matrix data read by one product
  int value_bytes = 0;             ///< of a stored value; 0 if there are none
};

struct Choice {
  Method method;
  std::string reason;
};

/// The matrix data that one CSR product reads.
std::int64_t csr_bytes(const Problem& problem);

/// Why `auto` takes `csr` whatever the entries are; empty if that depends on them.
std::string why_only_csr(const Problem& problem);

/// The choice, if the matrix's entries have no say in it. Throws std::invalid_argument if a forced
/// method cannot run.
std::optional<Choice> settled_choice(Method requested, const Problem& problem);

/// Calls `survey` only for methods whose cost could change the choice. Throws
/// std::invalid_argument if a forced method cannot run. It treats `tune` as `auto`.
Choice choose(Method requested, Precision precision, const Problem& problem,
              const std::function<Survey(Method)>& survey);

/// What a product counts for in the two numbers below.
constexpr std::int64_t weight_of(const Vectors& vectors) { return 1 + vectors.count / 4; }

/// Values must last for this many products to repay a refresh.
constexpr int products_to_repay_refresh = 6;

/// How many further products `auto` leaves to `csr` before it sets a format up.
int products_before_setup(const Problem& problem);

}  // namespace sptc::detail
