// Runs a pass on a GPU, in the emulator, or in plain loops.
#pragma once

#include <variant>
#include <vector>

#include <sptc/core/executor.hpp>
#include <sptc/krylov/arnoldi.hpp>

namespace sptc::detail::krylov {

/// The most arrays that a pass reads.
constexpr int most_inputs = 32;
/// The most parts in which a sum is formed.
constexpr int most_parts = 2048;

using AnyPass =
    std::variant<Residual, InnerProducts, Scaling, Direction, StepLength, StabilisedDirection,
                 Stabilisation, StabilisedUpdate, StationaryStep, Resumption, Normalisation,
                 Projections<8>, Projections<16>, Projections<most_inputs>, Orthogonalisation<8>,
                 Orthogonalisation<16>, Orthogonalisation<most_inputs>>;

struct Launch {
  std::int64_t length;
  State* state;
  double* parts;  ///< room for `most_parts` of each sum
  double* sums;
  /// Where its own go among those.
  int first_sum = 0;
  bool concludes = true;
  /// If so it only concludes, from sums that are there already.
  bool has_sums = false;
};

/// The same launch on the same device gives the same bits. On a GPU it does not wait.
void run_pass(const Executor& executor, const AnyPass& pass, const Launch& launch);

struct PassCall {
  const AnyPass* pass;
  Launch launch;

  /// Whether the two can share a kernel's launch.
  bool is_like(const PassCall& other) const {
    return pass->index() == other.pass->index() && launch.length == other.launch.length &&
           launch.has_sums == other.launch.has_sums;
  }
};

/// For calls that are alike, each of another iteration. They get the bits that they would alone.
void run_passes(const Executor& executor, const std::vector<PassCall>& calls);

/// Whether a pass is to do nothing.
template <class Pass>
SPTC_HOST_DEVICE bool is_skipped(const State& state) {
  return state.is_halted != 0 && !std::is_same_v<Pass, Resumption>;
}

template <class Pass>
constexpr int inputs_of = sizeof(Pass::inputs) / sizeof(const double*);

}  // namespace sptc::detail::krylov

namespace sptc::detail::gpu {
void launch_pass(void* stream, const krylov::AnyPass& pass, const krylov::Launch& launch);
void launch_passes(void* stream, const std::vector<krylov::PassCall>& calls);
}  // namespace sptc::detail::gpu
namespace sptc::detail::emulated {
void launch_pass(void* stream, const krylov::AnyPass& pass, const krylov::Launch& launch);
void launch_passes(void* stream, const std::vector<krylov::PassCall>& calls);
}  // namespace sptc::detail::emulated
