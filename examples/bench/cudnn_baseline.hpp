// One step of a stencil as cuDNN's convolution with one channel, by the fastest of its algorithms.
#pragma once

#include <cudnn.h>

#include "grids.hpp"
#include "owned.hpp"
#include "timing.hpp"

namespace bench {

inline void require(cudnnStatus_t status) {
  if (status != CUDNN_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuDNN: ") + cudnnGetErrorString(status));
}

/// The weights as a full box, in the order of the grid's points in memory.
template <class T>
Kokkos::View<T*> filter_of(const StencilInput& input, bool left) {
  const Shape box{input.stencil.dimensions, 2 * input.radius + 1, 0, left};
  Kokkos::View<T*> filter("filter", std::lround(std::pow(box.side, box.dimensions)));
  const auto host = Kokkos::create_mirror_view(filter);
  for (const sptc::Stencil::Term& term : input.stencil.terms) {
    std::int64_t point = 0;
    for (int d = box.dimensions - 1; d >= 0; --d)
      point = point * box.side + input.radius + term.offset[d];
    host(box.place(point, 0, 0)) = static_cast<T>(term.weight);
  }
  Kokkos::deep_copy(filter, host);
  return filter;
}

/// Zero if no algorithm both runs and leaves a result that `is_right`.
template <class T>
double time_cudnn(const StencilInput& input, const Grids<T>& grids,
                  const std::function<bool()>& is_right) {
  constexpr std::size_t most_workspace = std::size_t{8} << 30;
  constexpr auto type = sizeof(T) == 8   ? CUDNN_DATA_DOUBLE
                        : sizeof(T) == 4 ? CUDNN_DATA_FLOAT
                                         : CUDNN_DATA_HALF;
  const int dimensions = input.stencil.dimensions;
  const int rank = 2 + std::max(dimensions, 2);
  std::vector<int> extents(rank, 1), widths(rank, 1), pads(rank, 0), strides(rank, 1),
      ones(rank, 1);
  std::fill_n(extents.rbegin(), dimensions, static_cast<int>(input.side));
  std::fill_n(widths.rbegin(), dimensions, 2 * input.radius + 1);
  std::fill_n(pads.rbegin(), dimensions, input.radius);
  for (int d = rank - 2; d >= 0; --d) strides[d] = strides[d + 1] * extents[d + 1];

  cudnnHandle_t library;
  cudnnTensorDescriptor_t grid;
  cudnnFilterDescriptor_t filter;
  cudnnConvolutionDescriptor_t convolution;
  require(cudnnCreate(&library));
  const auto library_owner = owned(library, cudnnDestroy);
  require(cudnnCreateTensorDescriptor(&grid));
  const auto grid_owner = owned(grid, cudnnDestroyTensorDescriptor);
  require(cudnnCreateFilterDescriptor(&filter));
  const auto filter_owner = owned(filter, cudnnDestroyFilterDescriptor);
  require(cudnnCreateConvolutionDescriptor(&convolution));
  const auto convolution_owner = owned(convolution, cudnnDestroyConvolutionDescriptor);
  require(cudnnSetStream(library, Kokkos::Cuda().cuda_stream()));
  require(cudnnSetTensorNdDescriptor(grid, type, rank, extents.data(), strides.data()));
  require(cudnnSetFilterNdDescriptor(filter, type, CUDNN_TENSOR_NCHW, rank, widths.data()));
  require(cudnnSetConvolutionNdDescriptor(convolution, rank - 2, &pads[2], ones.data(), ones.data(),
                                          CUDNN_CROSS_CORRELATION,
                                          sizeof(T) == 8 ? type : CUDNN_DATA_FLOAT));
  require(cudnnSetConvolutionMathType(convolution,
                                      sizeof(T) == 2 ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH));

  const auto weights = filter_of<T>(input, grids.shape.left);
  const std::conditional_t<sizeof(T) == 8, double, float> one = 1, zero = 0;
  double best = 0;
  for (int number = 0; number < CUDNN_CONVOLUTION_FWD_ALGO_COUNT; ++number) {
    const auto algorithm = static_cast<cudnnConvolutionFwdAlgo_t>(number);
    std::size_t bytes = 0;
    if (cudnnGetConvolutionForwardWorkspaceSize(library, grid, filter, convolution, grid, algorithm,
                                                &bytes) != CUDNN_STATUS_SUCCESS ||
        bytes > most_workspace) {
      continue;
    }
    const Kokkos::View<char*> workspace("workspace", bytes);
    // Its kernels take milliseconds, so single calls can be timed.
    const auto timed_call = [&] {
      Kokkos::fence();
      const Kokkos::Timer timer;
      const auto status = cudnnConvolutionForward(
          library, &one, grid, grids.x.data(), filter, weights.data(), convolution, algorithm,
          workspace.data(), bytes, &zero, grid, grids.y.data());
      Kokkos::fence();
      return status == CUDNN_STATUS_SUCCESS ? timer.seconds() : 0;
    };
    grids.poison();
    if (timed_call() == 0 || !is_right()) continue;
    double time = timed_call();
    if (time < 0.02) time = seconds_per_call(timed_call);
    if (best == 0 || time < best) best = time;
  }
  return best;
}

}  // namespace bench
