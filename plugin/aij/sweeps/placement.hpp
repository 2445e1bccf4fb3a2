// Whether the sweeps over a sequential matrix are sptc's, and where. Each rank decides for itself.
#pragma once

#include <sptc/sweeps/sweep.hpp>

#include "aij/sweeps/rows.hpp"

namespace sptc::plugin {

namespace sweeps = detail::sweeps;

struct SweepPlacement {
  /// Empty if sptc is to try.
  std::string obstacle;
  bool on_gpu = false;
  /// Whether they are taken even where the host would be faster.
  bool is_forced = false;
  std::int64_t entries = 0;

  detail::Place place() const { return {space_of(on_gpu)}; }
  sweeps::Limits limits() const;
  /// Throws unless these would be faster than the host's.
  void require_gain(const std::vector<const sweeps::Sweep*>& all) const;
  /// For the summary.
  std::string describe(const std::vector<const sweeps::Sweep*>& all) const;
};

PetscErrorCode place_sweeps(Mat block, SweepPlacement* placement);

/// Whether a narrow preconditioner is running.
bool sweeps_may_round();

/// Lends b and x to the body, as doubles, which may throw. If the GPU has no room for them, it says
/// so instead.
PetscErrorCode sweep_vectors(const SweepPlacement& placement, Vec b, Vec x, bool reads_x, bool* fit,
                             const std::function<void(const double*, double*)>& body);

}  // namespace sptc::plugin
