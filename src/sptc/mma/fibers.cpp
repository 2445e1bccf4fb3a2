#include <sptc/mma/fibers.hpp>

#include <boost/context/fiber.hpp>
#include <exception>
#include <stdexcept>
#include <utility>
#include <vector>

#include <sptc/mma/shapes.hpp>

namespace sptc::detail::mma::emulated {
namespace {

using boost::context::fiber;

struct Block;
thread_local Block* current = nullptr;

struct Block {
  explicit Block(int size) : stops(size), awaited(size), operands(size), scheduler(size) {
    current = this;
  }
  ~Block() { current = nullptr; }

  enum class Stop { collective, barrier, pause, end_of_block };

  int running = 0;
  std::exception_ptr failure;
  std::vector<Stop> stops;
  std::vector<Collective> awaited;
  std::vector<void*> operands;
  std::vector<fiber*> scheduler;
  std::vector<fiber> threads;
};

void suspend(Block::Stop stop, Collective collective = nullptr, void* operand = nullptr) {
  Block& state = *current;
  state.stops[state.running] = stop;
  state.awaited[state.running] = collective;
  state.operands[state.running] = operand;
  fiber& scheduler = *state.scheduler[state.running];
  scheduler = std::move(scheduler).resume();
}

fiber make_thread(Block& state, std::int64_t blocks,
                  const std::function<void(std::int64_t)>& body) {
  return fiber([&state, blocks, &body](fiber&& scheduler) {
    state.scheduler[state.running] = &scheduler;
    try {
      for (std::int64_t block = 0; block < blocks; ++block) {
        body(block);
        suspend(Block::Stop::end_of_block);
      }
    } catch (const std::exception&) {
      state.failure = std::current_exception();
    }
    return std::move(scheduler);
  });
}

/// Runs the warp that begins at thread `first` until it must wait for the others.
void run_warp(Block& state, int first) {
  while (true) {
    for (state.running = first; state.running < first + warp_size; ++state.running) {
      fiber& next = state.threads[state.running];
      next = std::move(next).resume();
      if (state.failure) std::rethrow_exception(state.failure);
    }
    for (int t = first; t < first + warp_size; ++t) {
      if (state.stops[t] != state.stops[first] || state.awaited[t] != state.awaited[first]) {
        throw std::logic_error("sptc emulator: the lanes of a warp wait for different operations");
      }
    }
    if (state.stops[first] != Block::Stop::collective) return;
    state.awaited[first](&state.operands[first]);
  }
}

}  // namespace

int thread() { return current->running; }

int lane() { return current->running % warp_size; }

void meet(Collective collective, void* operand) {
  suspend(Block::Stop::collective, collective, operand);
}

void sync_block() { suspend(Block::Stop::barrier); }

void pause() { suspend(Block::Stop::pause); }

void run_threads(std::int64_t blocks, int warps, const std::function<void(std::int64_t)>& body) {
  if (blocks == 0) return;
  const int size = warps * warp_size;
  Block state(size);
  for (int t = 0; t < size; ++t) state.threads.push_back(make_thread(state, blocks, body));
  while (state.threads[0]) {
    bool has_paused = false;
    for (bool is_first = true; is_first || has_paused; is_first = false) {
      has_paused = false;
      for (int first = 0; first < size; first += warp_size) {
        if (is_first || state.stops[first] == Block::Stop::pause) run_warp(state, first);
        has_paused = has_paused || state.stops[first] == Block::Stop::pause;
      }
    }
    for (int first = 0; first < size; first += warp_size) {
      if (state.stops[first] != state.stops[0]) {
        throw std::logic_error("sptc emulator: only some warps of a block reach a barrier");
      }
    }
  }
}

}  // namespace sptc::detail::mma::emulated
