// A function on a stack of its own, which can wait in the midst of a call.
#pragma once

#include <functional>
#include <memory>

namespace sptc::detail::krylov {

class Coroutine {
 public:
  /// It starts at the first `resume`. If it has not ended, destruction unwinds it.
  explicit Coroutine(std::function<void()> body);
  Coroutine(const Coroutine&) = delete;
  Coroutine& operator=(const Coroutine&) = delete;
  ~Coroutine();

  /// Runs the body until it suspends or ends, and passes on a std::exception.
  void resume();
  /// From within the body.
  void suspend();

 private:
  struct Stacks;
  std::unique_ptr<Stacks> stacks_;
};

}  // namespace sptc::detail::krylov
