#include <sptc/stencil/sequence.hpp>

#include <sptc/stencil/terms.hpp>

namespace sptc::detail::stencil {
namespace {

constexpr int line_bytes = 128;

int ghosts(const Axis& axis, int side, int depth) {
  return axis.side[side].rule == Boundary::filled ? depth : 0;
}

}  // namespace

Sequence::Sequence(const Executor& executor, Task task, const Operands& operands,
                   std::vector<double> c, std::optional<Fusion> preferred)
    : task_(std::move(task)),
      c_(std::move(c)),
      radii_(radii_of(task_.terms)),
      storage_(operands.sweep.storage) {
  while (c_.size() > 1 && c_.back() == 0) c_.pop_back();
  repeated_ = is_repeated(c_);
  for (int a = 0; a < 3; ++a) {
    for (int side = 0; side < 2; ++side)
      has_ghosts_ |= ghosts(operands.sweep.axis[a], side, radii_[a]) > 0;
  }
  schedule_ =
      c_.size() > 1 ? choose_schedule(task_, operands, c_, preferred) : Schedule{Fusion::none, 0};

  Task only_addends = task_;
  only_addends.method = Method::direct;
  only_addends.irregular = "it must not read x";
  no_terms_.emplace(executor, memory_, only_addends, operands.sweep, std::vector<Term>());
  if (schedule_.passes == 0) return;
  if (task_.has_points()) points_.emplace(executor, memory_, task_);
  if (schedule_.passes > 1) allocate_work(executor, operands);
  if (schedule_.fusion == Fusion::none) {
    step_.emplace(executor, memory_, task_, operands.sweep, task_.terms);
    horner_ = horner_steps(c_);
    return;
  }
  for (int pass = 0; pass < schedule_.passes; ++pass) {
    const auto key = key_of(pass);
    fused_.try_emplace(key, executor, memory_, task_, box_of(pass, operands),
                       repeated_ ? Polynomial::steps(key.first).coefficients : c_,
                       schedule_.fusion);
  }
}

int Sequence::steps_after(int pass) const {
  const auto degree = static_cast<std::int64_t>(c_.size()) - 1;
  return static_cast<int>(degree * (schedule_.passes - 1 - pass) / schedule_.passes);
}

std::pair<int, int> Sequence::key_of(int pass) const {
  return {steps_after(pass - 1) - steps_after(pass), has_ghosts_ ? steps_after(pass) : 0};
}

Operands Sequence::box_of(int pass, Operands operands) const {
  for (int a = 0; a < 3; ++a) {
    const Axis axis = operands.sweep.axis[a];
    const int depth = steps_after(pass) * radii_[a];
    operands.widen(a, ghosts(axis, 0, depth), ghosts(axis, 1, depth));
  }
  return operands;
}

void Sequence::allocate_work(const Executor& executor, const Operands& operands) {
  const Sweep widest = box_of(0, operands).sweep;
  const int bytes = bytes_of(storage_);
  const bool side_by_side = widest.x.stride[3] < widest.x.stride[0];
  Grid grid;
  std::int64_t size = side_by_side ? task_.fields : 1;
  std::int64_t origin = 0;
  for (int a = 0; a < 3; ++a) {
    if (a == 0 || a + widest.dimensions > 3) grid.stride[a] = size;
    origin += size * ghosts(widest.axis[a], 0, steps_after(0) * radii_[a]);
    size = divide_up<std::int64_t>(size * widest.axis[a].extent * bytes, line_bytes) * line_bytes /
           bytes;
  }
  grid.stride[3] = side_by_side ? 1 : size;
  if (!side_by_side) size *= task_.fields;
  for (int w = 0; w < std::min(schedule_.passes - 1, 2); ++w) {
    grid.origin =
        static_cast<char*>(memory_.allocate(executor, size * bytes + line_bytes)) + origin * bytes;
    work_.at(w) = grid;
  }
}

/// It is aligned as x is, so that a thread's loads and stores can both be wide.
Grid Sequence::work_array(int pass, const Grid& x) const {
  Grid grid = work_.at(pass % 2);
  const auto address = [](const Grid& of) { return reinterpret_cast<std::uintptr_t>(of.origin); };
  grid.origin = static_cast<char*>(grid.origin) + (address(x) - address(grid)) % line_bytes;
  return grid;
}

void Sequence::run_step(const Executor& executor, int pass, Operands step, const Grid& x) const {
  const HornerStep& horner = horner_[pass];
  const StepFactors& factors = step.factors;
  const double alpha = step.sweep.alpha;
  const int damped = factors.sponge.origin != nullptr ? 1 : 0;
  const double source = step.source.origin != nullptr ? 1 : factors.constant;
  step.add({step.source, alpha * horner.source * source, {}, damped});
  step.add(x, alpha * horner.input);
  step.add({step.sweep.x, alpha * horner.gain * factors.b, factors.diagonal, damped});
  step.sweep.alpha *= horner.gain * factors.a;
  step.sweep.gain = factors.gain;
  step.sweep.sponge = factors.sponge;
  for (Axis& axis : step.sweep.axis.items) {
    for (Boundary& side : axis.side.items) side.value *= horner.boundary;
  }
  step_->run(executor, step.sweep);
}

void Sequence::run(const Executor& executor, const Operands& operands) const {
  if (operands.sweep.alpha == 0 || schedule_.passes == 0) {
    Operands scaling = operands;
    scaling.add(operands.sweep.x, operands.sweep.alpha * c_[0]);
    return no_terms_->run(executor, scaling.sweep);
  }
  for (int pass = 0; pass < schedule_.passes; ++pass) {
    Operands next = operands;
    if (pass > 0) next.sweep.x = work_array(pass - 1, operands.sweep.x);
    const bool last = pass + 1 == schedule_.passes;
    if (!last) {
      next.sweep.y = work_array(pass, operands.sweep.x);
      next.sweep.alpha = 1;
      next.sweep.addends = 0;
    }
    next = box_of(pass, next);
    next.skip_steps(steps_after(-1) - steps_after(pass - 1));
    if (schedule_.fusion == Fusion::none) {
      run_step(executor, pass, next, box_of(pass, operands).sweep.x);
    } else {
      if (last && repeated_) next.sweep.alpha *= c_.back();
      fused_.at(key_of(pass)).run(executor, next);
    }
    if (points_) points_->run(executor, next, key_of(pass).first);
  }
}

void Sequence::describe(Report& report) const {
  if (task_.method != Method::automatic) {
    report.reason = "it was asked for";
  } else if (!task_.gpu_kernels) {
    report.reason = "the Views are on the host, which has no tensor cores";
  } else {
    report.reason =
        task_.irregular != nullptr ? task_.irregular : "it has the lowest estimated cost";
    if (task_.irregular == nullptr && storage_ == Storage::fp32 && !task_.may_split) {
      report.reason += " without rounding; precision fp32 would allow tensor cores";
    }
  }
  if (fused_.empty()) {
    (step_ ? step_ : no_terms_)->describe(report);
  } else {
    fused_.at(key_of(0)).describe(report);
  }
  if (schedule_.passes > 1) {
    report.reason += "; the " + std::to_string(c_.size() - 1) + " steps take " +
                     std::to_string(schedule_.passes) + " passes over memory";
  }
  report.extra_bytes = memory_.bytes();
}

}  // namespace sptc::detail::stencil
