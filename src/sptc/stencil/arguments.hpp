// One application of a stencil as the caller gave it, without the types of Kokkos.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <sptc/stencil_data.hpp>

namespace sptc::detail::stencil {

struct ViewShape {
  void* data = nullptr;
  int rank = 0;
  std::array<std::int64_t, 4> extent{};
  std::array<std::int64_t, 4> stride{};
};

struct Arguments {
  int element_bytes = 8;
  double alpha = 1;
  double beta = 0;
  ViewShape x;
  ViewShape y;
  std::optional<ViewShape> source{};
  std::optional<ViewShape> coefficients{};
  std::optional<Box> box{};
  /// What beta multiplies in place of y. It has the shape of y, and may be x.
  void* addend = nullptr;
  /// Whether a kernel may read ghosts that no term reaches, which can be quicker.
  bool corners_filled = false;
};

/// An instance of an execution space.
struct Executor {
  std::string device;
  bool gpu = false;
  int capability = 0;
  void* stream = nullptr;
  /// Memory of the space, with a copy of the bytes at `initial` unless that is null.
  std::function<std::shared_ptr<void>(std::size_t bytes, const void* initial)> allocate{};
  /// On the host only: calls `body(i)` for i = 0 to count - 1, in parallel, and waits.
  std::function<void(std::int64_t count, const std::function<void(std::int64_t)>& body)> for_each{};
  /// On the host only: runs the GPU's kernels for halos and rows, in the emulator.
  bool emulates = false;
};

}  // namespace sptc::detail::stencil
