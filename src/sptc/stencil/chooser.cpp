// The costs are fitted to an H100 and to one core of a CPU; only their ratios matter.
#include <sptc/stencil/chooser.hpp>

#include <bitset>
#include <limits>

#include <sptc/core/requests.hpp>
#include <sptc/stencil/checks.hpp>
#include <sptc/stencil/direct/pattern.hpp>
#include <sptc/stencil/terms.hpp>
#include <sptc/stencil/warpgroup/costs.hpp>

namespace sptc::detail::stencil {
namespace {

constexpr double impossible = std::numeric_limits<double>::infinity();
constexpr int most_fused_steps = 32;
constexpr double launch_cost = 3e6;

/// Of a multiply-add against a byte moved, over that ratio on an H100. A GPU with slow fp64 has
/// about a sixth of it in scalar units, and its tensor cores are no faster than those.
double dearness(const Task& task, const Sweep& sweep, bool tensor_cores = false) {
  return !task.slow_fp64 || sweep.storage != Storage::fp64 ? 1 : tensor_cores ? 14 : 7;
}

/// Of reading or writing that many grids once.
double traffic(const Task& task, const Sweep& sweep, double grids) {
  return grids * bytes_of(sweep.storage) * (task.gpu_kernels ? 0.375 : 50);
}

double memory_cost(const Task& task, const Sweep& sweep, std::size_t terms) {
  const double coefficients = sweep.coefficients.origin == nullptr ? 0 : static_cast<double>(terms);
  return traffic(task, sweep, 2 * task.fields + coefficients);
}

KernelChoice direct_kernel(const Task& task, const Sweep& sweep, const std::vector<Term>& terms) {
  const bool fp64 = sweep.storage == Storage::fp64;
  const auto count = static_cast<double>(terms.size());
  KernelChoice choice;
  if (!task.gpu_kernels) {
    choice.cost = (count + 2) * (fp64 ? 200 : 100);
    return choice;
  }
  choice.cost = 5 * task.fields + count * 0.8;
  const int number =
      task.irregular == nullptr ? find_pattern(sweep.dimensions, sweep.storage, terms) : -1;
  if (number < 0) return choice;
  const Pattern& pattern = patterns[number];
  const int overhead = 22 + (pattern.dimensions == 3 ? 20 * pattern.radius : 0);
  const bool misses_constant_cache = pattern.size() > (fp64 ? 256 : 512);
  const double cost = (pattern.size() * dearness(task, sweep) + overhead) / (fp64 ? 14.5 : 27.0) *
                      (misses_constant_cache ? 1.5 : 1);
  return cost < choice.cost ? KernelChoice{Method::direct, {}, number, cost} : choice;
}

KernelChoice band_kernel(const Task& task, const Sweep& sweep, const std::vector<Term>& terms,
                         band::MmaKind mma_kind) {
  const std::vector<band::Pass> passes = band::find_passes(terms, mma_kind.sparse);
  double slices = 0;
  for (const band::Pass& pass : passes)
    slices += static_cast<double>(std::bitset<32>(pass.slices).count());
  double slice = mma_kind.sparse ? 0.075 : 0.12;
  if (mma_kind.precision == Precision::tf32) slice *= 2;
  if (mma_kind.precision == Precision::fp32) slice *= 3;
  if (mma_kind.precision == Precision::fp64)
    slice = 0.22 * dearness(task, sweep, true) * band::fp64_parts(largest_of(radii_of(terms)));
  const double width = 1 + static_cast<int>(sweep.storage);
  const double cost =
      band::is_resident(terms, mma_kind, sweep.storage)
          ? 0.7 * width + slices * slice
          : (1 + width) * (1 + 0.5 * static_cast<double>(passes.size())) + 1.6 * slices * slice;
  return {mma_kind.sparse ? Method::swapped : Method::banded, mma_kind, -1, cost};
}

/// For the whole box, and without the traffic of other fields, as Hopper's kernels are estimated.
double time_of_warps(const Task& task, const Sweep& sweep, const std::vector<Term>& terms,
                     double cost) {
  const int lead = radii_of(terms)[2];
  const bool half = sweep.storage == Storage::f16;
  const double start = launch_cost + 0.7e6 * lead * cost;
  cost = std::max(cost, 0.95 * memory_cost(task, sweep, terms.size()));
  if (warpgroup::common_skew(sweep) < 0) cost += (half ? 1 : 0) + 0.15 * lead;
  if (task.reads_fields && half) cost += 0.2 + 0.1 * lead;
  const int width = (sweep.dimensions == 3 ? 1 : 4) * band::warp_width;
  const double rows = static_cast<double>(sweep.axis[1].extent) * sweep.axis[2].extent;
  return start + rows * divide_up(sweep.axis[0].extent, width) * width * cost;
}

/// Hopper's kernels start slowly and have large tiles. So they make `swapped` cheaper than another
/// method only if they are faster with all of that.
KernelChoice swapped_kernel(const Task& task, const Sweep& sweep, const std::vector<Term>& terms) {
  KernelChoice choice = band_kernel(task, sweep, terms, {true, task.precision});
  if (!task.warpgroups) return choice;
  double least = task.sparse_kernel == SparseKernel::warps
                     ? 0
                     : time_of_warps(task, sweep, terms, choice.cost);
  const double points =
      static_cast<double>(sweep.axis[0].extent) * sweep.axis[1].extent * sweep.axis[2].extent;
  const auto consider = [&](SparseKernel kernel, double time) {
    if (time >= least && kernel != task.sparse_kernel) return;
    least = kernel == task.sparse_kernel ? 0 : time;
    choice.sparse_kernel = kernel;
    choice.time = time;
    choice.cost = std::min(choice.cost, (time - launch_cost) / points);
  };
  if (const auto layout =
          warpgroup::lay_out(terms, choice.mma_kind, sweep.storage, sweep.dimensions))
    consider(SparseKernel::tiled, warpgroup::tiled_time(*layout, sweep, task.reads_fields));
  if (const auto rows =
          warpgroup::find_rows(terms, choice.mma_kind, sweep.storage, sweep.dimensions))
    consider(SparseKernel::marching, warpgroup::marching_time(*rows, sweep));
  return choice;
}

/// The dense instructions serve each stored type in its own precision.
band::MmaKind dense_kind(Storage storage) {
  return {false, resolve(Precision::native, bytes_of(storage))};
}

double blocked_cost(const Task& task, const std::optional<Blocking>& blocking, double points) {
  if (!blocking) return impossible;
  const bool fp64 = blocking->sweep.storage == Storage::fp64;
  const bool variable = blocking->sweep.coefficients.origin != nullptr;
  const double gpu_tap = std::max(fp64 ? 0.21 : 0.13, dearness(task, blocking->sweep) / 14.5);
  const double tap = (task.gpu_kernels ? gpu_tap : (fp64 ? 160 : 80)) * (variable ? 7 : 1);
  const double copy = task.gpu_kernels ? (fp64 ? 8.3 : 5.5) : 5000;
  const double cell =
      blocking->degree * (blocking->terms + 3 * task.fields) * tap + copy * task.fields;
  return launch_cost + std::max(blocking->cells * cell,
                                points * memory_cost(task, blocking->sweep, task.terms.size()));
}

double pipelined_cost(const Task& task, const Operands& operands, const std::vector<double>& c) {
  const std::optional<Pipeline> pipeline = pipeline_steps(task, operands, c);
  if (!pipeline) return impossible;
  const Sweep& sweep = operands.sweep;
  const int steps = pipeline->steps;
  const int width = Pipeline::tile_row_bytes / bytes_of(sweep.storage);
  const double tiles =
      static_cast<double>(divide_up(sweep.axis[0].extent, width - 2 * Pipeline::max_steps)) *
      divide_up(sweep.axis[1].extent, Pipeline::tile_rows - 2 * steps);
  // However small the box, each multiprocessor has to fill a pipeline.
  const double planes = tiles * sweep.axis[2].extent + std::max(tiles, 132.0) * (2 * steps + 4);
  const int fields = fields_of_step(operands);
  const double level =
      (pipeline->is_plain() ? 2300 : 4200) + 2300 * (fields + (is_repeated(c) ? 0 : 1));
  const double arithmetic = 1000 * dearness(task, sweep);
  return launch_cost + std::max(planes * steps * std::max(level, arithmetic),
                                operands.points() * traffic(task, sweep, 2.3 + 1.5 * fields));
}

double sweep_cost(const Task& task, const Operands& operands, const std::vector<Term>& terms,
                  int addends) {
  const double point = choose_kernel(task, operands.sweep, terms).cost +
                       traffic(task, operands.sweep, addends * task.fields);
  return launch_cost + operands.points() * point;
}

/// Of one pass that applies the whole polynomial.
double fused_cost(const Task& task, const Operands& operands, const std::vector<double>& c,
                  Fusion fusion) {
  if (fusion != Fusion::wide) {
    if (task.method != Method::automatic && task.method != Method::direct) return impossible;
    if (fusion == Fusion::pipelined) return pipelined_cost(task, operands, c);
    return blocked_cost(task, block_in_time(task, operands, c), operands.points());
  }
  const std::optional<Widening> wide = widen(task, operands, c);
  if (!wide) return impossible;
  const Operands inner = wide->inner(operands);
  double cost = sweep_cost(task, inner, wide->terms, wide->source_scale == 0 ? 0 : 1);
  if (!wide->source_terms.empty()) cost += sweep_cost(task, inner, wide->source_terms, 1);
  return cost + (wide->frame.tiles > 0 ? blocked_cost(task, wide->frame, 0) : 0);
}

double stepwise_cost(const Task& task, const Operands& operands, const std::vector<double>& c) {
  const auto steps = static_cast<double>(c.size() - 1);
  const auto inputs = steps - static_cast<double>(std::count(c.begin(), c.end() - 1, 0.0));
  return steps * sweep_cost(task, operands, task.terms, fields_of_step(operands)) +
         operands.points() * traffic(task, operands.sweep, inputs * task.fields);
}

}  // namespace

int fields_of_step(const Operands& operands) {
  const StepFactors& factors = operands.factors;
  int count = 0;
  for (const Grid& grid : {operands.source, factors.gain, factors.diagonal, factors.sponge})
    count += grid.origin != nullptr ? 1 : 0;
  return count;
}

KernelChoice choose_kernel(const Task& task, const Sweep& sweep, const std::vector<Term>& terms) {
  const bool tensor = task.method == Method::swapped || task.method == Method::banded;
  if (tensor && task.irregular != nullptr) {
    refuse("method ", name(task.method), " cannot serve because ", task.irregular,
           "; the methods that can are auto and direct");
  }
  if (task.method == Method::swapped && task.precision == Precision::fp64) {
    refuse(
        "sparse tensor cores have no fp64; ask for a lower precision, or for one of the methods "
        "auto, banded and direct");
  }
  const bool free =
      task.method == Method::automatic && task.gpu_kernels && task.irregular == nullptr;
  const bool rounds =
      task.precision != Precision::fp64 && (task.may_split || task.precision != Precision::fp32);
  // Listed so that a tie goes to the method that rounds least.
  std::vector<KernelChoice> choices;
  if (!tensor) choices.push_back(direct_kernel(task, sweep, terms));
  if (task.method == Method::banded || (free && sweep.storage != Storage::fp32)) {
    choices.push_back(band_kernel(task, sweep, terms, dense_kind(sweep.storage)));
  }
  if (task.method == Method::swapped || (free && rounds)) {
    const KernelChoice swapped = swapped_kernel(task, sweep, terms);
    // `banded` starts as slowly as `mma.sp`, and loses as much to sources and unaligned rows.
    if (swapped.sparse_kernel != SparseKernel::warps && !choices.empty() &&
        choices.back().method == Method::banded &&
        swapped.time < time_of_warps(task, sweep, terms, choices.back().cost)) {
      const double cost = std::min(choices.back().cost, swapped.cost);
      choices.back() = swapped;
      choices.back().cost = cost;
    }
    choices.push_back(swapped);
  }
  for (KernelChoice& choice : choices)
    choice.cost = std::max(choice.cost, memory_cost(task, sweep, terms.size()));
  return *std::min_element(
      choices.begin(), choices.end(),
      [](const KernelChoice& a, const KernelChoice& b) { return a.cost < b.cost; });
}

Schedule choose_schedule(const Task& task, const Operands& operands, const std::vector<double>& c,
                         std::optional<Fusion> preferred) {
  const int degree = static_cast<int>(c.size()) - 1;
  Schedule best{Fusion::none, degree};
  double least = stepwise_cost(task, operands, c);
  const bool repeated = is_repeated(c);
  for (const Fusion fusion : {Fusion::wide, Fusion::blocked, Fusion::pipelined}) {
    if (preferred.value_or(fusion) != fusion) continue;
    for (int steps = repeated ? 2 : degree; steps <= std::min(degree, most_fused_steps); ++steps) {
      const int passes = divide_up(degree, steps);
      if (steps != divide_up(degree, passes)) continue;
      const double cost =
          passes *
          fused_cost(task, operands, repeated ? Polynomial::steps(steps).coefficients : c, fusion);
      if (cost == impossible) break;
      if (cost < least || preferred) best = {fusion, passes};
      least = std::min(least, cost);
    }
  }
  return best;
}

}  // namespace sptc::detail::stencil
