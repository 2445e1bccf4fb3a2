#include <sptc/stencil/matrix/factors.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>

namespace sptc::detail::stencil {
namespace {

using grid::Cuboid;
using grid::Point;

struct Member {
  Entries::value_type* entry;
  std::vector<double> probes{};  ///< its values at a few points
  double weight = 1;

  Piecewise& values() const { return entry->second; }
  const Point& offset() const { return entry->first.offset; }
  bool is_central() const { return entry->first.is_central(); }
};

using Members = std::vector<Member>;

/// Never for what is not finite.
bool agree(double value, double product, double tolerance) {
  return std::fabs(value - product) <= tolerance * std::fabs(value) && std::isfinite(value);
}

/// Those that are multiples of the model at all probes, with the model first.
Members multiples_of(const Member& model, const Members& all, double tolerance) {
  const std::vector<double>& unit = model.probes;
  const auto largest =
      std::max_element(unit.begin(), unit.end(),
                       [](double a, double b) { return std::fabs(a) < std::fabs(b); }) -
      unit.begin();
  Members found{{model.entry}};
  for (const Member& other : all) {
    const double weight = other.probes[largest] / unit[largest];
    const auto fits = [&](double value, double of_model) {
      return agree(value, weight * of_model, tolerance);
    };
    if (&other != &model && weight != 0 &&
        std::equal(other.probes.begin(), other.probes.end(), unit.begin(), fits))
      found.push_back({other.entry, {}, weight});
  }
  return found;
}

/// The largest set that is in proportion at a few points, which rules out most matrices at once.
Members guess_members(Members candidates, const Cuboid& interior, double tolerance) {
  constexpr int probes = 32;
  std::mt19937_64 random;
  for (int i = 0; i < probes; ++i) {
    const Point p = interior.point(random() % interior.count());
    for (Member& each : candidates) each.probes.push_back(each.values()(p));
  }
  Members best;
  for (const Member& model : candidates) {
    // The centre may have a term of its own where no probe is.
    if (model.is_central() || 2 * best.size() > candidates.size()) continue;
    Members found = multiples_of(model, candidates, 2 * tolerance);
    if (found.size() > best.size()) best = std::move(found);
  }
  // With such weights, the stencil's sum cannot overflow before it meets a small factor.
  double sum = 0;
  int exponent = 0;
  for (const Member& member : best) sum += std::fabs(member.weight);
  std::frexp(2 * sum, &exponent);
  for (Member& member : best) member.weight = std::ldexp(member.weight, -exponent);
  return best;
}

/// Holds guessed members to their factor at every point.
class Fit {
 public:
  Fit(const Layout& layout, const Members& members, const Blocks& sides, double tolerance)
      : layout_(layout), sides_(sides), fine_(sides), tolerance_(tolerance) {
    for (const Member& member : members) fine_.cut_like(member.values().blocks());
    for (int a = 0; a < 3; ++a) {
      for (const int index : fine_.cuts[a]) side_of_[a].push_back(sides.place_of(a, index));
    }
    find_factor(members);
  }

  /// Nothing if the member is no multiple of the factor in some part of the box.
  std::optional<Piecewise> weights_of(const Member& member) const {
    enum class Part : char { open, fixed, off_the_grid };
    const std::vector<double> values = member.values().on(fine_);
    const Cuboid all = sides_.all();
    const Cuboid coupled = layout_.coupled(member.offset());
    std::vector<double> weights(all.count(), mean_weight(values, member.weight));
    std::vector<Part> parts;
    sides_.for_each([&](const Cuboid& block) {
      parts.push_back(coupled.contains(block.begin) ? Part::open : Part::off_the_grid);
    });
    std::size_t i = 0;
    for (const int z : side_of_[2]) {
      for (const int y : side_of_[1]) {
        for (const int x : side_of_[0]) {
          const std::int64_t s = all.index({x, y, z});
          const double value = values[i];
          const double factor = factor_[i++];
          if (parts[s] == Part::off_the_grid) continue;
          if (parts[s] == Part::open && factor != 0) {
            if (!agree(value, weights[s] * factor, tolerance_)) weights[s] = value / factor + 0.0;
            parts[s] = Part::fixed;
          }
          if (!agree(value, weights[s] * factor, tolerance_)) return {};
        }
      }
    }
    return Piecewise(sides_, std::move(weights));
  }

