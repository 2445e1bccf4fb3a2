#include <sptc/stencil/passes.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <sptc/core/requests.hpp>
#include <sptc/mma/dispatch.hpp>
#include <sptc/stencil/direct/host.hpp>
#include <sptc/stencil/launch.hpp>
#include <sptc/stencil/patches.hpp>
#include <sptc/stencil/terms.hpp>

namespace sptc::detail::stencil {
namespace {

TermTable upload_table(const Executor& executor, Allocations& memory,
                       const std::vector<Term>& terms, int fields) {
  std::vector<int> starts(fields + 1);
  for (const Term& term : terms) ++starts[term.to + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return {memory.upload(executor, terms), memory.upload(executor, starts), fields};
}

void describe_direct(Storage storage, Report& report) {
  report.method = Method::direct;
  report.precision = resolve(Precision::native, bytes_of(storage));
  report.units = "scalar units";
}

}  // namespace

void* Allocations::allocate(const Executor& executor, std::size_t bytes, const void* initial) {
  if (bytes == 0) return nullptr;
  blocks_.push_back(executor.allocate(bytes, initial));
  bytes_ += static_cast<std::int64_t>(bytes);
  return blocks_.back().get();
}

bool has_warpgroups(const Executor& executor) {
  constexpr int hopper = 90;
#ifdef SPTC_WITH_CUDA
  return executor.capability == hopper && gpu::has_warpgroup_kernels();
#else
  return executor.capability == hopper && emulated::has_warpgroup_kernels();
#endif
}

SimplePass::SimplePass(const Executor& executor, Allocations& memory, const Task& task,
                       const Sweep& sweep, std::vector<Term> terms)
    : terms_(std::move(terms)),
      choice_(choose_kernel(task, sweep, terms_)),
      storage_(sweep.storage),
      gpu_kernels_(task.gpu_kernels),
      radii_(radii_of(terms_)),
      regions_(task.corners_filled ? Sweep::all_regions : regions_of(terms_)) {
  if (choice_.method != Method::direct) {
    const band::Packed packed = band::pack(terms_, choice_.mma_kind, storage_);
    if (choice_.sparse_kernel == SparseKernel::tiled) {
      const auto layout =
          warpgroup::lay_out(terms_, choice_.mma_kind, storage_, sweep.dimensions).value();
      band_ = packed.band;
      tiled_ = {layout, band_.excess,
                memory.upload(executor, warpgroup::pack(terms_, layout, packed))};
      return;
    }
    band_ = packed.in(memory.upload(executor, packed.memory));
    if (choice_.sparse_kernel == SparseKernel::marching)
      marching_ = warpgroup::find_rows(terms_, choice_.mma_kind, storage_, sweep.dimensions);
  } else if (choice_.pattern < 0) {
    table_ = upload_table(executor, memory, terms_, task.fields);
  }
}

void SimplePass::run(const Executor& executor, Sweep sweep) const {
  for (int a = 0; a < 3; ++a) sweep.axis[a].radius = larger(sweep.axis[a].radius, radii_[a]);
  sweep.regions = regions_;
  if (!gpu_kernels_) {
    run_rows(executor, sweep, table_);
  } else if (tiled_) {
    SPTC_KERNEL("stencil::band", run_tiled_groups)(executor.stream, sweep, *tiled_);
  } else if (marching_) {
    SPTC_KERNEL("stencil::band", run_marching_groups)(executor.stream, sweep, band_, *marching_);
  } else if (choice_.method != Method::direct) {
    (band_.resident ? SPTC_KERNEL("stencil::band", run_resident)
                    : SPTC_KERNEL("stencil::band", run_band))(executor.stream, sweep, band_);
  } else if (choice_.pattern >= 0) {
    SPTC_KERNEL("stencil::direct", run_pattern)(executor.stream, sweep, choice_.pattern, terms_);
  } else {
    SPTC_KERNEL("stencil::gather", run_gather)(executor.stream, sweep, table_);
  }
}

void SimplePass::describe(Report& report) const {
  if (choice_.method == Method::direct) return describe_direct(storage_, report);
  const Precision precision = choice_.mma_kind.precision;
  report.method = choice_.method;
  report.precision = precision;
  report.units = choice_.mma_kind.sparse ? "sparse tensor cores" : "dense tensor cores";
  if (tiled_) report.units += " (wgmma in tiles)";
  if (marching_) report.units += " (wgmma in marches)";
  if (precision != Precision::f16 && precision != Precision::fp32) return;
  report.underflows = std::count_if(terms_.begin(), terms_.end(), [&](const Term& term) {
    return mma::F16::narrow(
               static_cast<float>(std::ldexp(std::fabs(term.weight), -band_.excess))) == 0;
  });
}

FusedPass::FusedPass(const Executor& executor, Allocations& memory, const Task& task,
                     const Operands& operands, const std::vector<double>& c, Fusion fusion)
    : gpu_kernels_(task.gpu_kernels) {
  if (fusion == Fusion::wide) wide_ = widen(task, operands, c);
  if (wide_) {
    blocking_ = wide_->frame;
    inner_.emplace(executor, memory, task, operands.sweep, wide_->terms);
    if (!wide_->source_terms.empty())
      source_.emplace(executor, memory, task, operands.sweep, wide_->source_terms);
  } else if (fusion == Fusion::pipelined) {
    pipeline_ = pipeline_steps(task, operands, c).value();
  } else {
    blocking_ = block_in_time(task, operands, c).value();
  }
  if (task.has_points()) {
    patches_ = block_in_time(task, operands, c).value();
    const Patches patches = find_patches(task, patches_, operands.widened);
    patches_.tiles = static_cast<std::int64_t>(patches.tiles.size());
    patches_.patches = memory.upload(executor, patches.tiles);
    patches_.sites = memory.upload(executor, patches.sites);
  }
  if (blocking_.tiles == 0 && patches_.tiles == 0) return;
  patches_.table = blocking_.table = upload_table(executor, memory, task.terms, task.fields);
  patches_.steps = blocking_.steps = memory.upload(executor, horner_steps(c));
}

void FusedPass::run(const Executor& executor, const Operands& operands) const {
  run_blocked(executor, blocking_, operands);
  if (wide_) run_wide(executor, operands);
  if (pipeline_) {
    Pipeline pipeline = *pipeline_;
    pipeline.sweep = operands.sweep;
    pipeline.source = operands.source;
    pipeline.factors = operands.factors;
    SPTC_KERNEL("stencil::pipelined", run_pipelined)(executor.stream, pipeline);
  }
  run_blocked(executor, patches_, operands);
}

void FusedPass::run_blocked(const Executor& executor, Blocking blocking,
                            const Operands& operands) const {
  if (blocking.tiles == 0) return;
  const Array<Axis, 3> axes = blocking.sweep.axis;
  blocking.sweep = operands.sweep;
  blocking.sweep.axis = axes;
  blocking.source = operands.source;
  blocking.factors = operands.factors;
  blocking.series = operands.series;
  blocking.traces = operands.traces;
  if (gpu_kernels_) {
    SPTC_KERNEL("stencil::blocked", run_blocked)(executor.stream, blocking);
  } else {
    run_tiles(executor, blocking);
  }
}

void FusedPass::run_wide(const Executor& executor, const Operands& operands) const {
  Operands inner = wide_->inner(operands);
  inner.add(inner.source, inner.sweep.alpha * wide_->source_scale);
  inner_->run(executor, inner.sweep);
  if (!source_) return;
  inner.sweep.x = inner.source;
  inner.sweep.addends = 0;
  inner.add(inner.sweep.y, 1);
  source_->run(executor, inner.sweep);
}

void FusedPass::describe(Report& report) const {
  const int degree = pipeline_ ? pipeline_->steps : blocking_.degree;
  report.reason += "; a polynomial of degree " + std::to_string(degree) + " is ";
  if (wide_) {
    inner_->describe(report);
    report.reason += "one wide stencil of " + std::to_string(wide_->terms.size()) + " terms";
    if (source_) report.reason += ", with a second for the source";
    if (blocking_.tiles > 0) report.reason += ", in a frame that scalar units do step by step";
  } else {
    describe_direct((pipeline_ ? pipeline_->sweep : blocking_.sweep).storage, report);
    report.reason += pipeline_ ? "pipelined in registers" : "blocked in time";
  }
  if (patches_.tiles > 0) {
    report.reason +=
        "; tiles done again for point sources and receivers: " + std::to_string(patches_.tiles);
  }
}

PointPass::PointPass(const Executor& executor, Allocations& memory, const Task& task)
    : gpu_kernels_(task.gpu_kernels),
      sources_{memory.upload(executor, task.sources), static_cast<int>(task.sources.size())},
      receivers_{memory.upload(executor, task.receivers), static_cast<int>(task.receivers.size())} {
}

void PointPass::run(const Executor& executor, Operands operands, int steps) const {
  operands.skip_steps(steps - 1);
  const auto visit = [&](const Sites& sites, const Grid& series, bool records) {
    if (sites.count == 0) return;
    const Sweep& pass = operands.sweep;
    const PointSweep sweep{pass.storage, pass.axis, pass.y, operands.widened,
                           sites,        series,    records};
    if (!gpu_kernels_) return visit_points(sweep);
    SPTC_KERNEL("stencil::points", run_points)(executor.stream, sweep);
  };
  visit(sources_, operands.series, false);
  visit(receivers_, operands.traces, true);
}

}  // namespace sptc::detail::stencil
