// An application of a stencil, turned onto the kernels' axes.
#pragma once

#include <sptc/core/options.hpp>
#include <sptc/stencil/arguments.hpp>
#include <sptc/stencil/step.hpp>

namespace sptc::detail::stencil {

/// The grids of one pass over memory. Its radii and regions are left to whoever knows the terms.
struct Operands {
  Sweep sweep;
  Grid source;  ///< unless the origin is null
  StepFactors factors;
  /// The point sources' series and the receivers' traces, from the pass's first step.
  Grid series;
  Grid traces;
  Point widened{};  ///< how far the box begins before the caller's

  double points() const;
  /// Moves each side of the box outwards by that many points; inwards if negative.
  void widen(int axis, int low, int high);
  /// Ignores a term whose factor is zero, and so does not read its grid.
  void add(const Grid& grid, double scale);
  /// Likewise, but a null grid counts as 1.
  void add(const Addend& addend);
  /// Moves on to a later time step.
  void skip_steps(int count);
};

/// Of `swapped`: that of `mma.sp`, or one of the two for Hopper's warpgroups.
enum class SparseKernel { warps, tiled, marching };

/// What stays the same from call to call.
struct Task {
  std::vector<Term> terms;  ///< sorted; merged too, unless their coefficients vary
  int fields = 1;
  Method method = Method::automatic;
  Precision precision = Precision::fp64;
  bool may_split = false;    ///< whether `auto` may serve fp32 by splitting it into two f16
  bool gpu_kernels = false;  ///< on a GPU or in the emulator, rather than the loops for CPUs
  bool slow_fp64 = false;
  bool warpgroups = false;                    ///< whether Hopper's kernels can run
  std::optional<SparseKernel> sparse_kernel;  ///< to be taken wherever it is possible
  bool reads_fields = false;                  ///< whether a step reads other grids beside x
  bool corners_filled = false;
  /// Why only the kernels that take a list of terms can serve; null if all can.
  const char* irregular = nullptr;
  std::vector<Site> sources;    ///< sorted; also those beyond filled sides
  std::vector<Site> receivers;  ///< those within the box

  bool has_points() const { return !sources.empty() || !receivers.empty(); }
};

Operands operands_of(const Stencil& stencil, const Arguments& arguments, const Box& box);

Task task_of(const Stencil& stencil, const Arguments& arguments, const Options& options);

/// By field, and then as in memory.
void sort_sites(std::vector<Site>& sites);

/// Fills in the task's sources and receivers.
void place_points(const Stencil& stencil, const Arguments& arguments, const Box& box, Task& task);

}  // namespace sptc::detail::stencil
