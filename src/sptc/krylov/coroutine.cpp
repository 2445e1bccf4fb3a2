#include <sptc/krylov/coroutine.hpp>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <exception>
#include <utility>

namespace sptc::detail::krylov {

struct Coroutine::Stacks {
  std::exception_ptr failure;
  boost::context::fiber* caller = nullptr;
  boost::context::fiber own;
};

Coroutine::Coroutine(std::function<void()> body) : stacks_(std::make_unique<Stacks>()) {
  // The GPU's driver may load a kernel on it. Only the pages that are touched take memory.
  constexpr std::size_t stack_bytes = 8 << 20;
  stacks_->own = {std::allocator_arg, boost::context::protected_fixedsize_stack(stack_bytes),
                  [stacks = stacks_.get(), run = std::move(body)](boost::context::fiber&& caller) {
                    stacks->caller = &caller;
                    try {
                      run();
                    } catch (const std::exception&) {
                      stacks->failure = std::current_exception();
                    }
                    return std::move(caller);
                  }};
}

Coroutine::~Coroutine() = default;

void Coroutine::resume() {
  stacks_->own = std::move(stacks_->own).resume();
  if (stacks_->failure) std::rethrow_exception(std::exchange(stacks_->failure, nullptr));
}

void Coroutine::suspend() { *stacks_->caller = std::move(*stacks_->caller).resume(); }

}  // namespace sptc::detail::krylov
