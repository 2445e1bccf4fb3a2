// What every stencil kernel is told about one pass over memory, and the meaning of the boundaries.
//
// Axis 0 is the one whose points are nearest in memory, and axis 2 the one whose points are
// farthest apart. A line has only axis 0, and a plane axes 0 and 2.
#pragma once

#include <type_traits>

#include <sptc/core/half.hpp>
#include <sptc/grid/stencil_data.hpp>

namespace sptc::detail::stencil {

enum class Storage { f16, fp32, fp64 };

template <class T>
constexpr Storage storage_of = sizeof(T) == 2   ? Storage::f16
                               : sizeof(T) == 4 ? Storage::fp32
                                                : Storage::fp64;

constexpr int bytes_of(Storage storage) { return 2 << static_cast<int>(storage); }

/// Calls `body` with a value of the stored type.
template <class Body>
void with_storage(Storage storage, const Body& body) {
  if (storage == Storage::f16) return body(Half{});
  if (storage == Storage::fp32) return body(float{});
  body(double{});
}

/// The type in which scalar kernels add up stored values.
template <class T>
using Real = std::conditional_t<sizeof(T) == sizeof(double), double, float>;

using Point = Array<int, 3>;

/// Values on a grid. `origin` is the first point of the box, so other points may lie before it.
struct Grid {
  void* origin = nullptr;
  /// In elements: the three axes, then fields or, for coefficients, terms.
  Array<std::int64_t, 4> stride{};

  SPTC_HOST_DEVICE std::int64_t offset(int x, int y, int z, int field = 0) const {
    return x * stride[0] + y * stride[1] + z * stride[2] + field * stride[3];
  }
  template <class T>
  SPTC_HOST_DEVICE T* at(int x, int y, int z, int field = 0) const {
    return static_cast<T*>(origin) + offset(x, y, z, field);
  }
};

struct Axis {
  int extent = 1;
  int radius = 0;  ///< nothing farther from the box is read
  Array<Boundary, 2> side{};

  SPTC_HOST_DEVICE bool contains(int i) const {
    return static_cast<unsigned>(i) < static_cast<unsigned>(extent);
  }
};

/// scale * factor * grid * sponge^dampings at each point. A grid whose origin is null counts as 1.
struct Addend {
  Grid grid;
  double scale = 0;
  Grid factor{};
  int dampings = 0;  ///< at most 2
};

/// y = alpha * gain * sponge * S x + the addends, of which x and y themselves may be some.
struct Sweep {
  static constexpr int max_addends = 4;
  static constexpr unsigned all_regions = 0xFF;

  Storage storage = Storage::fp64;
  int dimensions = 1;
  Array<Axis, 3> axis{};
  /// Bit m says that some term is off centre on all the axes in the mask m. The caller need not
  /// fill the edges and corners that no term reaches.
  unsigned regions = all_regions;
  Grid x;
  Grid y;
  Grid coefficients;  ///< a factor for each point and term, unless the origin is null
  double alpha = 1;
  Grid gain;    ///< 1 if the origin is null
  Grid sponge;  ///< likewise
  int addends = 0;
  Array<Addend, max_addends> addend{};

  /// Whether there is more to a result than alpha * S x and multiples of grids.
  SPTC_HOST_DEVICE bool has_factors() const {
    bool any = gain.origin != nullptr || sponge.origin != nullptr;
    for (int a = 0; a < addends; ++a)
      any |= addend[a].factor.origin != nullptr || addend[a].grid.origin == nullptr;
    return any;
  }

  /// Calls `body` with each grid that `complete` reads.
  template <class Body>
  SPTC_HOST_DEVICE void for_pointwise_grids(const Body& body) const {
    if (gain.origin != nullptr) body(gain);
    if (sponge.origin != nullptr) body(sponge);
    for (int a = 0; a < addends; ++a) {
      if (addend[a].factor.origin != nullptr) body(addend[a].factor);
      if (addend[a].grid.origin != nullptr) body(addend[a].grid);
    }
  }

  /// Turns alpha * S x at some points into y. `read(grid)` gives a grid's values at those points.
  template <class Number, int Count, class Read>
  SPTC_HOST_DEVICE void complete(Array<Number, Count>& results, const Read& read) const {
    using Values = Array<Number, Count>;
    const auto multiply = [](Values& values, const Values& by) {
      SPTC_UNROLL
      for (int i = 0; i < Count; ++i) values[i] *= by[i];
    };
    const auto all = [](double number) {
      Values values;
      SPTC_UNROLL
      for (int i = 0; i < Count; ++i) values[i] = static_cast<Number>(number);
      return values;
    };
    const auto or_ones = [&](const Grid& grid) -> Values {
      return grid.origin == nullptr ? all(1) : read(grid);
    };
    const Values damping = or_ones(sponge);
    multiply(results, or_ones(gain));
    multiply(results, damping);
    SPTC_NO_UNROLL
    for (int a = 0; a < addends; ++a) {
      const Values values = or_ones(addend[a].grid);
      Values weights = or_ones(addend[a].factor);
      multiply(weights, all(addend[a].scale));
      if (addend[a].dampings > 0) multiply(weights, damping);
      if (addend[a].dampings > 1) multiply(weights, damping);
      SPTC_UNROLL
      for (int i = 0; i < Count; ++i) results[i] += weights[i] * values[i];
    }
  }

