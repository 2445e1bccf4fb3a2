// The passes over vectors of which the iterations are made. Each offers:
//
//   inputs                      the arrays that it reads; those that are null read as zeros
//   sums                        how many it forms
//   Scalars, scalars(state)     what it needs of the state
//   apply(i, in, scalars, sum)  the work on one entry
//   conclude(state, sums)       the work on the scalars, once the sums of all ranks are known
#pragma once

#include <sptc/krylov/state.hpp>

namespace sptc::detail::krylov {

template <int Count>
using Numbers = Array<double, Count>;
template <int Count>
using Inputs = Array<const double*, Count>;

/// A diagonal preconditioner, which passes apply as they go.
struct Diagonal {
  const double* entries = nullptr;  ///< null if all are `constant`
  double constant = 1;

  SPTC_HOST_DEVICE double times(double entry, double r) const {
    return (entries != nullptr ? entry : constant) * r;
  }
};

struct NoScalars {
  using Scalars = int;
  SPTC_HOST_DEVICE int scalars(const State& /*state*/) const { return 0; }
};

struct NoSums {
  static constexpr int sums = 0;
  SPTC_HOST_DEVICE void conclude(State& /*state*/, const double* /*sums*/) const {}
};

/// What follows from the inner products of a residual r and of z, its preconditioned form.
struct ResidualRule {
  Norm norm = Norm::none;
  bool records = false;
  /// Whether it takes r . z for CG's next direction.
  bool conjugates = false;

  bool needs_sums() const { return conjugates || (records && norm != Norm::none); }

  /// They are r . r, z . z and r . z.
  SPTC_HOST_DEVICE void conclude(State& state, const double* sums) const {
    if (records) state.record(norm == Norm::none ? 0 : sqrt(fabs(sums[place_of_norm()])));
    if (!conjugates) return;
    const double before = state.rho;
    state.rho = sums[2];
    state.beta = state.iterations > 0 ? state.rho / before : 0;
    if (!is_finite(state.rho)) state.end(Ending::not_finite);
    if (state.rho == 0) state.end(Ending::zero_residual, 1);
    if (state.iterations > 0 && state.rho * before < 0)
      state.end(Ending::indefinite_preconditioner, 1);
  }

  SPTC_HOST_DEVICE int place_of_norm() const {
    return norm == Norm::unpreconditioned ? 0 : norm == Norm::preconditioned ? 1 : 2;
  }
};

/// r = s - w, or s - alpha w, with its inner products. Without r it only forms those.
struct Residual {
  static constexpr int sums = 3;
  using Scalars = double;
  Inputs<3> inputs;  ///< s, w and the diagonal's entries
  double* r;
  bool takes_alpha;
  Diagonal diagonal;
  ResidualRule rule;

  SPTC_HOST_DEVICE double scalars(const State& state) const {
    return takes_alpha ? state.alpha : 1;
  }
  SPTC_HOST_DEVICE void apply(std::int64_t i, const Numbers<3>& in, double alpha,
                              double* sum) const {
    const double value = in[0] - alpha * in[1];
    const double z = diagonal.times(in[2], value);
    if (r != nullptr) r[i] = value;
    sum[0] += value * value;
    sum[1] += z * z;
    sum[2] += value * z;
  }
  SPTC_HOST_DEVICE void conclude(State& state, const double* all) const {
    rule.conclude(state, all);
  }
};

/// The same inner products, after any other preconditioner.
struct InnerProducts : NoScalars {
  static constexpr int sums = 3;
  Inputs<2> inputs;  ///< r and z
  ResidualRule rule;

  SPTC_HOST_DEVICE void apply(std::int64_t /*i*/, const Numbers<2>& in, int /*none*/,
                              double* sum) const {
    sum[0] += in[0] * in[0];
    sum[1] += in[1] * in[1];
    sum[2] += in[0] * in[1];
  }
  SPTC_HOST_DEVICE void conclude(State& state, const double* all) const {
    rule.conclude(state, all);
  }
};

/// y = D x
struct Scaling : NoScalars, NoSums {
  Inputs<2> inputs;  ///< x and the diagonal's entries
  double* y;
  Diagonal diagonal;

  SPTC_HOST_DEVICE void apply(std::int64_t i, const Numbers<2>& in, int /*none*/,
                              double* /*sum*/) const {
    y[i] = diagonal.times(in[1], in[0]);
  }
};

/// CG's step along the old direction, and its new one.
struct Direction : NoSums {
  using Scalars = Numbers<2>;
  Inputs<4> inputs;  ///< r or z, the diagonal's entries, p and x
  double* p;
  double* x;
  Diagonal diagonal;

  SPTC_HOST_DEVICE Scalars scalars(const State& state) const { return {{state.owed, state.beta}}; }
  SPTC_HOST_DEVICE void apply(std::int64_t i, const Numbers<4>& in, const Scalars& s,
                              double* /*sum*/) const {
    if (inputs[3] != nullptr) x[i] = in[3] + s[0] * in[2];
    p[i] = diagonal.times(in[1], in[0]) + s[1] * in[2];
  }
};

/// alpha = rho / (u . v). Without v, u holds the parts of that sum.
struct StepLength : NoScalars {
  static constexpr int sums = 1;
  Inputs<2> inputs;
  /// Whether it is CG's, whose denominators must keep their sign.
  bool is_conjugate;

