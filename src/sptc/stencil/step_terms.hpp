// What a step holds beside its stencil: y = a (S x) + b x + c y + f, point sources and receivers.
//
// Each of a, b, c and f is a number, or a View with the shape of x.
#pragma once

#include <memory>
#include <utility>

#include <sptc/grid/stencil_data.hpp>

namespace sptc {

/// a, which is 1 unless given.
template <class Value>
struct Gain {
  explicit Gain(const Value& a) : value(a) {}
  Value value;
};

/// b, which is 0 unless given.
template <class Value>
struct Diagonal {
  explicit Diagonal(const Value& b) : value(b) {}
  Value value;
};

/// c, the factor of the old y, which is not read unless c is given and is not the number 0.
template <class Value>
struct Previous {
  explicit Previous(const Value& c) : value(c) {}
  Value value;
};

/// f, which is 0 unless given.
template <class Value>
struct Source {
  explicit Source(const Value& f) : view(f) {}
  Value view;
};

/// A View g that damps both time levels: y = g (a (S x) + b x + c g y + f).
template <class View>
struct Sponge {
  explicit Sponge(const View& g) : view(g) {}
  View view;
};

/// Term t has the weight terms[t].weight * view(i, t) at the point i that it adds to.
template <class View>
struct Coefficients {
  explicit Coefficients(const View& values) : view(values) {}
  View view;
};

/// Time step n ends by adding series(n, s) at points[s]. Points may repeat.
template <class View>
struct PointSources {
  PointSources(std::vector<GridPoint> at, const View& values)
      : points(std::make_shared<const std::vector<GridPoint>>(std::move(at))), series(values) {}
  std::shared_ptr<const std::vector<GridPoint>> points;
  View series;
};

/// traces(n, r) becomes the value at points[r] after time step n and its point sources.
template <class View>
struct Receivers {
  Receivers(std::vector<GridPoint> at, const View& values)
      : points(std::make_shared<const std::vector<GridPoint>>(std::move(at))), traces(values) {}
  std::shared_ptr<const std::vector<GridPoint>> points;
  View traces;
};

/// The number n of a call's first step, which is 0 unless given.
struct TimeStep {
  std::int64_t number = 0;
};

}  // namespace sptc
