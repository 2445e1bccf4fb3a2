#include <sptc/stencil/matrix/choice.hpp>

#include <algorithm>

namespace sptc::detail::stencil {
namespace {

// From timings on an H100. The formats start faster, so they win on small grids.
constexpr std::int64_t least_entries_for_a_core = 1 << 24;
constexpr std::int64_t least_entries_for_few_values = 1 << 23;
constexpr std::int64_t least_points_for_few_values = 1 << 19;
/// For a core, or with a value for each entry.
constexpr std::int64_t least_points_in_3d = 2'000'000;
/// With more, a core gains more from reading x once than a frame or an inner product costs.
constexpr int most_terms_of_a_light_stencil = 9;

// From timings on one core of an AMD EPYC, against CSR.
constexpr std::int64_t most_entries_in_cache = 1 << 18;
/// The points over which the host's kernel must spread its work at the ends of a line.
constexpr int least_line_alone = 24;
constexpr int least_line_in_a_frame = 56;

}  // namespace

FormatPays when_a_format_pays(const Layout& layout, const Entries& entries,
                              const TermGroups& groups) {
  const auto unless = [](bool wins) { return wins ? FormatPays::never : FormatPays::always; };
  const grid::Cuboid owned = layout.owned();
  const auto terms = static_cast<std::int64_t>(entries.size());
  const std::int64_t work = owned.count() * terms;
  const int values_of_a_point = groups.count(FieldTerms::by_point) + groups.count_factors();
  if (terms == 0) return FormatPays::never;
  const bool is_small_3d = layout.dimensions == 3 && owned.count() < least_points_in_3d;
  if (2 * values_of_a_point > terms) return unless(layout.dimensions == 3 && !is_small_3d);
  if (values_of_a_point > 0) {
    return unless(layout.dimensions > 1 && work >= least_entries_for_few_values &&
                  owned.count() >= least_points_for_few_values);
  }
  if (layout.fields > 1 || work < least_entries_for_a_core || is_small_3d)
    return FormatPays::always;
  const std::int64_t uniform = uniform_block(entries, owned).count();
  if (terms > most_terms_of_a_light_stencil) return unless(8 * uniform >= 7 * owned.count());
  return uniform == owned.count() ? FormatPays::with_dot : FormatPays::always;
}

bool listing_pays(const Layout& layout, const Entries& entries, bool transposed) {
  grid::Cuboid largest;
  for (int a = 0; a < 3; ++a) {
    const std::vector<int>& starts = layout.partition.starts[a];
    for (std::size_t i = 1; i < starts.size(); ++i)
      largest.end[a] = std::max(largest.end[a], starts[i] - starts[i - 1]);
  }
  const auto terms = static_cast<std::int64_t>(entries.size());
  if (largest.widened(reach_of(entries)).count() * layout.fields >= INT32_MAX / 2) return false;
  if (largest.count() * std::max<std::int64_t>(terms, layout.fields) <= most_entries_in_cache)
    return true;
  const grid::Cuboid parts = layout.partition.parts();
  const bool lines_end_in_frame =
      parts.end[0] > 1 || (layout.partition.periodic[0] && parts.count() > 1);
  int least_line = lines_end_in_frame ? least_line_in_a_frame : least_line_alone;
  if (layout.fields > 1) least_line += least_line / 2;
  if (!transposed && 2 * stored_values(entries) > terms * layout.owned().count()) least_line *= 2;
  return largest.end[0] < least_line;
}

}  // namespace sptc::detail::stencil
