// What the kernels that take several steps at once are told of a step, beside its stencil.
#pragma once

#include <sptc/stencil/sweep.hpp>

namespace sptc::detail::stencil {

/// A step makes of u: sponge * (a * gain * S u + b * diagonal * u + constant + the source). A grid
/// whose origin is null counts as 1.
struct StepFactors {
  bool present = false;  ///< whether the call has any of these, whatever their values
  double a = 1;
  double b = 0;
  double constant = 0;
  Grid gain;
  Grid diagonal;
  Grid sponge;
};

/// A point source or a receiver, counted from the first point of a box.
struct Site {
  Point at;
  int field;
  int number;  ///< in the caller's list

  SPTC_HOST_DEVICE bool coincides(const Site& other) const {
    return at[0] == other.at[0] && at[1] == other.at[1] && at[2] == other.at[2] &&
           field == other.field;
  }
};

/// Sites in the kernel's memory, sorted so that those that coincide are together.
struct Sites {
  const Site* items = nullptr;
  int count = 0;

  /// Whether this is the first of those that coincide, and so acts for them all.
  SPTC_HOST_DEVICE bool leads(int s) const { return s == 0 || !items[s].coincides(items[s - 1]); }

  /// What they add together in one time step. A series has the steps on axis 0, the points on 1.
  template <class T>
  SPTC_HOST_DEVICE Real<T> strength(int leader, const Grid& series, int step) const {
    Real<T> sum = 0;
    for (int s = leader; s < count && items[s].coincides(items[leader]); ++s)
      sum += *series.at<T>(step, items[s].number, 0);
    return sum;
  }
};

}  // namespace sptc::detail::stencil
