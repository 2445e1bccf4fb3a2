// The three ways to apply a polynomial of a stencil in one pass over memory.
#pragma once

#include <sptc/stencil/direct/blocking.hpp>
#include <sptc/stencil/direct/pipeline.hpp>
#include <sptc/stencil/task.hpp>

namespace sptc::detail::stencil {

enum class Fusion { none, wide, blocked, pipelined };

/// Whether all coefficients but the last are zero.
bool is_repeated(const std::vector<double>& c);

/// Without its tables. Empty if no tile fits in scratch memory.
std::optional<Blocking> block_in_time(const Task& task, const Operands& operands,
                                      const std::vector<double>& c);

/// Empty unless the GPU's kernels are to take a few steps of a 3-D star of radius 1, in fp32 or
/// fp64.
std::optional<Pipeline> pipeline_steps(const Task& task, const Operands& operands,
                                       const std::vector<double>& c);

/// The polynomial as one wide stencil. That is wrong where the steps would meet a side that is not
/// open, so a frame along such sides is blocked in time.
struct Widening {
  std::vector<Term> terms;
  /// What the source meets: a stencil of its own or, at degree 1, a number.
  std::vector<Term> source_terms;
  double source_scale = 0;
  Array<Array<int, 2>, 3> thickness{};
  Blocking frame;  ///< without its tables; it may have no tiles

  /// The box within the frame.
  Operands inner(Operands operands) const;
};

/// Empty if the stencil is irregular or has factors, or would be too wide for the kernels or the
/// box.
std::optional<Widening> widen(const Task& task, const Operands& operands,
                              const std::vector<double>& c);

}  // namespace sptc::detail::stencil
