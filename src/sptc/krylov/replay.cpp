#include <stdexcept>

#include <sptc/krylov/replay.hpp>

namespace sptc::detail::krylov {

#ifdef KOKKOS_ENABLE_CUDA
namespace {

/// Making a graph takes about as long as so many direct runs save.
constexpr int runs_before_recording = 12;

void require_of_graph(cudaError_t error) {
  if (error != cudaSuccess)
    throw std::runtime_error(std::string("sptc: a CUDA graph failed: ") +
                             cudaGetErrorString(error));
}

std::shared_ptr<void> record_graph(const Space& recorder,
                                   const std::function<void(const Space&)>& body) {
  cudaStream_t stream = std::get<Kokkos::Cuda>(recorder).cuda_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  require_of_graph(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  try {
    body(recorder);
  } catch (...) {
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    throw;
  }
  require_of_graph(cudaStreamEndCapture(stream, &graph));
  const std::shared_ptr<CUgraph_st> owner(graph, cudaGraphDestroy);
  require_of_graph(cudaGraphInstantiateWithFlags(&ready, graph, 0));
  return std::shared_ptr<CUgraphExec_st>(ready, cudaGraphExecDestroy);
}

}  // namespace
#endif

bool Replay::run(const Space& space, [[maybe_unused]] int key,
                 const std::function<void(const Space&)>& body) {
#ifdef KOKKOS_ENABLE_CUDA
  const auto* gpu = std::get_if<Kokkos::Cuda>(&space);
  Recording& recording = recordings_[key];
  // A tool waits after each kernel.
  if (gpu != nullptr && !Kokkos::Tools::profileLibraryLoaded() &&
      ++recording.runs > runs_before_recording) {
    auto* own = static_cast<cudaStream_t>(stream_of(*gpu));
    if (!recorder_) {
      cudaStream_t stream = nullptr;
      require_of_graph(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
      stream_ = std::shared_ptr<CUstream_st>(stream, cudaStreamDestroy);
      recorder_.emplace(Kokkos::Cuda(stream));
    }
    if (!recording.graph) recording.graph = record_graph(*recorder_, body);
    require_of_graph(cudaGraphLaunch(static_cast<cudaGraphExec_t>(recording.graph.get()), own));
    return true;
  }
#endif
  body(space);
  return false;
}

}  // namespace sptc::detail::krylov
