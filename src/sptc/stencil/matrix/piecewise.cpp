#include <sptc/stencil/matrix/piecewise.hpp>

#include <algorithm>
#include <numeric>

namespace sptc::detail::stencil {
namespace {

using grid::Cuboid;
using grid::Point;

bool differ(double a, double b) { return bit_cast<std::uint64_t>(a) != bit_cast<std::uint64_t>(b); }

/// The values at the given places on each axis.
std::vector<double> picked(const std::vector<double>& values, const Cuboid& all,
                           const std::array<std::vector<int>, 3>& places) {
  std::vector<double> result;
  result.reserve(places[0].size() * places[1].size() * places[2].size());
  for (const int z : places[2]) {
    for (const int y : places[1]) {
      const double* row = values.data() + all.index({0, y, z});
      for (const int x : places[0]) result.push_back(row[x]);
    }
  }
  return result;
}

}  // namespace

Blocks::Blocks(const Cuboid& whole)
    : box(whole), cuts{{{whole.begin[0]}, {whole.begin[1]}, {whole.begin[2]}}} {}

Blocks Blocks::of_single_points(const Cuboid& whole) {
  Blocks blocks(whole);
  for (int a = 0; a < 3; ++a) {
    blocks.cuts[a].resize(whole.extent(a));
    std::iota(blocks.cuts[a].begin(), blocks.cuts[a].end(), whole.begin[a]);
  }
  return blocks;
}

void Blocks::cut(int axis, const std::vector<int>& more) {
  std::vector<int>& own = cuts[axis];
  const auto old = static_cast<std::ptrdiff_t>(own.size());
  std::copy_if(more.begin(), more.end(), std::back_inserter(own),
               [&](int index) { return index > box.begin[axis] && index < box.end[axis]; });
  std::sort(own.begin() + old, own.end());
  std::inplace_merge(own.begin(), own.begin() + old, own.end());
  own.erase(std::unique(own.begin(), own.end()), own.end());
}

void Blocks::cut_like(const Blocks& other) {
  for (int a = 0; a < 3; ++a) cut(a, other.cuts[a]);
}

void Blocks::cut_around(const Cuboid& part) {
  for (int a = 0; a < 3; ++a) cut(a, {part.begin[a], part.end[a]});
}

Cuboid Blocks::all() const {
  const auto count = [&](int a) { return static_cast<int>(cuts[a].size()); };
  return {{}, {count(0), count(1), count(2)}};
}

Cuboid Blocks::block(const Point& place) const {
  Cuboid result = box;
  for (int a = 0; a < 3; ++a) {
    result.begin[a] = cuts[a][place[a]];
    if (place[a] + 1 < static_cast<int>(cuts[a].size())) result.end[a] = cuts[a][place[a] + 1];
  }
  return result;
}

int Blocks::place_of(int axis, int index) const {
  const std::vector<int>& own = cuts[axis];
  if (static_cast<int>(own.size()) == box.extent(axis)) return index - box.begin[axis];
  return static_cast<int>(std::upper_bound(own.begin(), own.end(), index) - own.begin()) - 1;
}

Piecewise::Piecewise(Blocks blocks, std::vector<double> values)
    : blocks_(std::move(blocks)), values_(std::move(values)) {
  const Cuboid all = blocks_.all();
  const std::array<std::int64_t, 3> stride{1, all.end[0], std::int64_t{all.end[0]} * all.end[1]};
  std::array<std::vector<char>, 3> needed;
  for (int a = 0; a < 3; ++a) needed[a].resize(all.end[a]);
  const double* value = values_.data();
  for_points(all, [&](const Point& p) {
    for (int a = 0; a < 3; ++a) {
      if (p[a] == 0 || differ(*value, value[-stride[a]])) needed[a][p[a]] = 1;
    }
    ++value;
  });
  std::array<std::vector<int>, 3> kept;
  for (int a = 0; a < 3; ++a) {
    std::vector<int> cuts;
    for (int i = 0; i < all.end[a]; ++i) {
      if (needed[a][i] == 0) continue;
      kept[a].push_back(i);
      cuts.push_back(blocks_.cuts[a][i]);
    }
    blocks_.cuts[a] = std::move(cuts);
  }
  if (blocks_.all().count() < all.count()) values_ = picked(values_, all, kept);
}

Piecewise::Piecewise(Piecewise weights, std::shared_ptr<const Piecewise> factor)
    : blocks_(factor->blocks()),
      weights_(std::make_shared<const Piecewise>(std::move(weights))),
      factor_(std::move(factor)) {
  blocks_.cut_like(weights_->blocks());
}

double Piecewise::operator()(const Point& p) const {
  // Adding zero turns a negative zero into a plain one.
  if (factor_) return (*weights_)(p) * (*factor_)(p) + 0.0;
  if (values_.size() == 1) return values_[0];
  return values_[blocks_.all().index(
      {blocks_.place_of(0, p[0]), blocks_.place_of(1, p[1]), blocks_.place_of(2, p[2])})];
}

std::vector<double> Piecewise::on(const Blocks& finer) const {
  if (factor_) {
    std::vector<double> products = factor_->on(finer);
    const std::vector<double> weights = weights_->on(finer);
    for (std::size_t i = 0; i < products.size(); ++i) products[i] = weights[i] * products[i] + 0.0;
    return products;
  }
  if (finer.cuts == blocks_.cuts) return values_;
  std::array<std::vector<int>, 3> places = finer.cuts;
  for (int a = 0; a < 3; ++a) {
    for (int& place : places[a]) place = blocks_.place_of(a, place);
  }
  return picked(values_, blocks_.all(), places);
}

Piecewise Piecewise::resampled(const Cuboid& box, const Point& shift, Cuboid valid) const {
  valid = valid.within(blocks_.box);
  if (valid.count() == 0) return {box, 0};
  Blocks blocks(box);
  Blocks sources(valid);
  for (int a = 0; a < 3; ++a) {
    std::vector<int> cuts = blocks_.cuts[a];
    for (int& index : cuts) index -= shift[a];
    blocks.cut(a, cuts);
    sources.cuts[a] = blocks.cuts[a];
    for (int& index : sources.cuts[a])
      index = std::clamp(index + shift[a], valid.begin[a], valid.end[a] - 1);
  }
  return {std::move(blocks), on(sources)};
}

Piecewise Piecewise::extended(const grid::Shell& shell, const std::vector<double>& ghosts) const {
  const auto value_at = [&](const Point& p) {
    return shell.inner.contains(p) ? (*this)(p) : ghosts[shell.index(p)];
  };
  Blocks blocks(shell.outer);
  blocks.cut_like(blocks_);
  blocks.cut_around(shell.inner);
  for (int a = 0; a < 3; ++a) {
    std::vector<int> cuts;
    for (const Cuboid& slab : shell.slabs.items) {
      for_points(slab, [&](const Point& p) {
        Point before = p;
        if (--before[a] >= shell.outer.begin[a] && differ(value_at(p), value_at(before)))
          cuts.push_back(p[a]);
      });
    }
    blocks.cut(a, cuts);
  }
  return sampled(blocks, value_at);
}

}  // namespace sptc::detail::stencil
