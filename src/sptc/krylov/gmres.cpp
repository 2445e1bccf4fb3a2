// GMRES and its flexible form. The space's memory holds the Hessenberg matrix and its rotations;
// the host solves the least-squares problem when it needs the solution.
#include <algorithm>

#include <sptc/krylov/iteration.hpp>

namespace sptc::detail::krylov {
namespace {

class MinimalResiduals final : public Iteration {
 public:
  explicit MinimalResiduals(const Solve& solve) : Iteration(solve) {}

  void copy_solution(double* to) override {
    copy(solve_.x, to);
    add_correction(to);
  }

  std::vector<double> projection() const override {
    const std::vector<double> all = fetch_arnoldi(columns_);
    std::vector<double> h(static_cast<std::size_t>(columns_) * (columns_ + 1));
    for (int j = 0; j < columns_; ++j)
      std::copy_n(all.begin() + arnoldi().size_with(j), j + 2, h.begin() + j * (columns_ + 1));
    return h;
  }

 private:
  /// The basis grows by so many vectors at once.
  static constexpr int growth = 4;

  bool is_flexible() const { return settings_.recurrence == Recurrence::fgmres; }
  /// If so, the passes of Gram-Schmidt apply it.
  bool has_left_diagonal() const { return settings_.is_left && solve_.system.diagonal; }
  int length() const {
    return static_cast<int>(std::min<std::int64_t>(settings_.restart, settings_.most_iterations));
  }
  Arnoldi arnoldi() const { return {solve_.work.extra.data(), length()}; }

  std::size_t place_of(int j) const {
    return 2 + static_cast<std::size_t>(j) * (is_flexible() ? 2 : 1);
  }
  double* spare(int i = 0) const { return vector(i); }
  double* basis(int j) const { return vector(place_of(j)); }
  /// What the preconditioner has made of that, in the flexible form.
  double* image(int j) const { return vector(place_of(j) + 1); }

  std::vector<double> fetch_arnoldi(int columns) const {
    std::vector<double> all(arnoldi().size_with(columns));
    copy_to_host(space_, all.data(), arnoldi().memory, 8 * arnoldi().size_with(columns));
    return all;
  }

  /// The multiples of the stored vectors; nothing if the problem is singular.
  std::optional<std::vector<double>> least_squares(int columns) const {
    std::vector<double> all = fetch_arnoldi(columns);
    const Arnoldi small{all.data(), length()};
    std::vector<double> y(columns + 1);
    y[0] = first_norm_;
    for (int k = 0; k < columns; ++k) {
      const double* h = small.column(k);
      const double size = std::hypot(h[k], h[k + 1]);
      if (size == 0 && !is_flexible()) return std::nullopt;
      if (size == 0) continue;
      const auto rotate = [c = h[k] / size, s = h[k + 1] / size](double* pair) {
        pair[1] = c * pair[1] - s * std::exchange(pair[0], c * pair[0] + s * pair[1]);
      };
      for (int j = k; j < columns; ++j) rotate(small.column(j) + k);
      rotate(y.data() + k);
    }
    for (int k = columns; k-- > 0;) {
      y[k] = small.column(k)[k] != 0 ? y[k] / small.column(k)[k] : 0;
      for (int i = 0; i < k; ++i) y[i] -= small.column(k)[i] * y[k];
      y[k] *= small.scales()[k];
    }
    return y;
  }

  /// By the iterations since the restart. False if there is none.
  bool add_correction(double* x) {
    const auto columns = static_cast<int>(outcome_.iterations - first_iteration_);
    if (columns == 0) return true;
    const auto y = least_squares(columns);
    if (!y) return false;
    const bool is_direct = settings_.is_left || is_flexible();
    std::vector<Term<double>> terms;
    if (is_direct) terms.push_back({1, x});
    for (int j = 0; j < columns; ++j)
      terms.push_back({(*y)[j], is_flexible() ? image(j) : basis(j)});
    kernels().combine(is_direct ? x : spare(), 0, terms);
    if (is_direct) return true;
    resume();
    kernels().combine(x, 0, {{1, x}, {1, preconditioned(spare(), spare(1))}});
    return true;
  }

