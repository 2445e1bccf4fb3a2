// The passes that together apply a polynomial of a stencil, and the work arrays between them.
#pragma once

#include <map>

#include <sptc/stencil/passes.hpp>

namespace sptc::detail::stencil {

class Sequence {
 public:
  /// Later operands may differ from these only in their addresses, numbers and addends.
  Sequence(const Executor& executor, Task task, const Operands& operands, std::vector<double> c,
           std::optional<Fusion> preferred);

  void run(const Executor& executor, const Operands& operands) const;
  /// Fills in all but the device and the counts.
  void describe(Report& report) const;

 private:
  /// The steps that come after a pass.
  int steps_after(int pass) const;
  /// Beyond filled sides, a pass also makes the ghosts of those steps.
  Operands box_of(int pass, Operands operands) const;
  std::pair<int, int> key_of(int pass) const;
  void allocate_work(const Executor& executor, const Operands& operands);
  Grid work_array(int pass, const Grid& x) const;
  void run_step(const Executor& executor, int pass, Operands step, const Grid& x) const;

  Task task_;
  std::vector<double> c_;
  Point radii_;
  Storage storage_;
  bool repeated_ = false;
  bool has_ghosts_ = false;
  Schedule schedule_;
  Allocations memory_;
  std::optional<SimplePass> step_;
  std::vector<HornerStep> horner_;
  std::map<std::pair<int, int>, FusedPass> fused_;
  std::optional<SimplePass> no_terms_;
  std::optional<PointPass> points_;
  std::array<Grid, 2> work_{};
};

}  // namespace sptc::detail::stencil
