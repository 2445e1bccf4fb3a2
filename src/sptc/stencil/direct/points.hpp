// Point sources and receivers at the end of a pass, one site at a time, on the host or a GPU.
#pragma once

#include <sptc/stencil/step.hpp>

namespace sptc::detail::stencil {

struct PointSweep {
  Storage storage;
  Array<Axis, 3> axis;
  Grid y;
  Point widened;  ///< how far the box begins before that of the sites
  Sites sites;
  Grid series;   ///< from the step that has just been taken
  bool records;  ///< whether the sites are receivers

  template <class T>
  SPTC_HOST_DEVICE void visit(int s) const {
    const Site site = sites.items[s];
    SPTC_UNROLL
    for (int a = 0; a < 3; ++a) {
      if (site.at[a] < -widened[a] || site.at[a] >= axis[a].extent - widened[a]) return;
    }
    T& value = *y.at<T>(site.at[0] + widened[0], site.at[1] + widened[1], site.at[2] + widened[2],
                        site.field);
    if (records) {
      *series.at<T>(0, site.number, 0) = value;
    } else if (sites.leads(s)) {
      value = value + sites.strength<T>(s, series, 0);
    }
  }
};

}  // namespace sptc::detail::stencil
