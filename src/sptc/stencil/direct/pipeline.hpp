// What the kernel that pipelines the steps of a 3-D star of radius 1 is told.
#pragma once

#include <sptc/stencil/step.hpp>

namespace sptc::detail::stencil {

/// The sweep's S x stands for the whole polynomial.
struct Pipeline {
  static constexpr int max_steps = 4;
  /// A tile with its halo, of which the registers of a multiprocessor hold two planes for each
  /// step.
  static constexpr int tile_row_bytes = 512;
  static constexpr int tile_rows = 32;
  /// In points, with room for the ghosts and padding of work arrays.
  static constexpr std::int64_t max_row_stride = 1 << 27;

  Sweep sweep;
  Grid source;
  StepFactors factors;
  double centre = 0;
  Array<Array<double, 2>, 3> weights{};  ///< for each axis, of the neighbours below and above
  int steps = 0;
  Array<HornerStep, max_steps> horner{};

  /// Whether the steps are just the stencil, with sides that are zero or open.
  bool is_plain() const {
    bool plain = sweep.addends == 0 && source.origin == nullptr && factors.b == 0 &&
                 factors.constant == 0 && factors.gain.origin == nullptr &&
                 factors.sponge.origin == nullptr;
    for (int l = 0; l < steps; ++l) plain &= horner[l].gain == 1 && horner[l].input == 0;
    for (const Axis& axis : sweep.axis.items) {
      for (const Boundary& side : axis.side.items)
        plain &= side.rule != Boundary::mirror && side.value == 0;
    }
    return plain;
  }
};

}  // namespace sptc::detail::stencil
