// Updates of vectors that follow each other, made in one pass over memory.
#pragma once

#include <variant>
#include <vector>

#include <sptc/core/executor.hpp>
#include <sptc/core/portable.hpp>

namespace sptc::detail::krylov {

template <class Scalar>
struct Term {
  Scalar factor;
  const Scalar* x;
};

/// A sequence of sums, each of which may use the one before. No term reads an array that an earlier
/// sum is stored in, so all may be read at once. Compiled for float and double.
template <class Scalar>
struct UpdateChain {
  static constexpr int most_terms = 10;

  struct Link {
    Term<Scalar> term;  ///< its x is null for the sum before
    bool ends_sum;
    Scalar* y;  ///< where that sum is stored, if anywhere
  };

  int count = 0;
  Array<Link, most_terms> links{};

  /// Adds y = the sum of the terms, of which there is at least one. If that cannot be in this pass,
  /// it changes nothing and gives false. Two arrays must be the same, or else not overlap.
  bool append(Scalar* y, const std::vector<Term<Scalar>>& terms);
  /// On a GPU it does not wait. On the host it takes one thread.
  void run(const Executor& executor, std::int64_t length) const;
};

using AnyChain = std::variant<const UpdateChain<float>*, const UpdateChain<double>*>;

}  // namespace sptc::detail::krylov

namespace sptc::detail::gpu {
void launch_chain(void* stream, krylov::AnyChain chain, std::int64_t length);
}
namespace sptc::detail::emulated {
void launch_chain(void* stream, krylov::AnyChain chain, std::int64_t length);
}
