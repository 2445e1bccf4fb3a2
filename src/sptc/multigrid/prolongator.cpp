#include <sptc/multigrid/prolongator.hpp>

#include <sptc/multigrid/householder.hpp>
#include <sptc/multigrid/independent_set.hpp>

namespace sptc::detail::multigrid {
namespace {

/// With room for the ghosts in each, which are filled.
Pooled<double> modes_with_ghosts(const Space& space, const Ranks& ranks, const Numbering& unknowns,
                                 const NearNullSpace& near_null_space) {
  const LocalNumbers numbers = unknowns.on_host();
  const GhostUpdate update(space, ranks, unknowns);
  Pooled<double> modes(space, near_null_space.modes * numbers.size());
  for (int mode = 0; mode < near_null_space.modes; ++mode) {
    double* vector = modes.data() + mode * numbers.size();
    copy_to_space(space, vector + numbers.below, near_null_space.values + mode * numbers.own,
                  8 * numbers.own);
    update(vector);
  }
  return modes;
}

/// A row for each mode on each aggregate, holding its values there. Without `given`, they are the
/// constant ones.
SharedCsr restricted_modes(const Space& space, const Pattern& lists, int block, int modes,
                           const double* given) {
  const std::int64_t unknowns = lists.columns * block;
  const Offsets offsets{{space, lists.rows * modes + 1}, lists.entries * block * modes};
  SharedCsr rows(space, offsets, unknowns);
  std::int64_t* at = offsets.at.data();
  std::int32_t* indices = rows.own_indices.data();
  double* values = rows.new_values(space);
  for_each(
      space, "sptc::tentative::offsets", lists.rows * modes + 1, KOKKOS_LAMBDA(std::int64_t row) {
        const std::int64_t list = row / modes;
        at[row] = lists.offsets[list] * modes * block +
                  (list < lists.rows ? row % modes * lists.length(list) * block : 0);
      });
  for_each(
      space, "sptc::tentative::gather", lists.entries, KOKKOS_LAMBDA(std::int64_t e) {
        const std::int64_t list = item_at(lists.offsets, lists.rows, e);
        for (int mode = 0; mode < modes; ++mode) {
          const std::int64_t first = at[list * modes + mode] + (e - lists.offsets[list]) * block;
          for (int k = 0; k < block; ++k) {
            const std::int64_t unknown = lists.indices[e] * block + k;
            indices[first + k] = static_cast<std::int32_t>(unknown);
            values[first + k] = given != nullptr ? given[mode * unknowns + unknown] : k == mode;
          }
        }
      });
  return rows;
}

Pooled<double> orthonormalize(const Space& space, const Csr& lists, int block, int modes,
                              const SharedCsr& rows) {
  const std::int64_t coarse_unknowns = lists.pattern.rows * modes;
  Pooled<double> coarse_modes(space, coarse_unknowns * modes);
  double* r = coarse_modes.data();
  double* values = rows.own_values.data();
  for_each(
      space, "sptc::tentative::qr", lists.pattern.rows, KOKKOS_LAMBDA(std::int64_t list) {
        const std::int64_t first = lists.pattern.offsets[list];
        const std::int64_t members = lists.pattern.length(list);
        Householder qr{values + first * block * modes, members * block, modes};
        int found = 0;
        for (int standing = root; standing <= moved; ++standing) {
          for (std::int64_t m = 0; m < members && found < modes; ++m) {
            for (int k = 0; k < block && found < modes && lists.values[first + m] == standing; ++k)
              qr.pivots[found++] = static_cast<std::int32_t>(m * block + k);
          }
        }
        qr.factor(r + list * modes, coarse_unknowns);
      });
  return coarse_modes;
}

}  // namespace

Tentative tentative_prolongator(const Space& space, const Ranks& ranks, const RankRows& members,
                                int block, const NearNullSpace& near_null_space) {
  const Region region("sptc::tentative");
  const int modes = near_null_space.modes;
  const RankRows lists = transposed(space, ranks, members);
  RankRows restriction{
      {}, lists.rows.regrouped(space, 1, modes), lists.columns.regrouped(space, 1, block)};
  // A rank without rows may have no array, so all must agree.
  const bool is_given = ranks.sum(near_null_space.values != nullptr ? 1 : 0) > 0;
  restriction.local = restricted_modes(
      space, lists.local.pattern, block, modes,
      is_given ? modes_with_ghosts(space, ranks, restriction.columns, near_null_space).data()
               : nullptr);
  const Pooled<double> coarse_modes =
      orthonormalize(space, lists.local, block, modes, restriction.local);
  return {transposed(space, ranks, restriction), coarse_modes.on_host(space)};
}

RankRows smoothed(const Place& place, const Ranks& ranks, const RankRows& a, const RankRows& p,
                  double weight) {
  RankRows result = spgemm::multiply(place, ranks, {{a}, {p}});
  const Csr matrix = a.local;
  const Csr before = p.local;
  const Pattern after = result.local.pattern;
  const std::int64_t below = a.columns.on_host().below;
  const LocalNumbers from = p.columns.in_space();
  const LocalNumbers to = result.columns.in_space();
  double* values = result.local.own_values.data();
  for_each(
      place.space, "sptc::prolongator::smooth", after.rows, KOKKOS_LAMBDA(std::int64_t row) {
        const std::int64_t loop = find_in_row(matrix.pattern, row, below + row);
        const double inverse = loop < 0 || matrix.values[loop] == 0 ? 0 : 1 / matrix.values[loop];
        std::int64_t f = before.pattern.offsets[row];
        const std::int64_t last = before.pattern.offsets[row + 1];
        for (std::int64_t e = after.offsets[row], end = after.offsets[row + 1]; e < end; ++e) {
          const bool is_in_both =
              f < last && from.global(before.pattern.indices[f]) == to.global(after.indices[e]);
          values[e] = -weight * (values[e] * inverse) + (is_in_both ? before.values[f++] : 0);
        }
      });
  return result;
}

void move_coarse_unknowns(const Space& space, const Ranks& ranks,
                          const std::vector<std::int64_t>& starts, int modes, Tentative& level) {
  const Numbering& before = level.prolongator.columns;
  const Numbering after(ranks.rank(), starts);
  const LocalNumbers own = before.on_host();
  std::vector<std::int64_t> known = before.ghosts();
  Ranks::Messages<double> sent;
  for (std::int64_t i = 0; i < own.own; ++i) {
    known.push_back(own.first + i);
    std::vector<double>& message = sent[after.owner(own.first + i)];
    for (int mode = 0; mode < modes; ++mode)
      message.push_back(level.coarse_modes[mode * own.own + i]);
  }
  const std::vector<double> arrived = joined(ranks.exchange(sent));
  level.coarse_modes.resize(arrived.size());
  for (std::size_t i = 0; i < arrived.size(); ++i)
    level.coarse_modes[i % modes * after.own() + i / modes] = arrived[i];
  level.prolongator =
      renumbered(space, level.prolongator, after.with_ghosts(space, std::move(known)));
}

}  // namespace sptc::detail::multigrid
