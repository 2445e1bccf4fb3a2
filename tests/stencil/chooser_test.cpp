// What `auto` would do on a GPU, for grids too large to run here.
#include <sptc/stencil/chooser.hpp>

#include "cases.hpp"

namespace test {
namespace {

namespace stencil = sptc::detail::stencil;

struct OnGpu {
  stencil::Task task;
  stencil::Operands operands;

  OnGpu(const Stencil& s, int bytes, Precision precision = Precision::native,
        Method method = Method::automatic) {
    alignas(16) static char origin;
    const std::int64_t side = s.dimensions == 3 ? 512 : 8192;
    const stencil::ViewShape view{
        &origin, s.dimensions, {side, side, side}, {1, side, side * side}};
    const stencil::Arguments arguments{bytes, 1, 0, view, view};
    task = task_of(s, arguments, {method, precision});
    task.gpu_kernels = true;
    operands = operands_of(s, arguments, {{}, {side, side, side}});
  }

  Method method() const { return choose_kernel(task, operands.sweep, task.terms).method; }
  stencil::Schedule schedule(int steps) const {
    return choose_schedule(task, operands, sptc::Polynomial::steps(steps).coefficients, {});
  }
};

TEST(StencilChooser, TakesSparseTensorCoresForWideBoxes) {
  EXPECT_EQ(OnGpu(random_stencil(2, 7, false), 2).method(), Method::swapped);
  EXPECT_EQ(OnGpu(random_stencil(2, 7, false), 4, Precision::fp32).method(), Method::swapped);
  EXPECT_EQ(OnGpu(random_stencil(3, 4, false), 8, Precision::f16).method(), Method::swapped);
}

TEST(StencilChooser, TakesHoppersKernelsWhereTheyPay) {
  const auto kernel = [](OnGpu on, int side = 0, bool source = false) {
    on.task.warpgroups = true;
    on.task.reads_fields = source;
    if (side > 0) on.operands.sweep.axis[0].extent = on.operands.sweep.axis[2].extent = side;
    const stencil::KernelChoice choice = choose_kernel(on.task, on.operands.sweep, on.task.terms);
    EXPECT_EQ(choice.method, Method::swapped);
    return choice.sparse_kernel;
  };
  const auto box = [](int dimensions, int radius) {
    return random_stencil(dimensions, radius, false);
  };
  EXPECT_EQ(kernel({box(2, 7), 2}), SparseKernel::marching);
  EXPECT_EQ(kernel({box(2, 8), 2}), SparseKernel::marching);
  EXPECT_EQ(kernel({box(2, 7), 2}, 512), SparseKernel::tiled);
  EXPECT_EQ(kernel({box(2, 8), 4, Precision::fp32}), SparseKernel::tiled);
  EXPECT_EQ(kernel({box(3, 4), 2}), SparseKernel::tiled);
  EXPECT_EQ(kernel({box(2, 3), 2}), SparseKernel::warps);
  EXPECT_EQ(kernel({box(2, 2), 2}, 0, true), SparseKernel::marching);
  EXPECT_EQ(kernel({box(2, 7), 4, Precision::bf16}), SparseKernel::warps);
}

TEST(StencilChooser, NeverRoundsUnasked) {
  EXPECT_EQ(OnGpu(random_stencil(2, 7, false), 4).method(), Method::direct);
  EXPECT_EQ(OnGpu(random_stencil(3, 4, false), 8).method(), Method::banded);
}

TEST(StencilChooser, LeavesLowOrdersToScalarUnits) {
  EXPECT_EQ(OnGpu(random_stencil(2, 1, true), 2).method(), Method::direct);
  EXPECT_EQ(OnGpu(random_stencil(3, 1, false), 8, Precision::f16).method(), Method::direct);
  EXPECT_EQ(OnGpu(random_stencil(3, 4, true), 8).method(), Method::direct);
}

TEST(StencilChooser, FusesWhereThatPays) {
  const OnGpu heat(random_stencil(2, 1, false), 2);
  EXPECT_EQ(heat.schedule(7).fusion, Fusion::wide);
  EXPECT_EQ(heat.schedule(7).passes, 1);
  EXPECT_EQ(heat.schedule(70).passes, 10);
  EXPECT_EQ(heat.schedule(1).fusion, Fusion::none);
  EXPECT_EQ(OnGpu(random_stencil(1, 4, false), 8).schedule(1).passes, 1);
  EXPECT_EQ(OnGpu(random_stencil(3, 4, true), 8).schedule(3).fusion, Fusion::none);
}

TEST(StencilChooser, PipelinesTheStepsOfASmallStarInAVolume) {
  OnGpu heat(random_stencil(3, 1, true), 8);
  EXPECT_EQ(heat.schedule(4).fusion, Fusion::pipelined);
  EXPECT_EQ(heat.schedule(4).passes, 1);
  EXPECT_EQ(heat.schedule(40).passes, 10);
  heat.operands.sweep.axis[0].extent = 6;
  EXPECT_NE(heat.schedule(4).fusion, Fusion::pipelined);
}

TEST(StencilChooser, SpendsNoArithmeticOnAGpuWithSlowFp64) {
  OnGpu heat(random_stencil(2, 1, true), 8);
  EXPECT_EQ(heat.schedule(4).fusion, Fusion::wide);
  heat.task.slow_fp64 = true;
  EXPECT_GT(heat.schedule(4).passes, 1);
  OnGpu box(random_stencil(3, 4, false), 8);
  box.task.slow_fp64 = true;
  EXPECT_EQ(box.method(), Method::direct);
}

TEST(Bands, SkipEmptySlices) {
  const auto passes =
      stencil::band::find_passes(OnGpu(random_stencil(3, 1, true), 2).task.terms, true);
  ASSERT_EQ(passes.size(), 3U);
  EXPECT_EQ(passes[0].slices, 0b010U);
  EXPECT_EQ(passes[1].slices, 0b111U);
  EXPECT_EQ(passes[2].slices, 0b010U);
}

}  // namespace
}  // namespace test