  /// Completes and stores one result.
  template <class T>
  SPTC_HOST_DEVICE void finish(Real<T> sum, int i, int j, int k, int field) const {
    using One = Array<Real<T>, 1>;
    One result{static_cast<Real<T>>(alpha) * sum};
    complete(result, [&](const Grid& grid) { return One{*grid.at<T>(i, j, k, field)}; });
    *y.at<T>(i, j, k, field) = result[0];
  }
};

/// Where an index outside the box leads: to another index, or to a side that has a constant.
struct BoundaryImage {
  int index;
  bool constant;
  double value;
};

SPTC_HOST_DEVICE BoundaryImage boundary_image(const Axis& axis, int i) {
  while (!axis.contains(i)) {
    const Boundary& side = axis.side[i < 0 ? 0 : 1];
    const int last = axis.extent - 1;
    if (side.rule == Boundary::filled) break;
    if (side.rule == Boundary::periodic) {
      i += i < 0 ? axis.extent : -axis.extent;
    } else if (side.rule != Boundary::mirror) {
      return {i, true, side.value};
    } else if (last == 0 && axis.side[0].rule == axis.side[1].rule) {
      i = 0;
    } else {
      i = i < 0 ? -i : last - (i - last);
    }
  }
  return {i, false, 0};
}

/// Whether the points beyond a side are ordinary ones, which fused steps may work out as well.
SPTC_HOST_DEVICE bool is_open(const Boundary& side) {
  return side.rule == Boundary::periodic || side.rule == Boundary::filled;
}

SPTC_HOST_DEVICE bool is_constant(const Boundary& side) {
  return side.rule == Boundary::zero || side.rule == Boundary::fixed;
}

SPTC_HOST_DEVICE bool is_zero(const Boundary& side) { return is_constant(side) && side.value == 0; }

/// Of up to three values, without a division.
SPTC_HOST_DEVICE double mean_of(double sum, int count) {
  return sum * (count < 2 ? 1.0 : count == 2 ? 0.5 : 1.0 / 3);
}

/// Finds the value of x at a point that may be outside the box, one axis at a time.
class Lookup {
 public:
  SPTC_HOST_DEVICE Lookup along(const Sweep& sweep, int a, int i) const {
    const Axis& axis = sweep.axis[a];
    Lookup next = *this;
    if (i < -axis.radius || i - axis.extent >= axis.radius) {
      next.region_ = out_of_reach;
      return next;
    }
    const BoundaryImage mapped = boundary_image(axis, i);
    if (mapped.constant) {
      next.sum_ += mapped.value;
      ++next.constants_;
    } else {
      next.offset_ += mapped.index * sweep.x.stride[a];
      if (!axis.contains(mapped.index)) next.region_ |= 1 << a;
    }
    return next;
  }

  /// The same for any point beyond a constant side.
  SPTC_HOST_DEVICE Lookup beyond(const Boundary& side) const {
    Lookup next = *this;
    next.sum_ += side.value;
    ++next.constants_;
    return next;
  }

  /// Whether the value is in memory, at `offset`, rather than `constant`.
  SPTC_HOST_DEVICE bool stored(const Sweep& sweep) const {
    return constants_ == 0 && (sweep.regions >> region_ & 1U) != 0;
  }
  SPTC_HOST_DEVICE std::int64_t offset() const { return offset_; }
  SPTC_HOST_DEVICE double constant() const { return mean_of(sum_, constants_); }

  template <class T>
  SPTC_HOST_DEVICE Real<T> value(const Sweep& sweep, int field) const {
    if (!stored(sweep)) return static_cast<Real<T>>(constant());
    return sweep.x.at<T>(0, 0, 0, field)[offset_];
  }

 private:
  static constexpr int out_of_reach = 8;

  std::int64_t offset_ = 0;
  double sum_ = 0;
  int constants_ = 0;
  int region_ = 0;
};

SPTC_HOST_DEVICE Lookup look_up(const Sweep& sweep, int x, int y, int z) {
  return Lookup().along(sweep, 2, z).along(sweep, 1, y).along(sweep, 0, x);
}

/// A term on the kernels' axes. `number` is its place in the caller's list.
struct alignas(16) Term {
  Point offset;
  int to;
  int from;
  int number;
  double weight;
};

/// Terms in the kernel's memory. Those that add to field f are numbers starts[f] to starts[f + 1]
/// - 1.
struct TermTable {
  const Term* terms;
  const int* starts;
  int fields;
};

/// u becomes gain * S u + source * f + input * x, where S finds the fixed values times `boundary`.
struct HornerStep {
  double gain;
  double boundary;
  double source;
  double input;
};

}  // namespace sptc::detail::stencil
