// Turns a pipeline of steps into the parameters of its kernel, and shares out the box.
#include <sptc/stencil/launch.hpp>

#include <sptc/stencil/direct/pipelined.hpp>

namespace sptc::detail::SPTC_BACKEND {
namespace {

using stencil::Grid;
using stencil::HornerStep;
using stencil::Pipeline;

template <class T, class Kernel>
void set_weights(Kernel& kernel, const Pipeline& pipeline) {
  const double gain = pipeline.factors.a;
  kernel.centre = static_cast<T>(gain * pipeline.centre);
  bool any_fixed = false;
  for (int a = 0; a < 3; ++a) {
    for (int side = 0; side < 2; ++side) {
      const Boundary& boundary = pipeline.sweep.axis[a].side[side];
      const double outer = gain * pipeline.weights[a][side];
      const double inner = gain * pipeline.weights[a][1 - side];
      kernel.weights[a][side] = static_cast<T>(outer);
      kernel.mirrored[a][side] =
          static_cast<T>(boundary.rule == Boundary::mirror ? inner + outer : inner);
      kernel.fixed[a][side] = static_cast<T>(outer * boundary.value);
      any_fixed |= boundary.value != 0;
    }
  }
  for (int l = 0; l < pipeline.steps && any_fixed; ++l)
    kernel.fixed_scale[l] = static_cast<T>(pipeline.horner[l].boundary);
}

template <class T>
std::vector<Pointwise<T>> pointwise_work(const Pipeline& pipeline) {
  using Work = Pointwise<T>;
  std::vector<Work> list;
  const auto append = [&](typename Work::Kind kind, const Grid& grid, const auto& scale_of) {
    Work work{grid, kind, {}};
    bool any = false;
    for (int l = 0; l < pipeline.steps; ++l) {
      work.scale[l] = static_cast<T>(scale_of(pipeline.horner[l]));
      any |= kind == Work::multiply ? grid.origin != nullptr || work.scale[l] != 1
                                    : work.scale[l] != 0;
    }
    if (any) list.push_back(work);
  };
  const stencil::StepFactors& factors = pipeline.factors;
  const double source = pipeline.source.origin != nullptr ? 1 : factors.constant;
  append(Work::multiply, factors.gain, [](const HornerStep& step) { return step.gain; });
  append(Work::add_times_centre, factors.diagonal,
         [&](const HornerStep& step) { return step.gain * factors.b; });
  append(Work::add, pipeline.source, [&](const HornerStep& step) { return step.source * source; });
  append(Work::multiply, factors.sponge, [](const HornerStep& /*step*/) { return 1; });
  append(Work::add, pipeline.sweep.x, [](const HornerStep& step) { return step.input; });
  return list;
}

template <class T, class Kernel>
void set_alignment(Kernel& kernel) {
  constexpr int run = Kernel::Cells::run;
  const auto misalignment = [](const Grid& grid) {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(grid.origin) / sizeof(T) % run);
  };
  const int shift = misalignment(kernel.sweep.x);
  const auto is_aligned = [&](const Grid& grid) {
    return grid.origin == nullptr ||
           (misalignment(grid) == shift && grid.stride[1] % run == 0 && grid.stride[2] % run == 0);
  };
  bool aligned = is_aligned(kernel.sweep.x) && is_aligned(kernel.sweep.y);
  for (int p = 0; p < kernel.pointwise_count; ++p) aligned &= is_aligned(kernel.pointwise[p].grid);
  kernel.tiling.aligned = aligned;
  kernel.tiling.shift = aligned ? shift : 0;
}

/// The length for which the waves of blocks, each with its lead, take the fewest planes in all.
int length_of_march(std::int64_t tiles, int planes, int lead, int resident_blocks) {
  constexpr int most_parts = 64;
  const auto cost = [&](int length) {
    return divide_up<std::int64_t>(tiles * divide_up(planes, length), resident_blocks) *
           (length + lead);
  };
  int best = planes;
  for (int parts = 2; parts <= larger(most_parts, resident_blocks); ++parts) {
    if (const int length = divide_up(planes, parts); cost(length) < cost(best)) best = length;
  }
  return best;
}

template <class T, int Steps, bool General>
void launch(void* stream, const Pipeline& pipeline) {
  using Kernel = PipelinedKernel<T, Steps, General>;
  const auto& axis = pipeline.sweep.axis;
  Kernel kernel{pipeline.sweep};
  set_weights<T>(kernel, pipeline);
  for (const Pointwise<T>& work : pointwise_work<T>(pipeline))
    kernel.pointwise[kernel.pointwise_count++] = work;
  set_alignment<T>(kernel);
  PipelineTiling& tiling = kernel.tiling;
  tiling.tiles_x = divide_up(axis[0].extent + tiling.shift, int{Kernel::Cells::width});
  tiling.tiles_y = divide_up(axis[1].extent, int{Kernel::Cells::height});
  const std::int64_t tiles = std::int64_t{tiling.tiles_x} * tiling.tiles_y;
  tiling.planes_per_block = length_of_march(tiles, axis[2].extent, 2 * Steps + 2,
                                            warp::resident_blocks<Kernel>(Kernel::shared_bytes));
  const auto blocks = tiles * divide_up(axis[2].extent, tiling.planes_per_block);
  warp::launch_blocks(stream, static_cast<std::uint32_t>(blocks), Kernel::shared_bytes, kernel);
}

template <class T, int Steps = 2>
void launch_for_steps(void* stream, const Pipeline& pipeline) {
  if constexpr (Steps < Pipeline::max_steps) {
    if (pipeline.steps > Steps) return launch_for_steps<T, Steps + 1>(stream, pipeline);
  }
  if (pipeline.is_plain()) return launch<T, Steps, false>(stream, pipeline);
  launch<T, Steps, true>(stream, pipeline);
}

}  // namespace

void run_pipelined(void* stream, const Pipeline& pipeline) {
  if (pipeline.sweep.storage == stencil::Storage::fp32)
    return launch_for_steps<float>(stream, pipeline);
  launch_for_steps<double>(stream, pipeline);
}

}  // namespace sptc::detail::SPTC_BACKEND
