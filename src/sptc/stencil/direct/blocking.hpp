// How blocking in time cuts parts of a box into tiles that fit in scratch memory.
#pragma once

#include <sptc/stencil/step.hpp>

namespace sptc::detail::stencil {

/// A part of the box, in tiles of results.
struct Region {
  Point begin;
  Point extent;
  Point tile{};
  Point tiles{};
  int ghosts = 0;  ///< the most that a tile has

  SPTC_HOST_DEVICE std::int64_t count() const {
    return std::int64_t{tiles[0]} * tiles[1] * tiles[2];
  }
};

/// A tile that point sources reach or receivers lie in, and where its sites begin and end.
struct Patch {
  std::uint32_t tile;
  int sources;
  int receivers;
  int end;
};

/// The sweep's S x stands for the whole polynomial, and its radii for those of all the steps.
struct Blocking {
  static constexpr int max_regions = 6;
  static constexpr int padding = 256;     ///< cells after each buffer
  static constexpr int entry_bytes = 16;  ///< of the tables of terms and ghosts

  Sweep sweep;
  Grid source;
  StepFactors factors;
  TermTable table{};
  int terms = 0;
  Point radius{};  ///< of one step
  int degree = 0;
  const HornerStep* steps = nullptr;
  bool keeps_input = false;  ///< whether any step but the first adds x

  Array<Region, max_regions> regions{};
  std::int64_t tiles = 0;
  int scratch_bytes = 0;
  double cells = 0;  ///< of all tiles, with their halos

  /// Unless this is null, only these tiles are done, with their sites in all steps but the last.
  const Patch* patches = nullptr;
  const Site* sites = nullptr;
  Grid series;
  Grid traces;

  SPTC_HOST_DEVICE bool has_source() const { return factors.present || source.origin != nullptr; }
  /// The last three hold the factors of S u and of u, and the source.
  SPTC_HOST_DEVICE int buffers() const {
    return 2 + (keeps_input ? 1 : 0) + (factors.present ? 2 : 0) + (has_source() ? 1 : 0);
  }

  /// Adds a part of the box; `sweep` must say which grids there are. Returns false if no tile fits.
  bool add_region(Region region, bool gpu);
};

}  // namespace sptc::detail::stencil
