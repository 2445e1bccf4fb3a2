// What stands behind sptc's public sparse products: the checks at the door, and the contents of a
// handle.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <sptc/core/space.hpp>
#include <sptc/sparse/csr.hpp>

namespace sptc {

class SpgemmHandle;

/// The texts are for people to read; their wording may change.
struct SpgemmReport {
  std::string method;  ///< by rows, in blocks or in slabs; empty without a symbolic phase
  std::string device;
  int sorted_copies = 0;  ///< of factors whose columns do not ascend
  std::int64_t entries = 0;
  double symbolic_seconds = 0;
  std::int64_t products = 0;  ///< the numeric phases since
};

/// A few lines of text, each ending in a newline.
std::string to_string(const SpgemmReport& report);

namespace detail {

struct SpgemmOperand {
  Csr matrix;
  bool is_transposed;
  /// The lengths of its Views.
  std::int64_t offsets;
  std::int64_t values;
};

std::vector<SpgemmOperand> galerkin_factors(const SpgemmOperand& a, const SpgemmOperand& p);

class SpgemmState {
 public:
  SpgemmState();
  SpgemmState(const SpgemmState&) = delete;
  SpgemmState& operator=(const SpgemmState&) = delete;
  ~SpgemmState();

  /// It writes the result's pattern to the arrays that `allocate` makes for one of that size.
  void symbolic(const Space& space, const std::vector<SpgemmOperand>& factors,
                std::int64_t most_entries, const std::function<Pattern(const Pattern&)>& allocate);
  void numeric(const Space& space, const std::vector<SpgemmOperand>& factors,
               const SpgemmOperand& result);

  SpgemmReport report() const;

 private:
  struct Analysis;
  std::unique_ptr<Analysis> analysis_;
};

SpgemmState& state_of(SpgemmHandle* handle);

}  // namespace detail
}  // namespace sptc
