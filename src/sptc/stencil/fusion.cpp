#include <sptc/stencil/fusion.hpp>

#include <algorithm>
#include <cmath>

#include <sptc/stencil/terms.hpp>

namespace sptc::detail::stencil {
namespace {

Blocking without_regions(const Task& task, const Operands& operands, const std::vector<double>& c) {
  Blocking blocking;
  blocking.sweep = operands.sweep;
  blocking.source = operands.source;
  blocking.factors = operands.factors;
  blocking.table.fields = task.fields;
  blocking.terms = static_cast<int>(task.terms.size());
  blocking.radius = radii_of(task.terms);
  blocking.degree = static_cast<int>(c.size()) - 1;
  blocking.keeps_input =
      std::any_of(c.begin(), c.end() - 2, [](double value) { return value != 0; });
  for (int a = 0; a < 3; ++a) blocking.sweep.axis[a].radius = blocking.degree * blocking.radius[a];
  return blocking;
}

Region whole_box(const Sweep& sweep) {
  return {{}, {sweep.axis[0].extent, sweep.axis[1].extent, sweep.axis[2].extent}};
}

/// A product of many weights may leave the range of the sums, although no step does.
bool in_range(const std::vector<Term>& terms, Storage storage) {
  const double limit = storage == Storage::fp64 ? 0x1p900 : 0x1p90;
  double sum = 0;
  for (const Term& term : terms) sum += std::fabs(term.weight);
  return sum < limit && sum > 1 / limit;
}

/// Point sources and receivers are served by tiles that are blocked in time.
bool serves_points(const Task& task, const Operands& operands, const std::vector<double>& c) {
  return !task.has_points() || block_in_time(task, operands, c);
}

}  // namespace

bool is_repeated(const std::vector<double>& c) {
  return std::all_of(c.begin(), c.end() - 1, [](double value) { return value == 0; });
}

std::optional<Blocking> block_in_time(const Task& task, const Operands& operands,
                                      const std::vector<double>& c) {
  Blocking blocking = without_regions(task, operands, c);
  if (!blocking.add_region(whole_box(operands.sweep), task.gpu_kernels)) return {};
  return blocking;
}

std::optional<Pipeline> pipeline_steps(const Task& task, const Operands& operands,
                                       const std::vector<double>& c) {
  const int steps = static_cast<int>(c.size()) - 1;
  if (!task.gpu_kernels || task.irregular != nullptr || steps < 2 || steps > Pipeline::max_steps)
    return {};
  const Sweep& sweep = operands.sweep;
  const StepFactors& factors = operands.factors;
  if (sweep.storage == Storage::f16) return {};
  for (const Grid& grid :
       {sweep.x, sweep.y, operands.source, factors.gain, factors.diagonal, factors.sponge}) {
    if (larger<std::int64_t>(grid.stride[1], sweep.axis[0].extent) > Pipeline::max_row_stride)
      return {};
  }
  const Point radii = radii_of(task.terms);
  for (int a = 0; a < 3; ++a) {
    if (radii[a] != 1 || operands.sweep.axis[a].extent < 2) return {};
  }
  Pipeline pipeline{operands.sweep, operands.source, operands.factors};
  for (const Term& term : task.terms) {
    const auto zeros = std::count(term.offset.items, term.offset.items + 3, 0);
    if (zeros < 2) return {};
    if (zeros == 3) pipeline.centre = term.weight;
    for (int a = 0; a < 3; ++a) {
      if (term.offset[a] != 0) pipeline.weights[a][term.offset[a] < 0 ? 0 : 1] = term.weight;
    }
  }
  for (const HornerStep& step : horner_steps(c)) pipeline.horner[pipeline.steps++] = step;
  if (!serves_points(task, operands, c)) return {};
  return pipeline;
}

Operands Widening::inner(Operands operands) const {
  // Told that it may read all of the frame, a kernel can fetch it in whole chunks.
  operands.sweep.axis[0].radius = smaller(thickness[0][0], thickness[0][1]);
  for (int a = 0; a < 3; ++a) {
    operands.widen(a, -thickness[a][0], -thickness[a][1]);
    for (int side = 0; side < 2; ++side) {
      if (thickness[a][side] > 0) operands.sweep.axis[a].side[side] = {Boundary::filled};
    }
  }
  return operands;
}

std::optional<Widening> widen(const Task& task, const Operands& operands,
                              const std::vector<double>& c) {
  Widening wide;
  wide.frame = without_regions(task, operands, c);
  const int degree = wide.frame.degree;
  if (task.irregular != nullptr || degree * largest_of(wide.frame.radius) > Stencil::max_radius)
    return {};
  if (operands.factors.present || !serves_points(task, operands, c)) return {};

  Region rest = whole_box(operands.sweep);
  for (int a = 2; a >= 0; --a) {
    const Axis& axis = wide.frame.sweep.axis[a];
    for (int side = 0; side < 2; ++side) {
      if (degree == 1 || axis.radius == 0 || is_open(axis.side[side])) continue;
      // Along the rows, the inner box stays aligned for the kernels' wide stores.
      const int thickness = a == 0 ? divide_up(axis.radius, 4) * 4 : axis.radius;
      if (rest.extent[a] <= thickness) return {};
      Region slab = rest;
      wide.thickness[a][side] = slab.extent[a] = thickness;
      rest.extent[a] -= thickness;
      (side == 0 ? rest : slab).begin[a] += side == 0 ? thickness : rest.extent[a];
      if (!wide.frame.add_region(slab, task.gpu_kernels)) return {};
    }
  }

  wide.terms = polynomial_of(task.terms, c);
  if (!in_range(wide.terms, operands.sweep.storage)) return {};
  if (operands.source.origin == nullptr) return wide;
  if (degree == 1) {
    wide.source_scale = c[1];
  } else {
    wide.source_terms = polynomial_of(task.terms, source_polynomial(c));
    if (!in_range(wide.source_terms, operands.sweep.storage)) return {};
  }
  return wide;
}

}  // namespace sptc::detail::stencil
