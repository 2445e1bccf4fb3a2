#include <sptc/stencil/state.hpp>

#include <algorithm>
#include <chrono>

#include <sptc/core/requests.hpp>
#include <sptc/stencil/checks.hpp>
#include <sptc/stencil/sequence.hpp>

namespace sptc::detail::stencil {
namespace {

/// Everything but the addresses, the numbers, the time step, the lists of points and, unless there
/// are such points, the place of the box.
std::vector<std::int64_t> signature_of(const Executor& executor, const Arguments& arguments,
                                       const Box& box) {
  std::vector<std::int64_t> signature{executor.gpu ? 1 : 0, arguments.element_bytes};
  const auto add = [&](const char* /*name*/, const ViewShape& view) {
    signature.insert(signature.end(), view.extent.begin(), view.extent.end());
    signature.insert(signature.end(), view.stride.begin(), view.stride.end());
  };
  for (const ViewShape& view :
       {arguments.x, arguments.y, arguments.coefficients.value_or(ViewShape())})
    add("", view);
  arguments.for_fields(add);
  for (const bool present :
       {arguments.source.has_value(), arguments.gain.has_value(), arguments.diagonal.has_value(),
        arguments.constant.has_value(), arguments.sponge.has_value()})
    signature.push_back(present ? 1 : 0);
  for (int d = 0; d < 3; ++d) signature.push_back(box.end[d] - box.begin[d]);
  if (!arguments.point_sources.empty() || !arguments.receivers.empty()) {
    signature.insert(signature.end(), box.begin.begin(), box.begin.end());
    signature.push_back(arguments.box ? 1 : 0);
  }
  return signature;
}

bool same_points(const PointList& a, const PointList& b) {
  if (a == b || !a || !b) return a == b;
  return std::equal(a->begin(), a->end(), b->begin(), b->end(),
                    [](const GridPoint& p, const GridPoint& q) {
                      return p.index == q.index && p.field == q.field;
                    });
}

}  // namespace

State::State(Stencil stencil, const Options& options, Polynomial polynomial)
    : stencil_(std::move(stencil)), options_(options), polynomial_(std::move(polynomial)) {
  check(stencil_);
  check(polynomial_);
  parse_method(name(options.method), Operation::stencil);
}

void State::plan(const Executor& executor, const Arguments& arguments, const Box& box,
                 const Operands& operands) {
  const auto start = std::chrono::steady_clock::now();
  if (const std::string age = why_too_old(executor.capability); executor.gpu && !age.empty())
    refuse(age);
  Task task = task_of(stencil_, arguments, options_);
  place_points(stencil_, arguments, box, task);
  task.slow_fp64 = has_slow_fp64(executor.capability);
  task.gpu_kernels = executor.gpu || overrides.emulate || task.method == Method::swapped ||
                     task.method == Method::banded;
  const bool emulated = task.gpu_kernels && !executor.gpu;
  task.warpgroups = emulated ? overrides.sparse_kernel.has_value() : has_warpgroups(executor);
  task.sparse_kernel = overrides.sparse_kernel;
  task.reads_fields = operands.sweep.addends > 0 || fields_of_step(operands) > 0;
  planned_for_.clear();
  sequence_.reset();
  sequence_ = std::make_shared<const Sequence>(executor, std::move(task), operands,
                                               polynomial_.coefficients, overrides.fusion);
  report_.underflows = 0;
  sequence_->describe(report_);
  report_.device = executor.device;
  report_.emulated = emulated;
  report_.setup_seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  ++report_.analyses;
}

void State::apply(const Executor& executor, const Arguments& arguments) {
  const Box box = check(stencil_, polynomial_, arguments);
  auto signature = signature_of(executor, arguments, box);
  const bool planned = signature == planned_for_ &&
                       same_points(arguments.point_sources.points, planned_sources_) &&
                       same_points(arguments.receivers.points, planned_receivers_);
  if (!planned) check_points(stencil_, arguments, box);
  const Operands operands = operands_of(stencil_, arguments, box);
  if (operands.points() == 0) return;
  if (!planned) {
    plan(executor, arguments, box, operands);
    planned_for_ = std::move(signature);
  }
  planned_sources_ = arguments.point_sources.points;
  planned_receivers_ = arguments.receivers.points;
  sequence_->run(executor, operands);
  ++report_.products;
}

}  // namespace sptc::detail::stencil
