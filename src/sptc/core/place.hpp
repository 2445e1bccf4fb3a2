// Where a kernel runs that also has a plain form for the host.
#pragma once

#include <sptc/core/pooled_patterns.hpp>

namespace sptc::detail {

/// The work is done by the GPU's kernels if the space is a GPU, or if they are `emulated`.
struct Place {
  Space space;
  bool emulated = false;

  bool uses_kernels() const { return emulated || is_gpu_space(space); }
  /// For a launch; on the host it waits.
  void* stream() const {
    return std::visit([](const auto& exec) { return stream_of(exec); }, space);
  }
};

}  // namespace sptc::detail
