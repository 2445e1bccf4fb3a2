#include <sptc/multigrid/independent_set.hpp>

#include <algorithm>

namespace sptc::detail::multigrid {
namespace {

/// A vertex's state is its turn in the order, with this bit set until it is a root, or else
/// `excluded`. So the least state around a vertex is a root's if there is one.
using State = std::uint64_t;
constexpr State undecided = State{1} << 62;
constexpr State excluded = UINT64_MAX;

KOKKOS_FUNCTION bool is_undecided(State state) { return state >> 62 == 1; }

struct Neighbours {
  Pattern graph;
  std::int64_t below;

  /// The local number of the one with the least state, the vertex itself included.
  KOKKOS_FUNCTION std::int64_t with_least(const State* states, std::int64_t row) const {
    std::int64_t best = below + row;
    State least = states[best];
    for (std::int64_t e = graph.offsets[row], end = graph.offsets[row + 1]; e < end; ++e) {
      const std::int64_t other = graph.indices[e];
      const State state = states[other];
      best = state < least ? other : best;
      least = smaller(least, state);
    }
    return best;
  }

  /// With a reach of one. It may see its neighbours change, since it heeds only earlier ones and
  /// what they decide is final.
  KOKKOS_FUNCTION State decided(const volatile State* states, std::int64_t row) const {
    const State turn = states[below + row] - undecided;
    bool waits = false;
    for (std::int64_t e = graph.offsets[row], end = graph.offsets[row + 1]; e < end; ++e) {
      const State other = states[graph.indices[e]];
      if (other < turn) return excluded;
      waits = waits || (is_undecided(other) && other - undecided < turn);
    }
    return waits ? turn + undecided : turn;
  }
};

/// For each vertex, whether one of a higher rank is in reach. It is empty on one rank.
Pooled<std::uint8_t> borders_above(const Space& space, const Ranks& ranks, const Neighbours& around,
                                   const GhostUpdate& update, const Numbering& vertices,
                                   int reach) {
  if (ranks.size() == 1) return {};
  const Pattern graph = around.graph;
  const LocalNumbers numbers = vertices.in_space();
  // Columns ascend, so the last of a row is its highest.
  const Pooled<std::int64_t> highest(space, graph.columns);
  std::int64_t* high = highest.data();
  for_each(
      space, "sptc::roots::highest", graph.rows, KOKKOS_LAMBDA(std::int64_t row) {
        high[numbers.below + row] =
            graph.length(row) > 0 ? numbers.global(graph.indices[graph.offsets[row + 1] - 1]) : 0;
      });
  if (reach > 1) update(high);
  Pooled<std::uint8_t> borders(space, graph.rows);
  std::uint8_t* is_border = borders.data();
  for_each(
      space, "sptc::roots::borders", graph.rows, KOKKOS_LAMBDA(std::int64_t row) {
        std::int64_t most = high[numbers.below + row];
        for (std::int64_t e = graph.offsets[row]; reach > 1 && e < graph.offsets[row + 1]; ++e)
          most = larger(most, high[graph.indices[e]]);
        is_border[row] = most >= numbers.first + numbers.own ? 1 : 0;
      });
  return borders;
}

/// As in GAMG, the vertices on a border with a higher rank have their turns after all others.
/// Those others compete only within their ranks, and a rank's own claims precede a higher one's.
Pooled<State> first_states(const Space& space, const Ranks& ranks, const Neighbours& around,
                           const std::vector<std::int32_t>& order,
                           const Pooled<std::uint8_t>& borders) {
  Pooled<State> states(space, around.graph.columns);
  const Pooled<std::int32_t> order_in_space(space, order);
  const std::int32_t* vertices = order_in_space.data();
  const std::uint8_t* is_border = borders.data();
  State* own = states.data() + around.below;
  const State size = ranks.size();
  const State rank = ranks.rank();
  for_each(
      space, "sptc::roots::start", around.graph.rows, KOKKOS_LAMBDA(std::int64_t place) {
        const std::int32_t row = vertices[place];
        const bool waits = is_border != nullptr && is_border[row] != 0;
        const State turn = waits ? undecided / 2 + place * size + rank : (rank << 32) + place;
        own[row] = around.graph.length(row) < 2 ? excluded : undecided + turn;
      });
  return states;
}

void find_roots_one_apart(const Space& space, const Ranks& ranks, const Neighbours& around,
                          const GhostUpdate& update, State* states) {
  volatile State* own = states + around.below;
  std::int64_t left = 0;
  do {
    update(states);
    left = sum_over(
        space, "sptc::roots::decide", around.graph.rows,
        KOKKOS_LAMBDA(std::int64_t row, std::int64_t & sum) {
          if (!is_undecided(own[row])) return;
          own[row] = around.decided(states, row);
          sum += is_undecided(own[row]) ? 1 : 0;
        });
  } while (ranks.sum(left) > 0);
}

/// The least state within two edges is the least of the neighbours' least, so the graph need not be
/// squared.
void find_roots_two_apart(const Space& space, const Ranks& ranks, const Neighbours& around,
                          const GhostUpdate& update, State* states) {
  const Pooled<State> minima(space, around.graph.columns);
  State* least = minima.data();
  const std::int64_t below = around.below;
  std::int64_t left = 0;
  bool is_first = true;
  do {
    update(states);
    for_each(
        space, "sptc::roots::spread", around.graph.rows, KOKKOS_LAMBDA(std::int64_t row) {
          if (is_first || is_undecided(least[below + row]))
            least[below + row] = states[around.with_least(states, row)];
        });
    update(least);
    left = sum_over(
        space, "sptc::roots::decide", around.graph.rows,
        KOKKOS_LAMBDA(std::int64_t row, std::int64_t & sum) {
          State& own = states[below + row];
          if (!is_undecided(own)) return;
          const State earliest = least[around.with_least(least, row)];
          own = earliest == own ? own - undecided : earliest < undecided ? excluded : own;
          sum += is_undecided(own) ? 1 : 0;
        });
    is_first = false;
  } while (ranks.sum(left) > 0);
}

/// For each vertex the turn of the earliest root so far, or `excluded`, and its aggregate or -1.
struct Claims {
  Pooled<State> turns;
  Pooled<std::int64_t> aggregates;
};

/// Lets each vertex take the earliest of its neighbours' claims.
Claims spread(const Space& space, const Neighbours& around, const GhostUpdate& update,
              const Claims& before) {
  const State* turns = before.turns.data();
  const std::int64_t* aggregates = before.aggregates.data();
  update(before.turns.data());
  update(before.aggregates.data());
  Claims after{{space, around.graph.columns}, {space, around.graph.columns}};
  State* new_turns = after.turns.data() + around.below;
  std::int64_t* new_aggregates = after.aggregates.data() + around.below;
  for_each(
      space, "sptc::roots::claim", around.graph.rows, KOKKOS_LAMBDA(std::int64_t row) {
        const std::int64_t best = around.with_least(turns, row);
        new_turns[row] = turns[best];
        new_aggregates[row] = aggregates[best];
      });
  return after;
}

/// The foreign ones that the ghosts' claims name.
void note_ghosts_claims(const Space& space, const Numbering& vertices, const Claims& claims,
                        std::vector<std::int64_t>& known) {
  const LocalNumbers numbers = vertices.on_host();
  const std::int64_t* all = claims.aggregates.data();
  known.resize(numbers.ghost_count);
  copy_to_host(space, known.data(), all, 8 * numbers.below);
  copy_to_host(space, known.data() + numbers.below, all + numbers.below + numbers.own,
               8 * (numbers.ghost_count - numbers.below));
  known.erase(std::remove(known.begin(), known.end(), -1), known.end());
}

}  // namespace

RankRows greedy_aggregates(const Space& space, const Ranks& ranks, const RankRows& graph,
                           const std::vector<std::int32_t>& order, int reach) {
  const Neighbours around{graph.local.pattern, graph.columns.on_host().below};
  const std::int64_t rows = around.graph.rows;
  const GhostUpdate update(space, ranks, graph.columns);
  const Claims of_roots{
      first_states(space, ranks, around, order,
                   borders_above(space, ranks, around, update, graph.columns, reach)),
      {space, around.graph.columns}};
  (reach == 1 ? find_roots_one_apart : find_roots_two_apart)(space, ranks, around, update,
                                                             of_roots.turns.data());

  const State* states = of_roots.turns.data() + around.below;
  const Offsets roots = offsets_of(
      space, "sptc::roots::count", rows,
      KOKKOS_LAMBDA(std::int64_t row) { return states[row] != excluded ? 1 : 0; });
  const Numbering own_aggregates(ranks, roots.total);
  const std::int64_t first = own_aggregates.on_host().first;
  const std::int64_t* roots_before = roots.at.data();
  std::int64_t* own = of_roots.aggregates.data() + around.below;
  for_each(
      space, "sptc::roots::number", rows, KOKKOS_LAMBDA(std::int64_t row) {
        own[row] = states[row] != excluded ? first + roots_before[row] : -1;
      });
  const Claims near = spread(space, around, update, of_roots);
  const Claims far = reach == 1 ? near : spread(space, around, update, near);

  std::vector<std::int64_t> known;
  std::vector<std::int64_t> known_further;
  note_ghosts_claims(space, graph.columns, of_roots, known);
  if (reach > 1) note_ghosts_claims(space, graph.columns, near, known_further);
  known.insert(known.end(), known_further.begin(), known_further.end());
  RankRows result{{}, graph.rows, own_aggregates.with_ghosts(space, std::move(known))};
  const std::int64_t* beside = near.aggregates.data() + around.below;
  const std::int64_t* earliest = far.aggregates.data() + around.below;
  result.local = {space,
                  offsets_of(
                      space, "sptc::roots::count_members", rows,
                      KOKKOS_LAMBDA(std::int64_t row) { return earliest[row] >= 0 ? 1 : 0; }),
                  result.columns.size()};
  const LocalNumbers columns = result.columns.in_space();
  const std::int64_t* at = result.local.own_offsets.data();
  std::int32_t* indices = result.local.own_indices.data();
  double* standings = result.local.new_values(space);
  for_each(
      space, "sptc::roots::members", rows, KOKKOS_LAMBDA(std::int64_t row) {
        if (earliest[row] < 0) return;
        const std::int64_t joined = own[row] >= 0      ? own[row]
                                    : beside[row] >= 0 ? beside[row]
                                                       : earliest[row];
        indices[at[row]] = static_cast<std::int32_t>(columns.local(joined));
        standings[at[row]] = own[row] >= 0 ? root : joined == earliest[row] ? claimed : moved;
      });
  return result;
}

}  // namespace sptc::detail::multigrid
