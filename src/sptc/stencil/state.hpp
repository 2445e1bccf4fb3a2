// What a StencilOperator holds.
#pragma once

#include <sptc/core/report.hpp>
#include <sptc/stencil/arguments.hpp>

namespace sptc::detail::stencil {

class Sequence;
struct Operands;
enum class Fusion;
enum class SparseKernel;

/// For tests and benchmarks.
struct Overrides {
  std::optional<Fusion> fusion;  ///< to be taken wherever it is possible
  bool emulate = false;          ///< on the host, run the GPU's kernels even for `direct`
  std::optional<SparseKernel> sparse_kernel{};  ///< as for the fusion
};

class State {
 public:
  State(Stencil stencil, const Options& options, Polynomial polynomial);

  /// Plans again whenever the shapes or the lists of points differ from those of the call before.
  void apply(const Executor& executor, const Arguments& arguments);
  const Report& report() const { return report_; }

  Overrides overrides;

 private:
  void plan(const Executor& executor, const Arguments& arguments, const Box& box,
            const Operands& operands);

  Stencil stencil_;
  Options options_;
  Polynomial polynomial_;
  std::vector<std::int64_t> planned_for_;
  PointList planned_sources_;
  PointList planned_receivers_;
  std::shared_ptr<const Sequence> sequence_;
  Report report_;
};

}  // namespace sptc::detail::stencil
