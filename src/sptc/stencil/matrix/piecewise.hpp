// A function on a box of points, stored once for each block in which it is constant.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include <sptc/grid/cuboid.hpp>

namespace sptc::detail::stencil {

/// Blocks made by cutting a box with planes.
struct Blocks {
  grid::Cuboid box;
  /// On each axis, the first index of each block, rising.
  std::array<std::vector<int>, 3> cuts;

  explicit Blocks(const grid::Cuboid& whole);
  static Blocks of_single_points(const grid::Cuboid& whole);

  /// These ignore cuts that are outside the box.
  void cut(int axis, const std::vector<int>& more);
  void cut_like(const Blocks& other);
  void cut_around(const grid::Cuboid& part);

  /// The blocks' own coordinates.
  grid::Cuboid all() const;
  grid::Cuboid block(const grid::Point& place) const;
  int place_of(int axis, int index) const;

  /// Calls `body(block)` for each, in the order of their numbers.
  template <class Body>
  void for_each(const Body& body) const {
    for_points(all(), [&](const grid::Point& place) { body(block(place)); });
  }
};

class Piecewise {
 public:
  Piecewise(const grid::Cuboid& box, double value) : blocks_(box), values_{value} {}
  /// Takes a value for each block, and drops the cuts across which no bit of any changes.
  Piecewise(Blocks blocks, std::vector<double> values);
  /// A product, of which only the two parts are stored. Neither may be a product itself.
  Piecewise(Piecewise weights, std::shared_ptr<const Piecewise> factor);

  /// Of a function that is constant in each of the blocks.
  template <class Function>
  static Piecewise sampled(const Blocks& blocks, const Function& value_at) {
    std::vector<double> values;
    values.reserve(blocks.all().count());
    blocks.for_each([&](const grid::Cuboid& block) { values.push_back(value_at(block.begin)); });
    return {blocks, std::move(values)};
  }

  const Blocks& blocks() const { return blocks_; }
  /// One for each block; none if it is a product.
  const std::vector<double>& values() const { return values_; }
  /// Null unless it is a product. Other functions may have the same one.
  const Piecewise* factor() const { return factor_.get(); }
  /// The function without its factor.
  const Piecewise& weights() const { return factor_ ? *weights_ : *this; }
  bool is_zero() const { return values_.size() == 1 && values_[0] == 0; }
  double operator()(const grid::Point& p) const;
  /// A value for each of these blocks, which must have all of its own cuts.
  std::vector<double> on(const Blocks& finer) const;
  /// Calls `body` with the same, which it need not copy if the blocks are its own.
  template <class Body>
  void lend(const Blocks& finer, const Body& body) const {
    if (!factor_ && finer.cuts == blocks_.cuts) return body(values_);
    body(on(finer));
  }

  /// The function on `box` whose value at p is this one's at the point of `valid` nearest to
  /// p + shift; zero if no point is valid.
  Piecewise resampled(const grid::Cuboid& box, const grid::Point& shift, grid::Cuboid valid) const;
  /// Continued into a shell around its box, with a value for each point of that.
  Piecewise extended(const grid::Shell& shell, const std::vector<double>& ghosts) const;

 private:
  Blocks blocks_;
  std::vector<double> values_;
  std::shared_ptr<const Piecewise> weights_;
  std::shared_ptr<const Piecewise> factor_;
};

/// Point by point, on a's box.
template <class Operation>
Piecewise combined(const Piecewise& a, const Piecewise& b, const Operation& operation) {
  Blocks blocks = a.blocks();
  blocks.cut_like(b.blocks());
  std::vector<double> values = a.on(blocks);
  const std::vector<double> others = b.on(blocks);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = operation(values[i], others[i]);
  return {std::move(blocks), std::move(values)};
}

}  // namespace sptc::detail::stencil
