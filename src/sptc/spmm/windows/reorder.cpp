// Clusters of rows are paired along their heaviest edges, level after level, until no edge is left.
// Then the levels are undone, and each cluster goes to that end of its parent to which its
// neighbours pull it. So any stretch of the order, of any length, is compact.
#include <sptc/spmm/windows/reorder.hpp>

#include <sptc/spmm/windows/row_graph.hpp>

namespace sptc::detail::spmm {
namespace reordering {

constexpr int most_levels = 40;
constexpr int handshakes = 3;

/// Few threads get as far as the atomic, even at a hub.
KOKKOS_INLINE_FUNCTION void raise_best(unsigned long long* best, unsigned long long edge) {
  if (edge > peek(best)) Kokkos::atomic_fetch_max(best, edge);
}

/// For each cluster without a partner, its best edge: a rank above the number of the other end, or
/// 0. That end must have a partner, or must have none.
Pooled<unsigned long long> best_edges(const Space& space, const RowGraph& graph,
                                      const std::uint32_t* partners, bool to_paired) {
  auto edges = filled(space, graph.sizes.size(), 0ULL);
  unsigned long long* best = edges.data();
  const unsigned* sizes = graph.sizes.data();
  for_each_edge(
      space, "sptc::reorder::best", graph,
      KOKKOS_LAMBDA(std::uint32_t a, std::uint32_t b, unsigned weight) {
        const bool a_free = partners[a] == a;
        const bool b_free = partners[b] == b;
        if (to_paired ? a_free == b_free : !a_free || !b_free) return;
        const float for_each_row = static_cast<float>(weight) / (sizes[a] + sizes[b]);
        // Ties go to numbers that share their high bits, which cuts a grid into boxes.
        const std::uint32_t apart =
            (bit_cast<std::uint32_t>(static_cast<float>(a ^ b)) >> 23) - 127;
        const unsigned long long rank = bit_cast<std::uint32_t>(for_each_row) >> 17 << 18 |
                                        (31 - apart) << 13 |
                                        scramble(std::uint64_t{a} << 32 | b) >> 19;
        if (a_free) raise_best(best + a, rank << 32 | b);
        if (b_free) raise_best(best + b, rank << 32 | a);
      });
  return edges;
}

struct Parents {
  Pooled<std::uint32_t> of;
  std::int64_t count;
};

/// Two clusters pair up if each is the other's best. Those that are left over join a pair.
Parents find_parents(const Space& space, const RowGraph& graph) {
  const std::int64_t count = graph.sizes.size();
  const Pooled<std::uint32_t> pairs = counting(space, count);
  std::uint32_t* partners = pairs.data();
  for (int turn = 0; turn < handshakes; ++turn) {
    const auto edges = best_edges(space, graph, partners, false);
    const unsigned long long* best = edges.data();
    for_each(
        space, "sptc::reorder::agree", count, KOKKOS_LAMBDA(std::int64_t i) {
          const auto other = static_cast<std::uint32_t>(best[i]);
          if (best[i] != 0 && static_cast<std::uint32_t>(best[other]) == i) partners[i] = other;
        });
  }
  const auto edges = best_edges(space, graph, partners, true);
  const unsigned long long* joins = edges.data();
  const Offsets leaders = offsets_of(
      space, "sptc::reorder::leaders", count,
      KOKKOS_LAMBDA(std::int64_t i) { return joins[i] == 0 && partners[i] >= i ? 1 : 0; });
  Parents parents{{space, count}, leaders.total};
  const std::int64_t* before = leaders.at.data();
  std::uint32_t* parent = parents.of.data();
  for_each(
      space, "sptc::reorder::parents", count, KOKKOS_LAMBDA(std::int64_t i) {
        const auto member = static_cast<std::uint32_t>(joins[i] != 0 ? joins[i] : i);
        parent[i] = static_cast<std::uint32_t>(before[smaller(member, partners[member])]);
      });
  return parents;
}

/// From the parents in their order to their children in theirs.
Pooled<std::uint32_t> order_children(const Space& space, const RowGraph& graph,
                                     const Parents& parents,
                                     const Pooled<std::uint32_t>& parents_order) {
  // An edge pulls by the inverse square of its length in parents, and not at all beyond this.
  constexpr std::uint32_t reach = 8;
  constexpr std::uint32_t strongest = reach * reach;
  const std::int64_t count = graph.sizes.size();
  const Pooled<std::uint32_t> places(space, parents.count);
  std::uint32_t* place = places.data();
  const std::uint32_t* parent_at = parents_order.data();
  for_each(
      space, "sptc::reorder::places", parents.count,
      KOKKOS_LAMBDA(std::int64_t i) { place[parent_at[i]] = static_cast<std::uint32_t>(i); });
  // For each child: to the front, and to the back.
  const auto pulls = filled<unsigned long long>(space, 2 * count, strongest);
  unsigned long long* pull = pulls.data();
  const std::uint32_t* parent = parents.of.data();
  for_each_edge(
      space, "sptc::reorder::pulls", graph,
      KOKKOS_LAMBDA(std::uint32_t a, std::uint32_t b, unsigned weight) {
        const std::uint32_t from = place[parent[a]];
        const std::uint32_t to = place[parent[b]];
        const std::uint32_t length = larger(from, to) - smaller(from, to);
        if (length == 0 || length > reach) return;
        const unsigned long long force = std::uint64_t{weight} * (strongest / (length * length));
        Kokkos::atomic_fetch_add(pull + 2 * std::int64_t{a} + (to > from ? 1 : 0), force);
        Kokkos::atomic_fetch_add(pull + 2 * std::int64_t{b} + (to > from ? 0 : 1), force);
      });
  const int bits = smaller(5, __builtin_clz(static_cast<std::uint32_t>(parents.count)));
  Pooled<std::uint32_t> keys(space, count);
  std::uint32_t* key = keys.data();
  for_each(
      space, "sptc::reorder::keys", count, KOKKOS_LAMBDA(std::int64_t i) {
        const std::uint64_t share = (pull[2 * i + 1] << bits) / (pull[2 * i] + pull[2 * i + 1]);
        key[i] = place[parent[i]] << bits | static_cast<std::uint32_t>(share);
      });
  Pooled<std::uint32_t> order = counting(space, count);
  sort_by_key(space, keys, order, static_cast<std::uint32_t>((parents.count << bits) - 1));
  return order;
}

/// The graph's clusters, in order.
Pooled<std::uint32_t> order_clusters(const Space& space, const RowGraph& graph) {
  std::vector<RowGraph> graphs{graph};
  std::vector<Parents> parents;
  // A mesh's edges halve with each level. Where they do not, there is no locality to find, and the
  // levels would only fill the memory.
  for (std::int64_t room = 4 * graph.edges;
       graphs.back().edges > 0 && room > 0 && parents.size() < most_levels;) {
    room -= graphs.back().edges;
    parents.push_back(find_parents(space, graphs.back()));
    graphs.push_back(contract(space, graphs.back(), parents.back().of, parents.back().count));
  }
  Pooled<std::uint32_t> order = counting(space, graphs.back().sizes.size());
  for (; !parents.empty(); parents.pop_back()) {
    graphs.pop_back();
    order = order_children(space, graphs.back(), parents.back(), order);
  }
  return order;
}

Pooled<std::uint32_t> order_rows(const Space& space, const Pattern& a) {
  const Pooled<std::uint32_t> first_rows = runs_of_equal_rows(space, a);
  const RowGraph graph = graph_of_runs(space, a, first_rows);
  const Pooled<std::uint32_t> runs = order_clusters(space, graph);
  const std::uint32_t* run_at = runs.data();
  const std::uint32_t* first_row = first_rows.data();
  const unsigned* sizes = graph.sizes.data();
  const std::int64_t count = runs.size();
  const Offsets places = offsets_of(
      space, "sptc::reorder::starts", count,
      KOKKOS_LAMBDA(std::int64_t i) { return sizes[run_at[i]]; });
  const std::int64_t* starts = places.at.data();
  Pooled<std::uint32_t> rows(space, a.rows);
  std::uint32_t* row_at = rows.data();
  for_each(
      space, "sptc::reorder::rows", a.rows, KOKKOS_LAMBDA(std::int64_t place) {
        const std::int64_t i = item_at(starts, count, place);
        row_at[place] = static_cast<std::uint32_t>(first_row[run_at[i]] + place - starts[i]);
      });
  return rows;
}

/// The hubs of a graph share more columns with one another than with their neighbours. So in each
/// stretch of the order, rows of several times the mean length come first, the longest foremost.
void put_long_rows_first(const Space& space, const Pattern& a, Pooled<std::uint32_t>& rows) {
  constexpr int stretch = 1 << 15;
  constexpr int classes = 16;
  const std::int64_t ordinary = 3 * a.entries / a.rows + 1;
  const std::uint32_t* row_at = rows.data();
  Pooled<std::uint32_t> keys(space, a.rows);
  std::uint32_t* key = keys.data();
  for_each(
      space, "sptc::reorder::lengths", a.rows, KOKKOS_LAMBDA(std::int64_t place) {
        const std::int64_t length = a.length(row_at[place]);
        int doublings = 0;
        while (doublings < classes - 1 && length > ordinary << doublings) ++doublings;
        key[place] = static_cast<std::uint32_t>((place / stretch + 1) * classes - 1 - doublings);
      });
  sort_by_key(space, keys, rows, static_cast<std::uint32_t>((a.rows / stretch + 1) * classes));
}

void write_order(const Space& space, const Pattern& a, std::int32_t* order) {
  const PoolScope scope(space);
  Pooled<std::uint32_t> rows = order_rows(space, a);
  put_long_rows_first(space, a, rows);
  const std::uint32_t* row_at = rows.data();
  for_each(
      space, "sptc::reorder::order", a.rows,
      KOKKOS_LAMBDA(std::int64_t i) { order[i] = static_cast<std::int32_t>(row_at[i]); });
  wait_for(space);
}

}  // namespace reordering

template <class Exec>
Buffer<std::int32_t, Exec> similar_rows_together(const Exec& exec, const Pattern& pattern) {
  auto order = uninitialized<std::int32_t>(exec, "sptc::reorder::order", pattern.rows);
  if (pattern.rows > 0) reordering::write_order(Space(exec), pattern, order.data());
  return order;
}

#define SPTC_INSTANTIATE_REORDER(Exec) \
  template Buffer<std::int32_t, Exec> similar_rows_together(const Exec&, const Pattern&);
SPTC_FOR_EACH_SPACE(SPTC_INSTANTIATE_REORDER)

}  // namespace sptc::detail::spmm
