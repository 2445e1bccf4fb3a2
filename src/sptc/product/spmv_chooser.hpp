// Which method serves a matrix, and from when on: pure functions of counts.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <sptc/core/requests.hpp>
#include <sptc/product/definitions.hpp>
#include <sptc/sparse/traffic.hpp>

namespace sptc::detail {

struct Choice {
  Method method;
  std::string reason;
  /// A format that is dear to set up, for what it gains, waits for a *review* of the choice. This
  /// many products would repay one; zero if there is nothing to look at.
  int products_before_review = 0;
  bool reorders = false;
};

/// Throws std::invalid_argument, listing the methods that can, if this one cannot give the
/// precision.
void check_precision(Method requested, Precision precision, Operation operation,
                     const MethodDefinitions& methods = own_methods());

/// Why `auto` takes `csr` whatever the entries are; empty if that depends on them.
std::string why_only_csr(const Problem& problem);

/// The choice, if the matrix's entries have no say in it. Throws std::invalid_argument if a forced
/// method cannot run.
std::optional<Choice> settled_choice(Method requested, const Problem& problem);

/// Takes the method with the lowest estimate, the earlier in the table if two are level, and `csr`
/// if all decline. Calls `survey` only for methods whose cost could change the choice, and not for
/// one that declines its `sample`. Throws std::invalid_argument if a forced method cannot run. It
/// treats `tune` as `auto`.
Choice choose(Method requested, Precision precision, const Problem& problem,
              const std::function<Survey(Method)>& survey,
              const std::function<std::optional<Survey>(Method)>& sample = nullptr,
              const MethodDefinitions& methods = own_methods());

/// What a product counts for in the numbers of products here.
constexpr std::int64_t weight_of(const Vectors& vectors) { return 1 + vectors.count / 4; }

/// Values must last for this many products to repay a refresh.
constexpr int products_to_repay_refresh = 6;

/// How many further products `auto` leaves to `csr` before it sets a format up.
int products_before_setup(const Problem& problem);

/// With one vector, that depends on the format that was built.
int products_before_review(const Problem& problem, const Survey& built);

/// Nothing if the format that is built stays.
std::optional<Choice> review(const Problem& problem, const Survey& built,
                             const std::function<Survey(Method)>& survey);

}  // namespace sptc::detail
