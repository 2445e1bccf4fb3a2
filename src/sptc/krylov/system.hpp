// What an iteration is given: the equations, the method, and whoever watches its residuals.
#pragma once

#include <optional>
#include <stdexcept>
#include <vector>

#include <sptc/core/place.hpp>
#include <sptc/krylov/passes.hpp>

namespace sptc::detail::krylov {

/// This rank's rows. Arrays hold doubles in the space's memory. On a GPU no call need wait, and
/// each must use the instance that it is given.
class System {
 public:
  System() = default;
  System(const System&) = delete;
  System& operator=(const System&) = delete;
  virtual ~System() = default;

  /// y = A x. If `parts` is not null, it may leave numbers there whose sum is x . y. It returns
  /// their count, which is at most `most_dot_parts(rows)`, or else zero.
  virtual std::int64_t multiply(const Space& space, const double* x, double* y, double* parts) = 0;
  /// Not called if there is a `diagonal`.
  virtual void precondition(const Space& space, const double* r, double* z) = 0;
  /// On the host's memory; called only if it `is_distributed`.
  virtual void sum_over_ranks(double* /*sums*/, int /*count*/) {}
  /// Whether, since it was last asked, the first two have only launched kernels, and would launch
  /// the same again. Iterations may then run ahead of their test.
  virtual bool only_launches() { return false; }

  std::int64_t rows = 0;
  bool is_distributed = false;
  std::optional<Diagonal> diagonal;
  /// Whether the preconditioner makes a multiple of its result from a multiple of r.
  bool is_homogeneous = true;
  /// Whether launches may be recorded once and replayed.
  bool may_replay = false;
};

enum class Recurrence { cg, gmres, fgmres, bcgs, stationary };

struct Settings {
  Recurrence recurrence = Recurrence::cg;
  Norm norm = Norm::preconditioned;
  /// The side of the preconditioner, for gmres and bcgs.
  bool is_left = true;
  bool from_zero = true;
  std::int64_t most_iterations = 10'000;  ///< at least one
  int restart = 30;
  /// GMRES takes a new vector of at most this norm for zero.
  double happy_tolerance = 1e-30;
  /// At a restart, the residual may miss its estimate by this share of that at the last restart.
  double restart_tolerance = 0.1;
  /// As in `StationaryStep`.
  double weight = 1;
  double spread = 0;
};

/// Both calls come for each residual, in the order in which PETSc makes them for that method.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  virtual void show(std::int64_t /*iterations*/, double /*norm*/) {}
  virtual bool stops(std::int64_t iterations, double norm) = 0;
  /// Asked after a test. With an empty one, both calls come before the next iteration starts, and
  /// may ask for the solution. Otherwise they may come late.
  virtual Window window() const = 0;
};

struct Outcome {
  Ending ending = Ending::not_yet;
  std::int64_t iterations = 0;
  double norm = 0;
  /// Iterations that were replayed from a graph.
  std::int64_t replays = 0;
};

/// Thrown on all ranks, with the guess as it was, if one has no memory for its vectors.
struct NoRoom : std::runtime_error {
  NoRoom() : std::runtime_error("there is no room for the iteration's vectors") {}
};

}  // namespace sptc::detail::krylov
