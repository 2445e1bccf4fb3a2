// Passes over memory that are ready to run: a chosen kernel, and its tables in the space's memory.
#pragma once

#include <sptc/core/report.hpp>
#include <sptc/stencil/chooser.hpp>
#include <sptc/stencil/warpgroup/marches.hpp>
#include <sptc/stencil/warpgroup/tiles.hpp>

namespace sptc::detail::stencil {

/// Holds memory of an execution space.
class Allocations {
 public:
  void* allocate(const Executor& executor, std::size_t bytes, const void* initial = nullptr);

  template <class T>
  const T* upload(const Executor& executor, const std::vector<T>& items) {
    return static_cast<const T*>(allocate(executor, items.size() * sizeof(T), items.data()));
  }

  std::int64_t bytes() const { return bytes_; }

 private:
  std::vector<std::shared_ptr<void>> blocks_;
  std::int64_t bytes_ = 0;
};

/// Whether it is a Hopper GPU, and the build has kernels for its warpgroups.
bool has_warpgroups(const Executor& executor);

/// Applies one stencil, once.
class SimplePass {
 public:
  SimplePass(const Executor& executor, Allocations& memory, const Task& task, const Sweep& sweep,
             std::vector<Term> terms);

  void run(const Executor& executor, Sweep sweep) const;
  /// Fills in the method, precision, units and underflows.
  void describe(Report& report) const;

 private:
  std::vector<Term> terms_;
  KernelChoice choice_;
  Storage storage_;
  bool gpu_kernels_;
  Point radii_;
  unsigned regions_;
  TermTable table_{};
  band::Band band_{};
  std::optional<warpgroup::Tables> tiled_;
  std::optional<warpgroup::Rows> marching_;
};

/// Applies a polynomial to a box of one size.
class FusedPass {
 public:
  FusedPass(const Executor& executor, Allocations& memory, const Task& task,
            const Operands& operands, const std::vector<double>& c, Fusion fusion);

  void run(const Executor& executor, const Operands& operands) const;
  /// Likewise, and adds to the reason.
  void describe(Report& report) const;

 private:
  void run_blocked(const Executor& executor, Blocking blocking, const Operands& operands) const;
  void run_wide(const Executor& executor, const Operands& operands) const;

  bool gpu_kernels_;
  std::optional<Widening> wide_;
  std::optional<SimplePass> inner_;
  std::optional<SimplePass> source_;
  std::optional<Pipeline> pipeline_;
  Blocking blocking_;  ///< of the frame, or of the whole box
  Blocking patches_;   ///< of the tiles that have point sources or receivers
};

/// Adds the point sources of a pass's last step to y, and records its receivers.
class PointPass {
 public:
  PointPass(const Executor& executor, Allocations& memory, const Task& task);

  void run(const Executor& executor, Operands operands, int steps) const;

 private:
  bool gpu_kernels_;
  Sites sources_;
  Sites receivers_;
};

}  // namespace sptc::detail::stencil
