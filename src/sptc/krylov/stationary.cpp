// Richardson's and Chebyshev's iterations, whose coefficients need no inner products.
#include <sptc/krylov/iteration.hpp>

namespace sptc::detail::krylov {
namespace {

class Stationary final : public Iteration {
 public:
  explicit Stationary(const Solve& solve) : Iteration(solve) {}

 private:
  double* r() const { return vector(0); }
  /// Also z.
  double* w() const { return vector(1); }
  double* change() const { return settings_.spread != 0 ? vector(2) : nullptr; }

  bool is_diagonal() const { return solve_.system.diagonal.has_value(); }
  bool preconditions_early() const {
    return !is_diagonal() && settings_.norm == Norm::preconditioned;
  }
  /// Nobody needs the residual after this step.
  bool is_last(std::int64_t done) const {
    return settings_.norm == Norm::none && done + 1 == settings_.most_iterations;
  }

  void update_residual(bool is_of_zero) {
    const ResidualRule rule{settings_.norm, !preconditions_early()};
    if (!is_of_zero) multiply(solve_.x, w());
    pass(Residual{{{solve_.b, is_of_zero ? nullptr : w(), diagonal().entries}},
                  r(),
                  false,
                  diagonal(),
                  rule},
         rule.needs_sums() ? 3 : 0);
    if (!rule.records)
      pass(InnerProducts{{}, {{nullptr, preconditioned(r(), w())}}, {settings_.norm, true}}, 3);
  }

  void iterate() override {
    reserve(settings_.spread != 0 ? 3 : 2, 1);
    update_residual(settings_.from_zero);
    catch_up();
    advance_to(settings_.most_iterations);
  }

  int key_of_step(std::int64_t done) const override {
    return is_last(done) ? -2 : Iteration::key_of_step(done);
  }

  void step(std::int64_t done) override {
    if (!is_diagonal() && !preconditions_early()) preconditioned(r(), w());
    pass(StationaryStep{
        {{is_diagonal() ? r() : w(), diagonal().entries, done > 0 ? change() : nullptr, solve_.x}},
        change(),
        solve_.x,
        diagonal(),
        settings_.weight,
        settings_.spread});
    if (!is_last(done)) return update_residual(false);
    Launch launch = whole();
    launch.has_sums = true;
    pass(InnerProducts{{}, {}, {Norm::none, true}}, 0, launch);
  }

  /// A norm that is not finite is for the test to judge.
  bool review(std::int64_t iterations, double norm) override {
    solve_.observer.show(iterations, norm);
    return solve_.observer.stops(iterations, norm);
  }
};

}  // namespace

std::unique_ptr<Iteration> make_stationary(const Solve& solve) {
  return std::make_unique<Stationary>(solve);
}

}  // namespace sptc::detail::krylov
