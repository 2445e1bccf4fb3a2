#include <sptc/mma/fibers.hpp>

#include <array>
#include <boost/context/fiber.hpp>
#include <exception>
#include <stdexcept>
#include <utility>

#include <sptc/mma/shapes.hpp>

namespace sptc::detail::mma::emulated {
namespace {

using boost::context::fiber;

struct Warp;
thread_local Warp* current = nullptr;

struct Warp {
  Warp() { current = this; }
  ~Warp() { current = nullptr; }

  int running = 0;
  std::exception_ptr failure;
  std::array<Collective, warp_size> awaited{};
  std::array<void*, warp_size> operands{};
  std::array<fiber*, warp_size> scheduler{};
  std::array<fiber, warp_size> lanes;
};

void end_of_warp(void* const* /*operands*/) {}

fiber make_lane(Warp& state, std::int64_t warps, const std::function<void(std::int64_t)>& body) {
  return fiber([&state, warps, &body](fiber&& scheduler) {
    state.scheduler[state.running] = &scheduler;
    try {
      for (std::int64_t warp = 0; warp < warps; ++warp) {
        body(warp);
        meet(end_of_warp, nullptr);
      }
    } catch (const std::exception&) {
      state.failure = std::current_exception();
    }
    return std::move(scheduler);
  });
}

}  // namespace

int lane() { return current->running; }

void meet(Collective collective, void* operand) {
  Warp& state = *current;
  state.awaited[state.running] = collective;
  state.operands[state.running] = operand;
  fiber& scheduler = *state.scheduler[state.running];
  scheduler = std::move(scheduler).resume();
}

void run_lanes(std::int64_t warps, const std::function<void(std::int64_t)>& body) {
  Warp state;
  for (fiber& each : state.lanes) each = make_lane(state, warps, body);
  while (true) {
    for (state.running = 0; state.running < warp_size; ++state.running) {
      fiber& next = state.lanes[state.running];
      next = std::move(next).resume();
      if (state.failure) std::rethrow_exception(state.failure);
    }
    if (!state.lanes[0]) return;
    for (const Collective awaited : state.awaited) {
      if (awaited != state.awaited[0]) {
        throw std::logic_error("sptc emulator: the lanes of a warp wait for different operations");
      }
    }
    state.awaited[0](state.operands.data());
  }
}

}  // namespace sptc::detail::mma::emulated
