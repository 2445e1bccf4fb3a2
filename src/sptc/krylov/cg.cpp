// Conjugate gradients. With a diagonal preconditioner an iteration is the product and two passes.
#include <sptc/krylov/iteration.hpp>
#include <sptc/sparse/csr.hpp>

namespace sptc::detail::krylov {
namespace {

class ConjugateGradients final : public Iteration {
 public:
  explicit ConjugateGradients(const Solve& solve) : Iteration(solve) {}

  std::vector<double> projection() const override {
    const auto k = static_cast<int>(state_.iterations);
    std::vector<double> t(static_cast<std::size_t>(k) * (k + 1));
    for (int j = 0; j < k; ++j) {
      const double back = j > 0 ? std::fabs(state_.betas[j]) / state_.alphas[j - 1] : 0;
      t[j * (k + 1) + j] = 1 / state_.alphas[j] + back;
      if (j > 0)
        t[j * (k + 1) + j - 1] = t[(j - 1) * (k + 1) + j] =
            std::sqrt(std::fabs(state_.betas[j])) / state_.alphas[j - 1];
    }
    return t;
  }

 private:
  double* r() const { return vector(0); }
  double* p() const { return vector(1); }
  /// Also z, which is made anew whenever the product is.
  double* w() const { return vector(2); }

  bool is_diagonal() const { return solve_.system.diagonal.has_value(); }
  /// So that a residual which passes the test need not be preconditioned.
  bool preconditions_late() const {
    return !is_diagonal() && settings_.norm == Norm::unpreconditioned;
  }

  void precondition(bool records) {
    pass(InnerProducts{{}, {{r(), preconditioned(r(), w())}}, {settings_.norm, records, true}}, 3);
  }

  void update_residual(const double* from, const double* less, bool takes_alpha) {
    const ResidualRule rule{settings_.norm, is_diagonal() || preconditions_late(), is_diagonal()};
    pass(Residual{{{from, less, diagonal().entries}}, r(), takes_alpha, diagonal(), rule},
         rule.needs_sums() ? 3 : 0);
    if (!rule.records) precondition(true);
  }

  void iterate() override {
    reserve(3, most_dot_parts(solve_.system.rows));
    if (!settings_.from_zero) multiply(solve_.x, w());
    update_residual(solve_.b, settings_.from_zero ? nullptr : w(), false);
    catch_up();
    advance_to(settings_.most_iterations);
  }

  void step(std::int64_t done) override {
    if (preconditions_late()) precondition(false);
    pass(Direction{{},
                   {{is_diagonal() ? r() : w(), diagonal().entries, done > 0 ? p() : nullptr,
                     done > 0 ? solve_.x : nullptr}},
                   p(),
                   solve_.x,
                   diagonal()});
    double* parts = solve_.work.extra.data();
    Launch launch = whole();
    const std::int64_t count = solve_.system.multiply(space_, p(), w(), parts);
    if (count > 0) launch.length = count;
    pass(StepLength{{}, {{count > 0 ? parts : p(), count > 0 ? nullptr : w()}}, true}, 1, launch);
    update_residual(r(), w(), true);
  }

  void settle() override {
    if (state_.owed != 0) kernels().combine(solve_.x, 0, {{1, solve_.x}, {state_.owed, p()}});
  }
};

}  // namespace

std::unique_ptr<Iteration> make_cg(const Solve& solve) {
  return std::make_unique<ConjugateGradients>(solve);
}

}  // namespace sptc::detail::krylov