  Piecewise take_factor() { return {fine_, std::move(factor_)}; }

 private:
  /// From the first member, or where that is zero or leads off the grid, from the next with a
  /// value.
  void find_factor(const Members& members) {
    std::vector<Cuboid> coupled;
    for (const Member& member : members) coupled.push_back(layout_.coupled(member.offset()));
    factor_ = members[0].values().on(fine_);
    double* factor = factor_.data();
    for_points(fine_.all(), [&](const Point& place) {
      const Point p{fine_.cuts[0][place[0]], fine_.cuts[1][place[1]], fine_.cuts[2][place[2]]};
      *factor = coupled[0].contains(p) ? *factor / members[0].weight : 0;
      for (std::size_t m = 1; m < members.size() && *factor == 0; ++m) {
        if (coupled[m].contains(p) && !members[m].is_central())
          *factor = members[m].values()(p) / members[m].weight + 0.0;
      }
      ++factor;
    });
  }

  /// A ratio at one point has the round-off of both its parts, which would bias every row alike.
  double mean_weight(const std::vector<double>& values, double guess) const {
    constexpr std::size_t samples = 4096;
    double sum = 0;
    int count = 0;
    for (std::size_t i = 0; i < values.size(); i += values.size() / samples | 1) {
      if (values[i] == 0 || !agree(values[i], guess * factor_[i], 2 * tolerance_)) continue;
      sum += std::fma(-guess, factor_[i], values[i]) / factor_[i];
      ++count;
    }
    return guess + sum / std::max(count, 1);
  }

  const Layout& layout_;
  const Blocks& sides_;
  Blocks fine_;
  double tolerance_;
  std::array<std::vector<int>, 3> side_of_;  ///< the place in `sides_` of each place in `fine_`
  std::vector<double> factor_;
};

/// Makes products of the members that fit, if that saves memory.
void factor_out(const Layout& layout, const Members& members, const Members& candidates,
                const Blocks& sides, double tolerance) {
  Fit fit(layout, members, sides, tolerance);
  std::map<const Piecewise*, Piecewise> fitted;
  std::int64_t saved = 0;
  for (const Member& member : members) {
    std::optional<Piecewise> weights = fit.weights_of(member);
    if (!weights) continue;
    saved += member.values().blocks().all().count() - weights->blocks().all().count();
    fitted.emplace(&member.values(), std::move(*weights));
  }
  const auto factor = std::make_shared<const Piecewise>(fit.take_factor());
  if (2 * saved < 3 * factor->blocks().all().count()) return;
  for (const Member& candidate : candidates) {
    Piecewise& values = candidate.values();
    if (const auto weights = fitted.find(&values); weights != fitted.end()) {
      values = Piecewise(std::move(weights->second), factor);
    } else if (values.factor() != nullptr) {
      values = Piecewise(values.blocks(), values.on(values.blocks()));
    }
  }
}

}  // namespace

void share_factors(const Layout& layout, Entries& entries, double epsilon) {
  const Cuboid owned = layout.owned();
  const Point reach = reach_of(entries);
  Blocks sides(owned);
  Cuboid interior = owned;
  for (int a = 0; a < 3; ++a) {
    if (reach[a] == 0) continue;
    // A row may differ if it has a column on the side itself.
    for (int depth = 1; depth <= reach[a] + 1; ++depth) sides.cut(a, {depth, owned.end[a] - depth});
    interior.begin[a] += reach[a] + 1;
    interior.end[a] -= reach[a] + 1;
  }
  if (interior.count() == 0) return;
  for (int field = 0; field < layout.fields; ++field) {
    Members candidates;
    bool has_news = false;
    for (auto& entry : entries) {
      const Member member{&entry};
      const bool is_product = member.values().factor() != nullptr;
      if (entry.first.to != field ||
          (!is_product && member.values().blocks().all().count() <= 2 * sides.all().count()))
        continue;
      candidates.push_back(member);
      has_news = has_news || (!is_product && !member.is_central());
    }
    if (!has_news) continue;
    const Members members = guess_members(candidates, interior, 8 * epsilon);
    if (members.size() > 1) factor_out(layout, members, candidates, sides, 8 * epsilon);
  }
}

}  // namespace sptc::detail::stencil
