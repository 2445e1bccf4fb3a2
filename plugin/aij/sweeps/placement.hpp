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

/// Columns that lie one after another. The next sweep from zero may take them in place of its
/// vector, which holds the first; it then says so here.
struct SweptColumns {
  bool on_gpu;
  int count;
  const double* b;
  double* x;
  bool are_done = false;
};
inline SweptColumns* swept_columns = nullptr;

struct SweepBody {
  /// It may throw.
  std::function<void(const double* b, double* x, int columns)> run;
  /// Throws if there is no room. If it is empty, there is always one column.
  std::function<void(int columns)> reserve{};
};

/// Lends b and x to the body, as doubles. If the GPU has no room for them, it says so instead.
PetscErrorCode sweep_vectors(const SweepPlacement& placement, Vec b, Vec x, bool reads_x, bool* fit,
                             const SweepBody& body);

}  // namespace sptc::plugin
