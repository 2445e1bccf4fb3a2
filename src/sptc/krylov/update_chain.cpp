#include <sptc/krylov/update_chain.hpp>

#include <algorithm>

#include <sptc/core/wide_vectors.hpp>
#include <sptc/mma/dispatch.hpp>

namespace sptc::detail::krylov {
namespace {

/// On `Count` units from the entry `first` on, which are numbers or vector registers.
template <class Unit, int Count, class Scalar, class Access>
void update_entries(const UpdateChain<Scalar>& chain, std::int64_t first, const Access& at) {
  Unit before[Count]{};
  for (int l = 0; l < chain.count; ++l) {
    Unit sums[Count];
    // Adding minus zero changes nothing, not even the sign of a zero.
    for (Unit& sum : sums) sum = -Unit{};
    for (;; ++l) {
      const auto [factor, x] = chain.links[l].term;
      if (x != nullptr) {
        for (int i = 0; i < Count; ++i) sums[i] += factor * at(x + first)[i];
      } else {
        for (int i = 0; i < Count; ++i) sums[i] += factor * before[i];
      }
      if (chain.links[l].ends_sum) break;
    }
    for (int i = 0; i < Count; ++i) before[i] = sums[i];
    if (Scalar* y = chain.links[l].y) {
      for (int i = 0; i < Count; ++i) at(y + first)[i] = sums[i];
    }
  }
}

}  // namespace

template <class Scalar>
bool UpdateChain<Scalar>::append(Scalar* y, const std::vector<Term<Scalar>>& terms) {
  UpdateChain longer = *this;
  // A copy that is overwritten at once need not be made.
  const Scalar* copied = nullptr;
  if (count > 0 && (count == 1 || links[count - 2].ends_sum)) {
    const Link& last = links[count - 1];
    if (last.y == y && last.term.factor == 1 && last.term.x != nullptr) copied = last.term.x;
  }
  const int kept = longer.count -= copied != nullptr ? 1 : 0;
  if (kept + terms.size() > most_terms) return false;
  const Scalar* latest = kept > 0 ? links[kept - 1].y : nullptr;
  for (Term<Scalar> term : terms) {
    const auto stores_it = [&](const Link& link) { return link.y == term.x; };
    if (copied != nullptr && term.x == y) {
      term.x = copied;
    } else if (term.x == latest) {
      term.x = nullptr;
    } else if (std::any_of(links.items, links.items + kept, stores_it)) {
      return false;
    }
    longer.links[longer.count++] = {term, false, nullptr};
  }
  if (latest == y) longer.links[kept - 1].y = nullptr;
  longer.links[longer.count - 1].ends_sum = true;
  longer.links[longer.count - 1].y = y;
  *this = longer;
  return true;
}

template <class Scalar>
void UpdateChain<Scalar>::run(const Executor& executor, std::int64_t length) const {
  if (count == 0 || length == 0) return;
  if (executor.gpu || executor.emulates)
    return SPTC_KERNEL("vectors::updates", launch_chain)(executor.stream, this, length);
  const Link& first = links[0];
  if (count == 1 && first.term.factor == 1) {
    if (first.term.x != first.y) std::copy_n(first.term.x, length, first.y);
    return;
  }
  with_wide_vectors([&] {
    using Wide = Lanes<Scalar>;
    constexpr int registers = 6;
    const UpdateChain own = *this;
    std::int64_t i = 0;
    for (; i + registers * Wide::count <= length; i += registers * Wide::count)
      update_entries<typename Wide::Register, registers>(own, i,
                                                         [](auto* x) { return Wide::at(x); });
    for (; i < length; ++i) update_entries<Scalar, 1>(own, i, [](auto* x) { return x; });
  });
}

template struct UpdateChain<float>;
template struct UpdateChain<double>;

}  // namespace sptc::detail::krylov