  /// Starts from the true residual, of which the observer hears anew.
  void begin_cycle() {
    const bool is_first = outcome_.iterations < 0;
    const double estimate = outcome_.norm;
    if (!is_first) resume();
    find_residual(is_first && settings_.from_zero, basis(0), spare());
    pass(InnerProducts{{}, {{basis(0)}}, {}}, 1);
    double squares = 0;
    copy_to_host(space_, &squares, whole().sums, sizeof squares);
    const double norm = std::sqrt(squares);
    if (is_first) {
      state_.iterations = outcome_.iterations = 0;
      copy_to_space(space_, whole().state, &state_, sizeof state_);
    }
    if (is_finite(norm) && !is_flexible() && estimate > 0 &&
        std::fabs(norm - estimate) > settings_.restart_tolerance * first_norm_) {
      outcome_.ending = Ending::breakdown;
      return;
    }
    first_norm_ = outcome_.norm = norm;
    if (norm == 0 && !is_flexible()) {
      solve_.observer.show(outcome_.iterations, 0);
      outcome_.ending = Ending::zero_residual;
    } else if (Iteration::review(outcome_.iterations, norm) && !has_ended()) {
      outcome_.ending = Ending::by_test;
    }
    resume();
    if (!has_ended()) pass(Normalisation{{{basis(0)}}, basis(0), arnoldi(), 0, norm});
  }

  void iterate() override {
    reserve(place_of(0) + 1, Arnoldi{nullptr, length()}.size_with(length()));
    while (!has_ended()) {
      begin_cycle();
      if (has_ended()) return;
      advance_to(first_iteration_ + length());
      columns_ = static_cast<int>(state_.iterations - first_iteration_);
      if (outcome_.ending == Ending::not_finite) return;
      if (state_.unfinished == 0 && !add_correction(solve_.x)) outcome_.ending = Ending::breakdown;
      first_iteration_ = outcome_.iterations;
    }
    if (state_.ending == Ending::exhausted && outcome_.ending != Ending::breakdown) {
      if (outcome_.ending != Ending::by_test) outcome_.ending = Ending::breakdown;
      if (settings_.norm == Norm::none && !is_flexible()) outcome_.ending = Ending::exhausted;
    }
    if (columns_ > 0) solve_.observer.show(outcome_.iterations, outcome_.norm);
  }

  /// The test comes first. The last residual of a cycle is shown only if it is the last of all.
  bool review(std::int64_t iterations, double norm) override {
    if (solve_.observer.stops(iterations, norm)) return true;
    const bool is_exhausted = state_.ending == Ending::exhausted && iterations == state_.iterations;
    if (iterations < std::min(first_iteration_ + length(), settings_.most_iterations) &&
        !is_exhausted)
      solve_.observer.show(iterations, norm);
    return false;
  }

  int key_of_step(std::int64_t done) const override {
    return static_cast<int>(done - first_iteration_);
  }

  void prepare_step(std::int64_t done) override {
    const int last = std::min(divide_up(key_of_step(done) + 1, growth) * growth, length());
    reserve(place_of(last) + 1);
  }

  /// w, the diagonal's entries, and those of the basis from the first that fit.
  template <int Count>
  Inputs<Count> operands(int first, int column, const Diagonal& d) const {
    Inputs<Count> inputs{{basis(column + 1), d.entries}};
    for (int k = first; k <= column && k - first + 2 < Count; ++k) inputs[k - first + 2] = basis(k);
    return inputs;
  }

  template <int Count>
  void orthogonalise(int column) {
    constexpr int share = Count - 2;
    const Diagonal d = has_left_diagonal() ? diagonal() : Diagonal();
    Launch launch = whole();
    for (int first = column / share * share; first >= 0; first -= share) {
      launch.first_sum = first;
      launch.concludes = first == 0;
      pass(Projections<Count>{{}, operands<Count>(first, column, d), d, arnoldi(), column},
           launch.concludes ? column + 2 : 0, launch);
    }
    for (int first = 0; first <= column; first += share) {
      const Diagonal once = first == 0 ? d : Diagonal();
      launch.concludes = first + share > column;
      pass(Orthogonalisation<Count>{operands<Count>(first, column, once), basis(column + 1), once,
                                    arnoldi(), first, column, is_flexible(),
                                    settings_.happy_tolerance},
           launch.concludes ? 1 : 0, launch);
    }
  }

  void step(std::int64_t done) override {
    const int j = key_of_step(done);
    if (j > 0 && !solve_.system.is_homogeneous)
      pass(Normalisation{{{basis(j)}}, basis(j), arnoldi(), j, 0});
    if (is_flexible()) {
      copy(preconditioned(basis(j), image(j)), image(j));
      multiply(image(j), basis(j + 1));
    } else if (has_left_diagonal()) {
      multiply(basis(j), basis(j + 1));
    } else {
      apply_both(basis(j), basis(j + 1), spare());
    }
    if (j < 6) return orthogonalise<8>(j);
    j < 14 ? orthogonalise<16>(j) : orthogonalise<most_inputs>(j);
  }

  /// Of the present cycle.
  std::int64_t first_iteration_ = 0;
  double first_norm_ = 0;
  /// Of the cycle that ended last.
  int columns_ = 0;
};

}  // namespace

std::unique_ptr<Iteration> make_gmres(const Solve& solve) {
  return std::make_unique<MinimalResiduals>(solve);
}

}  // namespace sptc::detail::krylov
