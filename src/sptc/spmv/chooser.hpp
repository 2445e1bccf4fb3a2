// Which method serves a matrix: pure functions of counts.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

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
};

/// What a method's format would cost.
struct Survey {
  std::int64_t product_bytes = 0;  ///< matrix data read by one product
};

struct Choice {
  Method method;
  std::string reason;
};

/// The matrix data that one CSR product reads.
std::int64_t csr_bytes(const Problem& problem);

/// Calls `survey` only for methods whose cost could change the choice. Throws
/// std::invalid_argument if a forced method cannot run.
Choice choose(Method requested, const Problem& problem,
              const std::function<Survey(Method)>& survey);

}  // namespace sptc::detail
