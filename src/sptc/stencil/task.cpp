#include <sptc/stencil/task.hpp>

#include <algorithm>
#include <tuple>

#include <sptc/core/requests.hpp>
#include <sptc/stencil/terms.hpp>

namespace sptc::detail::stencil {
namespace {

void move(Grid& grid, int axis, std::int64_t points, Storage storage) {
  if (grid.origin == nullptr) return;
  grid.origin = static_cast<char*>(grid.origin) + points * grid.stride[axis] * bytes_of(storage);
}

/// The stride of an index with one point makes no difference.
bool is_contiguous(const Arguments& arguments, int d) {
  bool unit = arguments.x.stride[d] == 1 && arguments.y.stride[d] == 1;
  arguments.for_fields(
      [&](const char* /*name*/, const ViewShape& view) { unit &= view.stride[d] == 1; });
  return unit || arguments.x.extent[d] == 1;
}

/// For each of the kernels' axes, the Views' index, or -1.
Point order_of_axes(int dimensions, const Arguments& arguments) {
  const ViewShape& x = arguments.x;
  std::array<int, 3> order{0, 1, 2};
  const auto key = [&](int d) {
    return std::tuple(!is_contiguous(arguments, d), x.extent[d] == 1, x.stride[d]);
  };
  std::stable_sort(order.begin(), order.begin() + dimensions,
                   [&](int a, int b) { return key(a) < key(b); });
  if (dimensions == 3) return {order[0], order[1], order[2]};
  return {order[0], -1, dimensions == 2 ? order[1] : -1};
}

const char* why_irregular(const Stencil& stencil, const Arguments& arguments, int fastest) {
  if (stencil.fields > 1) return "the stencil has several fields";
  if (arguments.coefficients) return "the coefficients vary";
  return is_contiguous(arguments, fastest) ? nullptr
                                           : "the Views do not share an index of stride 1";
}

Grid series_of(const PointSeries& series, std::int64_t time_step, Storage storage) {
  if (series.empty()) return {};
  Grid grid{series.values.data, {series.values.stride[0], series.values.stride[1]}};
  move(grid, 0, time_step, storage);
  return grid;
}

/// Those in the box and, with `ghosts`, beyond its filled sides.
std::vector<Site> sites_of(const PointSeries& series, const Stencil& stencil, const Point& order,
                           const Box& box, bool ghosts) {
  std::vector<Site> sites;
  if (series.empty()) return sites;
  int number = 0;
  for (const auto& [index, field] : *series.points) {
    Site site{{}, field, number++};
    bool wanted = true;
    for (int a = 0; a < 3; ++a) {
      const int d = order[a];
      if (d < 0) continue;
      const std::int64_t at = index[d] - box.begin[d];
      const bool outside = at < 0 || index[d] >= box.end[d];
      const bool filled = stencil.sides[d][at < 0 ? 0 : 1].rule == Boundary::filled;
      site.at[a] = static_cast<int>(at);
      wanted &= site.at[a] == at && (!outside || (ghosts && filled));
    }
    if (wanted) sites.push_back(site);
  }
  sort_sites(sites);
  return sites;
}

}  // namespace

double Operands::points() const {
  return static_cast<double>(sweep.axis[0].extent) * sweep.axis[1].extent * sweep.axis[2].extent;
}

void Operands::widen(int axis, int low, int high) {
  sweep.axis[axis].extent += low + high;
  widened[axis] += low;
  for (Grid* grid : {&sweep.x, &sweep.y, &sweep.coefficients, &sweep.gain, &sweep.sponge, &source,
                     &factors.gain, &factors.diagonal, &factors.sponge})
    move(*grid, axis, -low, sweep.storage);
  for (Addend& addend : sweep.addend.items) {
    move(addend.grid, axis, -low, sweep.storage);
    move(addend.factor, axis, -low, sweep.storage);
  }
}

void Operands::add(const Grid& grid, double scale) {
  if (grid.origin != nullptr) add({grid, scale});
}

void Operands::add(const Addend& addend) {
  if (addend.scale != 0) sweep.addend[sweep.addends++] = addend;
}

void Operands::skip_steps(int count) {
  move(series, 0, count, sweep.storage);
  move(traces, 0, count, sweep.storage);
}

Operands operands_of(const Stencil& stencil, const Arguments& arguments, const Box& box) {
  const Point order = order_of_axes(stencil.dimensions, arguments);
  Operands operands;
  Sweep& sweep = operands.sweep;
  sweep.storage = static_cast<Storage>(arguments.element_bytes / 4);
  sweep.dimensions = stencil.dimensions;
  sweep.alpha = arguments.alpha;
  const auto grid_of = [&](const ViewShape& view) {
    Grid grid{view.data};
    for (int a = 0; a < 3; ++a) {
      if (order[a] < 0) continue;
      grid.stride[a] = view.extent[order[a]] > 1 ? view.stride[order[a]] : a == 0 ? 1 : 0;
      move(grid, a, box.begin[order[a]], sweep.storage);
    }
    if (view.rank > stencil.dimensions) grid.stride[3] = view.stride[stencil.dimensions];
    return grid;
  };
  sweep.x = grid_of(arguments.x);
  sweep.y = grid_of(arguments.y);
  const auto or_null = [&](const std::optional<ViewShape>& view) {
    return view ? grid_of(*view) : Grid();
  };
  sweep.coefficients = or_null(arguments.coefficients);
  operands.source = or_null(arguments.source);
  const Factor gain = arguments.gain.value_or(Factor{1});
  const Factor diagonal = arguments.diagonal.value_or(Factor{0});
  operands.factors = {
      arguments.gain || arguments.diagonal || arguments.constant || arguments.sponge,
      gain.number,
      diagonal.number,
      arguments.constant.value_or(0),
      or_null(gain.field),
      or_null(diagonal.field),
      or_null(arguments.sponge)};
  operands.series = series_of(arguments.point_sources, arguments.time_step, sweep.storage);
  operands.traces = series_of(arguments.receivers, arguments.time_step, sweep.storage);
  ViewShape addend = arguments.y;
  if (arguments.addend != nullptr) addend.data = arguments.addend;
  const Factor previous = arguments.previous.value_or(Factor{arguments.beta});
  operands.add({grid_of(addend), previous.number, or_null(previous.field),
                arguments.previous && arguments.sponge ? 2 : 0});
  for (int a = 0; a < 3; ++a) {
    const int d = order[a];
    if (d < 0) continue;
    sweep.axis[a] = {
        static_cast<int>(box.end[d] - box.begin[d]), 0, {stencil.sides[d][0], stencil.sides[d][1]}};
  }
  return operands;
}

Task task_of(const Stencil& stencil, const Arguments& arguments, const Options& options) {
  const Point order = order_of_axes(stencil.dimensions, arguments);
  Task task;
  for (const Stencil::Term& term : stencil.terms) {
    Point offset{};
    for (int a = 0; a < 3; ++a) offset[a] = order[a] < 0 ? 0 : term.offset[order[a]];
    task.terms.push_back(
        {offset, term.to, term.from, static_cast<int>(task.terms.size()), term.weight});
  }
  task.terms = arguments.coefficients ? sorted(task.terms) : merged(task.terms);
  task.fields = stencil.fields;
  task.method = options.method;
  task.precision = resolve(options.precision, arguments.element_bytes);
  task.may_split = options.precision != Precision::native;
  task.corners_filled = arguments.corners_filled;
  task.irregular = why_irregular(stencil, arguments, order[0]);
  return task;
}

void sort_sites(std::vector<Site>& sites) {
  const auto key = [](const Site& s) { return std::tuple(s.field, s.at[2], s.at[1], s.at[0]); };
  std::stable_sort(sites.begin(), sites.end(),
                   [&](const Site& a, const Site& b) { return key(a) < key(b); });
}

void place_points(const Stencil& stencil, const Arguments& arguments, const Box& box, Task& task) {
  const Point order = order_of_axes(stencil.dimensions, arguments);
  task.sources = sites_of(arguments.point_sources, stencil, order, box, true);
  task.receivers = sites_of(arguments.receivers, stencil, order, box, false);
}

}  // namespace sptc::detail::stencil
