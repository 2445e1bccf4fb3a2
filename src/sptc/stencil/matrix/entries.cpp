#include <sptc/stencil/matrix/entries.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <sptc/stencil/sweep.hpp>

namespace sptc::detail::stencil {
namespace {

using grid::Cuboid;

/// With zeros where the coupling leads off the grid.
Piecewise on_the_grid(const Layout& layout, const Coupling& coupling, const Piecewise& values,
                      bool as_magnitudes) {
  const Cuboid coupled = layout.coupled(coupling.offset);
  Blocks blocks = values.blocks();
  blocks.cut_around(coupled);
  return Piecewise::sampled(blocks, [&](const Point& p) {
    return !coupled.contains(p) ? 0 : as_magnitudes ? std::fabs(values(p)) : values(p);
  });
}

double largest_sum(const Layout& layout, const Entries& entries, bool of_magnitudes) {
  Entries sums;
  // A field's products have one factor, so their weights are added up first.
  Entries weights;
  std::map<int, const Piecewise*> factors;
  for (const auto& [coupling, values] : entries) {
    if (values.factor() != nullptr) factors[coupling.to] = values.factor();
    add_to(values.factor() != nullptr ? weights : sums, {{}, coupling.to, 0}, 1,
           on_the_grid(layout, coupling, values.weights(), of_magnitudes));
  }
  for (const auto& [field, sum] : weights) {
    add_to(sums, field, 1, combined(sum, *factors[field.to], [&](double weight, double factor) {
             return weight * (of_magnitudes ? std::fabs(factor) : factor);
           }));
  }
  double largest = 0;
  for (const auto& [field, values] : sums) {
    for (const double sum : values.values())
      largest = std::fabs(sum) > largest || std::isnan(sum) ? std::fabs(sum) : largest;
  }
  return largest;
}

}  // namespace

Cuboid Layout::coupled(const Point& offset) const {
  const Point depth{std::abs(offset[0]), std::abs(offset[1]), std::abs(offset[2])};
  return owned().within(partition.reach_of(part, depth).moved(offset, -1));
}

Point Layout::shortest(Point offset) const {
  for (int a = 0; a < 3; ++a) {
    const int points = partition.points(a);
    if (!partition.periodic[a] || std::abs(offset[a]) <= (points - 1) / 2) continue;
    offset[a] %= points;
    if (offset[a] < 0) offset[a] += points;
    if (offset[a] > points / 2) offset[a] -= points;
  }
  return offset;
}

Entries entries_of(const Layout& layout, const Stencil& stencil) {
  const Point first = layout.partition.box_of(layout.part).begin;
  const auto mirrored = [&](int a) { return stencil.sides[a][0].rule == Boundary::mirror; };
  Blocks blocks(layout.owned());
  for (int a = 0; a < 3; ++a) {
    for (int i = 1; i <= Stencil::max_radius && mirrored(a); ++i)
      blocks.cut(a, {i - first[a], layout.partition.points(a) - i - first[a]});
  }
  std::map<Coupling, std::vector<double>> sums;
  std::size_t number = 0;
  blocks.for_each([&](const Cuboid& block) {
    for (const Stencil::Term& term : stencil.terms) {
      Point offset{term.offset[0], term.offset[1], term.offset[2]};
      for (int a = 0; a < 3; ++a) {
        if (!mirrored(a)) continue;
        const Axis axis{layout.partition.points(a), 0, {stencil.sides[a][0], stencil.sides[a][1]}};
        const int index = first[a] + block.begin[a];
        offset[a] = boundary_image(axis, index + offset[a]).index - index;
      }
      std::vector<double>& values = sums[{layout.shortest(offset), term.to, term.from}];
      values.resize(blocks.all().count());
      values[number] += term.weight;
    }
    ++number;
  });
  Entries entries;
  for (auto& [coupling, values] : sums) entries.try_emplace(coupling, blocks, std::move(values));
  return entries;
}

void settle(const Layout& layout, Entries& entries) {
  for (auto& [coupling, values] : entries) {
    const Cuboid coupled = layout.coupled(coupling.offset);
    if (coupled.count() < layout.owned().count() && values.factor() == nullptr)
      values = values.resampled(layout.owned(), {}, coupled);
  }
}

void add_to(Entries& entries, const Coupling& coupling, double factor, const Piecewise& values) {
  Piecewise& sums = entries.try_emplace(coupling, values.blocks().box, 0.0).first->second;
  sums = combined(sums, values, [&](double sum, double value) { return sum + factor * value; });
}

void scale(Entries& entries, double factor) {
  for (auto& [coupling, values] : entries) {
    std::vector<double> scaled = values.on(values.blocks());
    // Adding zero turns a negative zero into a plain one, so that it makes no cut.
    for (double& value : scaled) value = value * factor + 0.0;
    values = Piecewise(values.blocks(), std::move(scaled));
  }
}

void add_identity(const Layout& layout, Entries& entries, double factor) {
  for (int f = 0; f < layout.fields; ++f) add_to(entries, {{}, f, f}, factor, {layout.owned(), 1});
}

Entries transposed(const Layout& layout, const Entries& extended) {
  Entries result;
  for (const auto& [coupling, values] : extended) {
    const Point back = grid::shifted({}, coupling.offset, -1);
    result.emplace(Coupling{layout.shortest(back), coupling.from, coupling.to},
                   values.resampled(layout.owned(), back, layout.coupled(back).moved(back)));
  }
  return result;
}

std::int64_t stored_values(const Entries& entries) {
  std::set<const Piecewise*> parts;
  for (const auto& [coupling, values] : entries) parts.insert({&values.weights(), values.factor()});
  parts.erase(nullptr);
  std::int64_t count = 0;
  for (const Piecewise* part : parts) count += part->blocks().all().count();
  return count;
}

Point reach_of(const Entries& entries) {
  Point reach{};
  for (const auto& [coupling, values] : entries) {
    for (int a = 0; a < 3; ++a) reach[a] = std::max(reach[a], std::abs(coupling.offset[a]));
  }
  return reach;
}

unsigned halo_regions(const Entries& entries) {
  unsigned regions = 0;
  for (const auto& [coupling, values] : entries) {
    unsigned off_centre = 0;
    for (int a = 0; a < 3; ++a) off_centre |= (coupling.offset[a] != 0 ? 1U : 0U) << a;
    for (unsigned mask = off_centre; mask != 0; mask = (mask - 1) & off_centre)
      regions |= 1U << mask;
  }
  return regions;
}

Cuboid uniform_block(const Entries& entries, const Cuboid& box) {
  Blocks blocks(box);
  for (const auto& [coupling, values] : entries) blocks.cut_like(values.blocks());
  Point best{};
  for (int a = 0; a < 3; ++a) {
    for (Point place = best; place[a] < blocks.all().end[a]; ++place[a]) {
      if (blocks.block(place).extent(a) > blocks.block(best).extent(a)) best = place;
    }
  }
  return blocks.block(best);
}

double sum_of_squares(const Layout& layout, const Entries& entries) {
  double sum = 0;
  for (const auto& [coupling, values] : entries) {
    const Piecewise sizes = on_the_grid(layout, coupling, values, true);
    const double* size = sizes.values().data();
    sizes.blocks().for_each([&](const Cuboid& block) {
      sum += *size * *size * static_cast<double>(block.count());
      ++size;
    });
  }
  return sum;
}

double largest_row_sum(const Layout& layout, const Entries& entries) {
  return largest_sum(layout, entries, true);
}

double largest_signed_row_sum(const Layout& layout, const Entries& entries) {
  return largest_sum(layout, entries, false);
}

}  // namespace sptc::detail::stencil
