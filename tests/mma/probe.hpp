// Runs single instructions on operands that a test has laid out lane by lane.
#pragma once

#include <sptc/mma/shapes.hpp>

namespace sptc::detail {

template <class Shape>
struct LaneOperands {
  typename Shape::A a;
  typename Shape::B b;
  typename Shape::C c;
  std::uint32_t metadata;
  int selector;
};

// clang-format off
#define SPTC_FOR_EACH_SHAPE(X)                                                                    \
  X(Dense<Fp64, 8, 4>) X(Dense<Fp64, 16, 4>) X(Dense<Fp64, 16, 8>) X(Dense<Fp64, 16, 16>)         \
  X(Dense<Tf32, 16, 4>) X(Dense<Tf32, 16, 8>) X(Sparse<Tf32, 8>) X(Sparse<Tf32, 16>)              \
  X(Dense<F16, 16, 8>) X(Dense<F16, 16, 16>) X(Sparse<F16, 16>) X(Sparse<F16, 32>)                \
  X(Dense<Bf16, 16, 8>) X(Dense<Bf16, 16, 16>) X(Sparse<Bf16, 16>) X(Sparse<Bf16, 32>)
// clang-format on

template <class Shape>
constexpr bool needs_sm_90 = std::is_same_v<typename Shape::Input, mma::Fp64>&& Shape::m == 16;

#define SPTC_DECLARE_PROBES                                       \
  template <class Shape>                                          \
  void probe(LaneOperands<Shape>* lanes, std::uint32_t warps);    \
  /* Replaces each float's bits by those of its rounded input. */ \
  template <class Input>                                          \
  void probe_rounding(std::uint32_t* words, std::uint32_t warps);

namespace gpu {
SPTC_DECLARE_PROBES
}
namespace emulated {
SPTC_DECLARE_PROBES
}

}  // namespace sptc::detail
