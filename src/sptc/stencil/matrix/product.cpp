#include <sptc/stencil/matrix/product.hpp>

#include <cmath>

#include <sptc/core/requests.hpp>
#include <sptc/mma/dispatch.hpp>
#include <sptc/stencil/matrix/host.hpp>
#include <sptc/stencil/matrix/table.hpp>
#include <sptc/stencil/terms.hpp>

namespace sptc::detail::stencil {
namespace {

/// With fewer entries than this, a GPU is done with all rows in the time of a second launch.
constexpr std::int64_t least_entries_for_two_launches = 1 << 20;

}  // namespace

bool is_plain(const Options& options, int element_bytes) {
  return options.method == Method::automatic &&
         resolve(options.precision, element_bytes) == resolve(Precision::native, element_bytes);
}

MatrixProduct::MatrixProduct(const Executor& executor, Layout layout, const Entries& entries,
                             const Polynomial& polynomial, const Options& options,
                             int element_bytes, bool may_have_core)
    : layout_(std::move(layout)),
      radius_(reach_of(entries)),
      steps_(horner_steps(polynomial.coefficients)),
      depth_(grid::shifted({}, radius_, static_cast<int>(steps_.size()))),
      regions_(steps_.size() > 1 ? grid::with_corners : halo_regions(entries)),
      ghosts_(layout_.partition.reach_of(layout_.part, depth_), layout_.owned()),
      device_(executor.device) {
  const int degree = static_cast<int>(steps_.size());
  store(executor, entries, static_cast<Storage>(element_bytes / 4));
  // On a CPU the table's kernel is as fast as those for a core, and leaves no frame at the sides.
  shuns_core_ =
      !may_have_core || (!executor.gpu && degree == 1 && is_plain(options, element_bytes));
  if (!shuns_core_) find_core(entries, polynomial, options, executor.gpu);
  if (!core_ && degree == 1) {
    interior_ = ghosts_.inner;
    for (int a = 0; a < 3; ++a) {
      if (wraps_alone(a)) continue;
      if (ghosts_.outer.begin[a] < 0) interior_.begin[a] += radius_[a];
      if (ghosts_.outer.end[a] > ghosts_.inner.end[a]) interior_.end[a] -= radius_[a];
    }
  }
  for (int left = degree - 1; left >= 0; --left) {
    const grid::Cuboid outer =
        layout_.partition.reach_of(layout_.part, grid::shifted({}, radius_, left));
    grid::Cuboid inner = interior_.widened(radius_, -left);
    for (int a = 0; a < 3 && core_; ++a) {
      if (sides_[a][0].rule != Boundary::filled) inner.begin[a] = outer.begin[a];
      if (sides_[a][1].rule != Boundary::filled) inner.end[a] = outer.end[a];
    }
    stages_.emplace_back(outer, inner);
  }
  for (int w = 0; w < std::min(degree - 1, 2); ++w)
    work_.at(w) = memory_.allocate(executor, stages_[w].count() * layout_.fields * element_bytes);
  box_sweep_ = first_sweep({}, nullptr);
  box_sweep_.points = grid::Shell(interior_);
  box_sweep_.x.shell = box_sweep_.addend.shell = grid::Shell(ghosts_.inner, ghosts_.inner);
  box_sweep_.wraps = {wraps_alone(0), wraps_alone(1), wraps_alone(2)};
}

void MatrixProduct::store(const Executor& executor, const Entries& entries, Storage storage) {
  const TermGroups groups(
      layout_, entries,
      layout_.partition.reach_of(layout_.part, grid::shifted(depth_, radius_, -1)));
  table_.storage = storage;
  if (executor.gpu || executor.emulates) {
    table_ = upload_rows(executor, memory_, layout_, groups, storage);
  } else {
    host_table_.emplace(executor, memory_, layout_, groups, storage);
  }
  stored_ = groups.describe();
}

bool MatrixProduct::wraps_alone(int axis) const {
  return layout_.partition.periodic[axis] && layout_.partition.parts().count() == 1;
}

void MatrixProduct::find_core(const Entries& entries, const Polynomial& polynomial,
                              const Options& options, bool gpu) {
  if (largest_of(radius_) > Stencil::max_radius) return;
  const grid::Cuboid owned = ghosts_.inner;
  const grid::Cuboid block = uniform_block(entries, owned);
  grid::Cuboid core =
      block.widened(grid::shifted(depth_, radius_, -1), -1).within(owned.widened(depth_, -1));
  for (int a = 0; a < 3; ++a) {
    const bool low = block.begin[a] == 0;
    const bool high = block.end[a] == owned.end[a];
    const bool is_ring =
        layout_.partition.periodic[a] && layout_.partition.parts().end[a] == 1 && low && high;
    const auto side = [&](bool last) {
      return Boundary{is_ring ? Boundary::periodic : last ? Boundary::zero : Boundary::filled};
    };
    sides_[a] = {side(low && ghosts_.outer.begin[a] == 0),
                 side(high && ghosts_.outer.end[a] == owned.end[a])};
    if (sides_[a][0].rule != Boundary::filled) core.begin[a] = 0;
    if (sides_[a][1].rule != Boundary::filled) core.end[a] = owned.end[a];
  }
  if (core.count() == 0) return;
  if (options.method == Method::automatic && core.count() < owned.count()) {
    const std::int64_t work = core.count() * static_cast<std::int64_t>(entries.size());
    if (4 * core.count() < owned.count()) return;
    if (gpu && work < least_entries_for_two_launches) return;
  }

  Stencil stencil{layout_.dimensions, {}, layout_.fields, sides_};
  for (const auto& [coupling, values] : entries) {
    const auto& [offset, to, from] = coupling;
    const double weight = values(core.begin);
    // The stencil kernels refuse such a weight, whereas a matrix may hold one.
    if (!std::isfinite(weight)) return;
    stencil.terms.push_back({{offset[0], offset[1], offset[2]}, weight, to, from});
  }
  core_.emplace(std::move(stencil), options, polynomial);
  interior_ = core;
}

RowSweep MatrixProduct::first_sweep(const Vectors& vectors, const void* ghosts) const {
  return {table_,
          {},
          {vectors.x, ghosts, ghosts_},
          {vectors.addend, nullptr, ghosts_},
          vectors.alpha,
          vectors.beta,
          vectors.y,
          ghosts_.inner};
}

std::int64_t MatrixProduct::interior(const Executor& executor, const Vectors& vectors) {
  double* const dot_parts = has_frame() ? nullptr : vectors.dot_parts;
  if (!core_) {
    box_sweep_.x.inside = vectors.x;
    box_sweep_.addend.inside = vectors.addend;
    box_sweep_.alpha = vectors.alpha;
    box_sweep_.beta = vectors.beta;
    box_sweep_.y = vectors.y;
    if (host_table_) run_on_host(executor, *host_table_, box_sweep_);
    if (host_table_ || interior_.count() == 0) return 0;
    return SPTC_KERNEL("stencil::box", run_box_sweep)(executor.stream, box_sweep_, dot_parts);
  }
  const int dimensions = layout_.dimensions;
  ViewShape shape{nullptr, dimensions + (layout_.fields > 1 ? 1 : 0)};
  shape.extent[dimensions] = layout_.fields;
  shape.stride[dimensions] = 1;
  Box box;
  for (int a = 0; a < dimensions; ++a) {
    shape.extent[a] = ghosts_.inner.end[a];
    shape.stride[a] = a == 0 ? layout_.fields : shape.stride[a - 1] * shape.extent[a - 1];
    box.begin[a] = interior_.begin[a];
    box.end[a] = interior_.end[a];
  }
  Arguments arguments{bytes_of(table_.storage), vectors.alpha, vectors.beta, shape, shape};
  arguments.x.data = const_cast<void*>(vectors.x);
  arguments.y.data = vectors.y;
  arguments.addend = const_cast<void*>(vectors.addend);
  arguments.box = box;
  arguments.corners_filled = true;
  core_->apply(executor, arguments);
  return 0;
}

void MatrixProduct::frame(const Executor& executor, const Vectors& vectors,
                          const void* ghosts) const {
  if (!has_frame()) return;
  RowSweep sweep = first_sweep(vectors, ghosts);
  if (steps_.size() > 1) sweep.addend = sweep.x;
  for (std::size_t s = 0; s < steps_.size(); ++s) {
    const bool last = s + 1 == steps_.size();
    if (steps_.size() > 1) {
      sweep.alpha = steps_[s].gain;
      sweep.beta = steps_[s].input;
    }
    sweep.points = stages_[s];
    sweep.y = last ? vectors.y : work_.at(s % 2);
    sweep.y_box = last ? ghosts_.inner : grid::Cuboid();
    run(executor, sweep);
    sweep.x = {nullptr, sweep.y, stages_[s]};
  }
}

void MatrixProduct::add_ghosts(const Executor& executor, const Vectors& vectors,
                               const void* ghosts) const {
  RowSweep sweep = first_sweep({vectors.alpha, nullptr, 1, vectors.y, vectors.y}, ghosts);
  sweep.points = stages_.back();
  run(executor, sweep);
}

void MatrixProduct::run(const Executor& executor, const RowSweep& sweep) const {
  if (host_table_) return run_on_host(executor, *host_table_, sweep);
  if (sweep.points.count() > 0) SPTC_KERNEL("stencil::rows", run_row_sweep)(executor.stream, sweep);
}

Report MatrixProduct::report() const {
  Report report;
  if (core_) {
    report = core_->report();
    if (has_frame())
      report.reason +=
          "; a frame of " + counted(stages_.back().count(), "point") + " is done row by row";
  } else {
    report.method = Method::direct;
    report.precision = resolve(Precision::native, bytes_of(table_.storage));
    report.units = "scalar units";
    report.device = device_;
    report.reason = shuns_core_
                        ? "done row by row, since the stencil kernels would not be faster"
                        : "no large box has the same row at all points, so all are done row by row";
  }
  report.reason += "; stored: " + stored_;
  report.extra_bytes += memory_.bytes();
  return report;
}

}  // namespace sptc::detail::stencil