  SPTC_HOST_DEVICE void apply(std::int64_t /*i*/, const Numbers<2>& in, int /*none*/,
                              double* sum) const {
    sum[0] += inputs[1] != nullptr ? in[0] * in[1] : in[0];
  }
  SPTC_HOST_DEVICE void conclude(State& state, const double* all) const {
    const bool turns = state.iterations > 0 && (all[0] < 0) != (state.curvature < 0);
    state.curvature = all[0];
    if (!is_finite(all[0])) state.end(Ending::not_finite, is_conjugate ? 1 : 0);
    if (is_conjugate && (all[0] == 0 || turns)) state.end(Ending::indefinite_matrix, 1);
    if (all[0] == 0) state.end(Ending::breakdown);
    state.owed = state.alpha = state.ending == Ending::not_yet ? state.rho / all[0] : 0;
    if (state.iterations >= longest_batch) return;
    state.alphas[static_cast<int>(state.iterations)] = state.alpha;
    state.betas[static_cast<int>(state.iterations)] = state.beta;
  }
};

/// BiCGStab's p = r + beta (p - omega v).
struct StabilisedDirection : NoSums {
  using Scalars = Numbers<2>;
  Inputs<3> inputs;
  double* p;

  SPTC_HOST_DEVICE Scalars scalars(const State& state) const { return {{state.beta, state.omega}}; }
  SPTC_HOST_DEVICE void apply(std::int64_t i, const Numbers<3>& in, const Scalars& s,
                              double* /*sum*/) const {
    p[i] = in[0] + s[0] * (in[1] - s[1] * in[2]);
  }
};

/// omega = (s . t) / (t . t)
struct Stabilisation : NoScalars {
  static constexpr int sums = 3;
  Inputs<2> inputs;

  SPTC_HOST_DEVICE void apply(std::int64_t i, const Numbers<2>& in, int none, double* sum) const {
    InnerProducts{}.apply(i, in, none, sum);
  }
  SPTC_HOST_DEVICE void conclude(State& state, const double* all) const {
    if (all[1] == 0)
      return all[0] == 0 ? state.end(Ending::exhausted, 1) : state.end(Ending::breakdown);
    state.omega = all[2] / all[1];
  }
};

/// x += alpha p + omega s and r = s - omega t. Before the first iteration it only forms the sums.
struct StabilisedUpdate {
  static constexpr int sums = 2;
  using Scalars = Numbers<2>;
  Inputs<5> inputs;  ///< s, the shadow residual, t, p and x
  double* r;
  double* x;
  bool has_norm;

  SPTC_HOST_DEVICE Scalars scalars(const State& state) const {
    return {{state.alpha, state.omega}};
  }
  SPTC_HOST_DEVICE void apply(std::int64_t i, const Numbers<5>& in, const Scalars& s,
                              double* sum) const {
    const double value = in[0] - s[1] * in[2];
    if (x != nullptr) {
      x[i] = in[4] + s[0] * in[3] + s[1] * in[0];
      r[i] = value;
    }
    sum[0] += value * value;
    sum[1] += value * in[1];
  }
  SPTC_HOST_DEVICE void conclude(State& state, const double* all) const {
    state.record(has_norm ? sqrt(all[0]) : 0);
    if (state.iterations > 0 && state.rho == 0) return state.end(Ending::breakdown);
    state.beta = state.iterations > 0 ? all[1] / state.rho * (state.alpha / state.omega) : 0;
    state.rho = all[1];
  }
};

/// The step of Chebyshev's iteration, which without a spread is Richardson's: with z = D r, the
/// change is d = (omega - 1) d + omega weight z.
struct StationaryStep {
  static constexpr int sums = 0;
  using Scalars = double;
  Inputs<4> inputs;  ///< r or z, the diagonal's entries, d and x
  double* d;         ///< null if there is no spread
  double* x;
  Diagonal diagonal;
  double weight;
  /// The square of the ratio of the spectrum's width to the sum of its ends.
  double spread;

  SPTC_HOST_DEVICE double scalars(const State& state) const {
    if (state.iterations == 0) return 1;
    return 1 / (1 - spread * (state.iterations == 1 ? 2 : state.omega) / 4);
  }
  SPTC_HOST_DEVICE void apply(std::int64_t i, const Numbers<4>& in, double omega,
                              double* /*sum*/) const {
    const double change = (omega - 1) * in[2] + omega * weight * diagonal.times(in[1], in[0]);
    if (d != nullptr) d[i] = change;
    x[i] = in[3] + change;
  }
  SPTC_HOST_DEVICE void conclude(State& state, const double* /*sums*/) const {
    state.omega = scalars(state);
  }
};

/// Lets the passes go on.
struct Resumption : NoScalars {
  static constexpr int sums = 0;
  Inputs<1> inputs;
  Window window;

  SPTC_HOST_DEVICE void apply(std::int64_t /*i*/, const Numbers<1>& /*in*/, int /*none*/,
                              double* /*sum*/) const {}
  SPTC_HOST_DEVICE void conclude(State& state, const double* /*sums*/) const {
    state.window = window;
    state.is_halted = 0;
    state.owed = 0;
  }
};

}  // namespace sptc::detail::krylov
