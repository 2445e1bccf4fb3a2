// The parallel patterns for a space that is known only at run time, with results from the pool.
#pragma once

#include <sptc/core/parallel.hpp>
#include <sptc/core/pool.hpp>

namespace sptc::detail {

inline bool is_gpu_space(const Space& space) { return !std::holds_alternative<HostExec>(space); }

template <class Body>
void for_each(const Space& space, const char* label, std::int64_t count, const Body& body) {
  std::visit([&](const auto& exec) { for_each(exec, label, count, body); }, space);
}

template <class Body>
std::int64_t sum_over(const Space& space, const char* label, std::int64_t count, const Body& body) {
  return std::visit([&](const auto& exec) { return sum_over(exec, label, count, body); }, space);
}

/// Waits. `body(i, result)` joins an item to the result, as Kokkos' `Reducer` does.
template <template <class...> class Reducer, class T, class Body>
T reduce_over(const Space& space, const char* label, std::int64_t count, const Body& body) {
  T result{};
  std::visit(
      [&](const auto& exec) {
        Kokkos::parallel_reduce(label, Range<std::decay_t<decltype(exec)>>(exec, 0, count), body,
                                Reducer<T, Kokkos::HostSpace>(result));
      },
      space);
  return result;
}

/// Where each item begins if item i takes `count(i)` places; one more element holds the total.
struct Offsets {
  Pooled<std::int64_t> at;
  std::int64_t total = 0;
};

/// Waits. `count` is called twice for each item, so it should be cheap.
template <class Count>
Offsets offsets_of(const Space& space, const char* label, std::int64_t items, const Count& count) {
  using Unowned = Kokkos::View<std::int64_t*, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;
  Offsets offsets{{space, items + 1}};
  const PrefixSum<Unowned, Count> sum{Unowned(offsets.at.data(), items + 1), count, items};
  std::visit(
      [&](const auto& exec) {
        Kokkos::parallel_scan(label, Range<std::decay_t<decltype(exec)>>(exec, 0, items + 1), sum,
                              offsets.total);
      },
      space);
  return offsets;
}

Offsets offsets_of(const Space& space, const Pooled<std::int32_t>& counts);

/// Sorts both arrays by the keys, which are at most `largest`. Equal keys keep their order.
void sort_by_key(const Space& space, Pooled<std::uint32_t>& keys, Pooled<std::uint32_t>& values,
                 std::uint32_t largest);

}  // namespace sptc::detail
