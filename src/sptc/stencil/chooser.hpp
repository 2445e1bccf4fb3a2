// Which kernel applies a stencil, and how steps are fused: pure functions of the task and the box.
#pragma once

#include <sptc/stencil/band/format.hpp>
#include <sptc/stencil/fusion.hpp>

namespace sptc::detail::stencil {

struct KernelChoice {
  Method method = Method::direct;
  band::MmaKind mma_kind{};  ///< for the tensor-core methods
  int pattern = -1;          ///< for `direct`, if it has an unrolled kernel
  double cost = 0;           ///< picoseconds a point
  SparseKernel sparse_kernel = SparseKernel::warps;
  double time = 0;  ///< picoseconds for the whole box, if that kernel is one of Hopper's
};

/// Those that each step reads beside x.
int fields_of_step(const Operands& operands);

/// Throws std::invalid_argument if a forced method cannot serve the task.
KernelChoice choose_kernel(const Task& task, const Sweep& sweep, const std::vector<Term>& terms);

struct Schedule {
  Fusion fusion = Fusion::none;
  /// Only repeated steps are shared among several fused passes, and as evenly as can be.
  int passes = 1;
};

/// `c` has no trailing zeros. A `preferred` fusion is taken wherever it is possible.
Schedule choose_schedule(const Task& task, const Operands& operands, const std::vector<double>& c,
                         std::optional<Fusion> preferred);

}  // namespace sptc::detail::stencil
