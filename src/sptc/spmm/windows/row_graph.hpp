// Clusters of rows as a graph, whose edges are weighted by the entries that tie two together.
#pragma once

#include <sptc/core/pooled_patterns.hpp>
#include <sptc/sparse/source.hpp>

namespace sptc::detail::spmm::reordering {

/// The edges are in a hash table. Their places differ from run to run, so nothing may depend on
/// those.
struct RowGraph {
  Pooled<unsigned> sizes;  ///< each cluster's rows
  /// The lower end above the higher; 0 in a free place.
  Pooled<unsigned long long> ends;
  Pooled<unsigned> weights;
  std::int64_t edges = 0;
};

/// The first row of each run of neighbours that have the same columns, and an end.
Pooled<std::uint32_t> runs_of_equal_rows(const Space& space, const Pattern& a);

/// Of the rows that use a column, the nearest to the diagonal *owns* it. An entry ties its row to
/// its column's owner.
RowGraph graph_of_runs(const Space& space, const Pattern& a,
                       const Pooled<std::uint32_t>& first_rows);

/// The graph of the clusters' parents, of which there are `count`.
RowGraph contract(const Space& space, const RowGraph& graph, const Pooled<std::uint32_t>& parents,
                  std::int64_t count);

/// 0, 1, 2 and so on.
Pooled<std::uint32_t> counting(const Space& space, std::int64_t count);

template <class T>
Pooled<T> filled(const Space& space, std::int64_t count, T value) {
  Pooled<T> array(space, count);
  T* items = array.data();
  for_each(
      space, "sptc::reorder::fill", count, KOKKOS_LAMBDA(std::int64_t i) { items[i] = value; });
  return array;
}

KOKKOS_INLINE_FUNCTION std::uint32_t scramble(std::uint64_t bits) {
  bits *= 0x9E3779B97F4A7C15U;
  return static_cast<std::uint32_t>((bits ^ bits >> 32) * 0xD6E8FEB86659FD93U >> 32);
}

template <class Body>
struct EachEdge {
  const unsigned long long* ends;
  const unsigned* weights;
  Body body;

  KOKKOS_FUNCTION void operator()(std::int64_t place) const {
    if (const unsigned long long key = ends[place]; key != 0)
      body(static_cast<std::uint32_t>(key >> 32), static_cast<std::uint32_t>(key), weights[place]);
  }
};

/// Calls `body(lower end, higher end, weight)`.
template <class Body>
void for_each_edge(const Space& space, const char* label, const RowGraph& graph, const Body& body) {
  for_each(space, label, graph.ends.size(),
           EachEdge<Body>{graph.ends.data(), graph.weights.data(), body});
}

}  // namespace sptc::detail::spmm::reordering
