// One solve by a Krylov method, with PETSc's recurrences.
#pragma once

#include <memory>

#include <sptc/krylov/launch.hpp>
#include <sptc/krylov/replay.hpp>
#include <sptc/krylov/system.hpp>
#include <sptc/krylov/vectors.hpp>

namespace sptc::detail::krylov {

/// The memory of a solve, for the next to use again.
struct WorkSpace {
  std::vector<Pooled<double>> vectors;
  Pooled<State> state;
  Pooled<double> parts;
  Pooled<double> sums;
  /// The parts of a product's inner product, or the arrays of `Arnoldi`.
  Pooled<double> extra;
  Replay replay;
};

/// All is borrowed. x holds the guess, unless that is zero.
struct Solve {
  Place place;
  System& system;
  Observer& observer;
  WorkSpace& work;
  Settings settings;
  const double* b;
  double* x;
  /// If there is one, it gets each pass, and returns when that has been launched.
  std::function<void(const PassCall&)> launcher{};
};

Executor executor_for_passes(const Place& place);

/// Whether x is up to date at each call of an observer with an empty window.
constexpr bool keeps_solution_current(const Settings& settings) {
  return settings.recurrence == Recurrence::cg || settings.recurrence == Recurrence::stationary ||
         (settings.recurrence == Recurrence::bcgs && settings.is_left);
}

/// All calls are collective.
class Iteration {
 public:
  static std::unique_ptr<Iteration> of(const Solve& solve);
  Iteration(const Iteration&) = delete;
  Iteration& operator=(const Iteration&) = delete;
  virtual ~Iteration() = default;

  /// Once. Leaves the solution in x.
  Outcome run();
  /// For an observer with an empty window.
  virtual void copy_solution(double* to) { copy(solve_.x, to); }
  /// After a CG or a GMRES of k iterations, at most `longest_batch` and without a restart: the
  /// matrix in the basis of the Krylov space, as k columns of k + 1 entries.
  virtual std::vector<double> projection() const { return {}; }

 protected:
  explicit Iteration(const Solve& solve);

  virtual void iterate() = 0;
  /// Launches the iteration that follows so many others.
  virtual void step(std::int64_t done) = 0;
  /// The same for steps with the same launches.
  virtual int key_of_step(std::int64_t done) const { return done == 0 ? -1 : 0; }
  /// Comes before each step, and is never recorded.
  virtual void prepare_step(std::int64_t /*done*/) {}
  /// Comes when the passes have halted, before the observer hears of it.
  virtual void settle() {}
  /// Tells the observer of a residual, and says whether it stops.
  virtual bool review(std::int64_t iterations, double norm);

  /// Takes steps until there is an ending, or so many are done.
  void advance_to(std::int64_t end);
  /// Waits, and reviews the residuals that are new.
  void catch_up();
  void resume();
  bool has_ended() const { return outcome_.ending != Ending::not_yet; }

  /// Collective if any is new. Throws NoRoom.
  void reserve(std::size_t vectors, std::int64_t extra = 0);
  double* vector(std::size_t i) const { return solve_.work.vectors[i].data(); }

  /// The ranks add up the first `shared_sums`.
  void pass(const AnyPass& which, int shared_sums = 0) { pass(which, shared_sums, whole()); }
  void pass(const AnyPass& which, int shared_sums, Launch launch);
  Launch whole() const;
  VectorKernels<double> kernels() const { return {space_, solve_.system.rows}; }
  void copy(const double* from, double* to) const;
  void multiply(const double* x, double* y) { solve_.system.multiply(space_, x, y, nullptr); }
  /// Returns z, or r itself if the preconditioner is the identity.
  const double* preconditioned(const double* r, double* z);
  /// y = M A x or A M x, by the side.
  void apply_both(const double* x, double* y, double* spare);
  /// The residual of the guess, with M in front if that is on the left.
  void find_residual(bool from_zero, double* r, double* spare);
  /// The preconditioner if it is diagonal, and otherwise the identity.
  Diagonal diagonal() const { return solve_.system.diagonal.value_or(Diagonal()); }

  const Solve solve_;
  const Settings& settings_ = solve_.settings;
  /// The place's own, or that on which launches are being recorded.
  Space space_;
  /// As it was last seen.
  State state_{};
  Outcome outcome_;

 private:
  std::int64_t next_batch(std::int64_t before, double norm_before) const;

  std::int64_t batch_ = 1;
  bool only_launches_ = false;
};

std::unique_ptr<Iteration> make_cg(const Solve& solve);
std::unique_ptr<Iteration> make_gmres(const Solve& solve);
std::unique_ptr<Iteration> make_bcgs(const Solve& solve);
std::unique_ptr<Iteration> make_stationary(const Solve& solve);

}  // namespace sptc::detail::krylov
