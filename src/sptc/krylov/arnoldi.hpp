// The passes of GMRES, as in passes.hpp: classical Gram-Schmidt in two. A vector of the basis is
// stored with a norm of at most one, and is scaled only where it is used.
#pragma once

#include <sptc/krylov/passes.hpp>

namespace sptc::detail::krylov {

/// Arrays in the space's memory, for a cycle of `restart` iterations.
struct Arnoldi {
  double* memory;
  int restart;

  /// What makes each vector of the basis a unit one.
  SPTC_HOST_DEVICE double* scales() const { return memory; }
  /// The multiples of the stored vectors that the newest loses.
  SPTC_HOST_DEVICE double* multiples() const { return scales() + restart + 1; }
  SPTC_HOST_DEVICE double* cosines() const { return multiples() + restart + 1; }
  SPTC_HOST_DEVICE double* sines() const { return cosines() + restart + 1; }
  /// Of the Hessenberg matrix, before any rotation.
  SPTC_HOST_DEVICE double* column(int j) const { return memory + size_with(j); }
  SPTC_HOST_DEVICE std::int64_t size_with(int columns) const {
    return (4 + std::int64_t{columns}) * (restart + 1);
  }
};

/// The products of w with some of the basis; the first sum is that with itself.
template <int Count>
struct Projections : NoScalars {
  static constexpr int sums = Count - 1;
  Inputs<Count> inputs;  ///< w, the diagonal's entries, and the basis
  Diagonal diagonal;
  Arnoldi arnoldi;
  int column;

  /// Those of several launches overlap by one, so they go from the end of the basis to its start.
  SPTC_HOST_DEVICE void apply(std::int64_t /*i*/, const Numbers<Count>& in, int /*none*/,
                              double* sum) const {
    const double w = diagonal.times(in[1], in[0]);
    sum[0] += w * w;
    SPTC_UNROLL
    for (int k = 2; k < Count; ++k) sum[k - 1] += w * in[k];
  }
  SPTC_HOST_DEVICE void conclude(State& state, const double* all) const {
    const double* scales = arnoldi.scales();
    state.alpha = all[0] > 0 && is_finite(all[0]) ? 1 / sqrt(all[0]) : 1;
    for (int k = 0; k <= column; ++k) {
      const double along = scales[k] * all[k + 1];
      arnoldi.column(column)[k] = scales[column] * along;
      arnoldi.multiples()[k] = scales[k] * along;
      if (!is_finite(along)) state.end(Ending::not_finite);
    }
  }
};

/// Takes some of the basis out of w, and the last launch scales it.
template <int Count>
struct Orthogonalisation {
  static constexpr int sums = 1;
  using Scalars = Numbers<Count - 1>;
  Inputs<Count> inputs;
  double* w;
  Diagonal diagonal;
  Arnoldi arnoldi;
  int first;
  int column;
  bool is_flexible;
  double happy_tolerance;

  SPTC_HOST_DEVICE Scalars scalars(const State& state) const {
    Scalars s{};
    s[0] = first + Count - 2 > column ? state.alpha : 1;
    SPTC_UNROLL
    for (int k = 2; k < Count; ++k)
      s[k - 1] = first + k - 2 <= column ? arnoldi.multiples()[first + k - 2] : 0;
    return s;
  }
  SPTC_HOST_DEVICE void apply(std::int64_t i, const Numbers<Count>& in, const Scalars& s,
                              double* sum) const {
    double value = diagonal.times(in[1], in[0]);
    SPTC_UNROLL
    for (int k = 2; k < Count; ++k) value -= s[k - 1] * in[k];
    value *= s[0];
    w[i] = value;
    sum[0] += value * value;
  }

  /// `rho` is the last entry of the rotated right-hand side.
  SPTC_HOST_DEVICE void conclude(State& state, const double* all) const {
    const double stored = sqrt(all[0]);
    const double below = arnoldi.scales()[column] * stored / state.alpha;
    double* h = arnoldi.column(column);
    h[column + 1] = below;
    arnoldi.scales()[column + 1] = stored > 0 ? 1 / stored : 0;
    if (!is_finite(below)) return state.end(Ending::not_finite);
    double last = h[0];
    for (int k = 0; k < column; ++k)
      last = arnoldi.cosines()[k] * h[k + 1] - arnoldi.sines()[k] * last;
    const double bound = smaller(fabs(below / state.rho), happy_tolerance);
    if (below < bound || (is_flexible && below == bound)) {
      state.record(0);
      return state.end(Ending::exhausted);
    }
    const double length = sqrt(last * last + below * below);
    if (length == 0)
      return is_flexible ? state.end(Ending::singular_hessenberg) : state.end(Ending::breakdown, 1);
    arnoldi.cosines()[column] = last / length;
    arnoldi.sines()[column] = below / length;
    state.rho *= -below / length;
    state.record(fabs(state.rho));
  }
};

/// Makes a vector of the basis a unit one. For the first, `norm` is its norm, and starts a cycle.
struct Normalisation {
  static constexpr int sums = 0;
  using Scalars = double;
  Inputs<1> inputs;
  double* v;
  Arnoldi arnoldi;
  int column;
  double norm;

  SPTC_HOST_DEVICE double scalars(const State& /*state*/) const {
    return column == 0 ? 1 / norm : arnoldi.scales()[column];
  }
  SPTC_HOST_DEVICE void apply(std::int64_t i, const Numbers<1>& in, double scale,
                              double* /*sum*/) const {
    v[i] = scale * in[0];
  }
  SPTC_HOST_DEVICE void conclude(State& state, const double* /*sums*/) const {
    arnoldi.scales()[column] = 1;
    if (column == 0) state.rho = norm;
  }
};

}  // namespace sptc::detail::krylov
