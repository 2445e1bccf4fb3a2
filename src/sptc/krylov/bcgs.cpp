// BiCGStab, with three reductions an iteration.
#include <sptc/krylov/iteration.hpp>

namespace sptc::detail::krylov {
namespace {

class StabilisedBiconjugateGradients final : public Iteration {
 public:
  explicit StabilisedBiconjugateGradients(const Solve& solve) : Iteration(solve) {}

  /// A halt must not keep the preconditioner from running.
  void copy_solution(double* to) override {
    copy(solve_.x, to);
    if (settings_.is_left || outcome_.iterations == 0) return;
    resume();
    kernels().combine(to, 0, {{1, to}, {1, preconditioned(y(), spare())}});
  }

 private:
  /// Also the residual after half a step.
  double* r() const { return vector(0); }
  double* shadow() const { return vector(1); }
  double* p() const { return vector(2); }
  double* v() const { return vector(3); }
  double* t() const { return vector(4); }
  double* spare() const { return vector(5); }
  /// With the preconditioner on the right, it still has to be applied to this change.
  double* y() const { return settings_.is_left ? solve_.x : vector(6); }

  void iterate() override {
    reserve(settings_.is_left ? 6 : 7, 1);
    find_residual(settings_.from_zero, r(), spare());
    copy(r(), shadow());
    if (!settings_.is_left) kernels().combine(y(), 0, {});
    pass(StabilisedUpdate{{{r(), r()}}, nullptr, nullptr, settings_.norm != Norm::none}, 2);
    catch_up();
    advance_to(settings_.most_iterations);
    if (outcome_.ending == Ending::exhausted) {
      kernels().combine(y(), 0, {{1, y()}, {state_.alpha, p()}});
      solve_.observer.show(outcome_.iterations, outcome_.norm = 0);
    }
    copy_solution(solve_.x);
  }

  void step(std::int64_t done) override {
    pass(StabilisedDirection{{}, {{r(), done > 0 ? p() : nullptr, done > 0 ? v() : nullptr}}, p()});
    apply_both(p(), v(), spare());
    pass(StepLength{{}, {{v(), shadow()}}, false}, 1);
    pass(Residual{{{r(), v()}}, r(), true, {}, {}});
    apply_both(r(), t(), spare());
    pass(Stabilisation{{}, {{r(), t()}}}, 3);
    pass(StabilisedUpdate{{{r(), shadow(), t(), p(), y()}}, r(), y(), settings_.norm != Norm::none},
         2);
  }
};

}  // namespace

std::unique_ptr<Iteration> make_bcgs(const Solve& solve) {
  return std::make_unique<StabilisedBiconjugateGradients>(solve);
}

}  // namespace sptc::detail::krylov
