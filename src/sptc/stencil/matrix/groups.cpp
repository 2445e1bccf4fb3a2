#include <sptc/stencil/matrix/groups.hpp>

#include <algorithm>
#include <cmath>

namespace sptc::detail::stencil {
namespace {

using Entry = const Entries::value_type*;

bool has_finite_weights(Entry term) {
  const std::vector<double>& weights = term->second.weights().values();
  return std::all_of(weights.begin(), weights.end(), [](double w) { return std::isfinite(w); });
}

/// The terms with the fewest values share blocks, as many of them as takes the least memory. They
/// are moved to the front, and their number is returned.
std::size_t share_blocks(std::vector<Entry>& terms, Blocks& shared) {
  std::stable_sort(terms.begin(), terms.end(), [](Entry a, Entry b) {
    return a->second.weights().values().size() < b->second.weights().values().size();
  });
  Blocks blocks = shared;
  std::size_t best = 0;
  std::int64_t most_saved = 0;
  for (std::size_t count = 1; count <= terms.size(); ++count) {
    blocks.cut_like(terms[count - 1]->second.weights().blocks());
    const std::int64_t saved =
        static_cast<std::int64_t>(count) * (blocks.box.count() - blocks.all().count());
    if (saved == 0 || !has_finite_weights(terms[count - 1])) break;
    if (saved <= most_saved) continue;
    most_saved = saved;
    best = count;
    shared = blocks;
  }
  return best;
}

}  // namespace

std::string counted(std::int64_t number, const char* noun) {
  return std::to_string(number) + " " + noun + (number == 1 ? "" : "s");
}

TermGroups::TermGroups(const Layout& layout, const Entries& entries, const grid::Cuboid& box)
    : blocks(box), of_field(layout.fields), radius(reach_of(entries)) {
  std::vector<Entry> order;
  for (const auto& entry : entries) order.push_back(&entry);
  const std::size_t shared = share_blocks(order, blocks);
  for (std::size_t t = 0; t < order.size(); ++t) {
    const auto& [coupling, values] = *order[t];
    of_field[coupling.to][t >= shared                  ? FieldTerms::by_point
                          : values.factor() != nullptr ? FieldTerms::scaled
                                                       : FieldTerms::by_block][coupling] = &values;
  }
}

int TermGroups::count(FieldTerms::Group group) const {
  std::size_t terms = 0;
  for (const auto& own : of_field) terms += own[group].size();
  return static_cast<int>(terms);
}

int TermGroups::count_factors() const {
  return static_cast<int>(std::count_if(of_field.begin(), of_field.end(), [](const auto& own) {
    return !own[FieldTerms::scaled].empty();
  }));
}

std::string TermGroups::describe() const {
  std::string text = counted(count(FieldTerms::scaled) + count(FieldTerms::by_block), "term") +
                     " for " + counted(blocks.all().count(), "block") + " and " +
                     std::to_string(count(FieldTerms::by_point)) + " for each point";
  if (count_factors() > 0)
    text += ", and " + counted(count_factors(), "factor") + " of the stencil for each point";
  return text;
}

}  // namespace sptc::detail::stencil
