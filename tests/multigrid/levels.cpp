#include "multigrid/levels.hpp"

#include <cmath>

namespace test {
namespace {

Matrix rippled_poisson(int side, double ripple) {
  const int order = side * side;
  Matrix A{order, order, {0}, {}, {}};
  for (int row = 0; row < order; ++row) {
    double diagonal = 0;
    for (const auto& [di, dj] : {std::pair(-1, 0), {1, 0}, {0, -1}, {0, 1}}) {
      const int i = row % side + di;
      const int j = row / side + dj;
      const double face = 1 + ripple * std::sin(0.9 * (i - 0.5 * di)) * std::cos(j - 0.5 * dj);
      diagonal += face;
      if (std::min(i, j) >= 0 && std::max(i, j) < side) A.add(j * side + i, -face);
    }
    A.add(row, diagonal);
    A.end_row();
  }
  return A;
}

Matrix bilinear_interpolation(int side) {
  const int coarse = side / 2;
  const auto weight = [](int fine, int from) { return 1 - std::abs(fine - 2 * from - 1) / 2.0; };
  Matrix P{side * side, coarse * coarse, {0}, {}, {}};
  for (int row = 0; row < side * side; ++row) {
    const int i = row % side;
    const int j = row / side;
    for (int cj = std::max(j - 1, 0) / 2; cj <= std::min(j / 2, coarse - 1); ++cj) {
      for (int ci = std::max(i - 1, 0) / 2; ci <= std::min(i / 2, coarse - 1); ++ci)
        P.add(cj * coarse + ci, weight(i, ci) * weight(j, cj));
    }
    P.end_row();
  }
  return P;
}

/// y + factor * A x
Vector add_product(Vector y, double factor, const Matrix& A, const Vector& x) {
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (auto e = A.offsets[row]; e < A.offsets[row + 1]; ++e)
      y[row] += factor * A.values[e] * x[A.indices[e]];
  }
  return y;
}

/// By Gauss and Jordan, without pivoting.
Vector solve_directly(const Matrix& A, Vector b) {
  std::vector<Vector> rows(A.rows, Vector(A.rows));
  for (std::int64_t i = 0; i < A.rows; ++i) {
    for (auto e = A.offsets[i]; e < A.offsets[i + 1]; ++e) rows[i][A.indices[e]] += A.values[e];
  }
  for (std::int64_t k = 0; k < A.rows; ++k) {
    for (std::int64_t i = 0; i < A.rows; ++i) {
      const double factor = i == k ? 0 : rows[i][k] / rows[k][k];
      for (std::int64_t j = 0; j < A.rows; ++j) rows[i][j] -= factor * rows[k][j];
      b[i] -= factor * b[k];
    }
  }
  for (std::int64_t i = 0; i < A.rows; ++i) b[i] /= rows[i][i];
  return b;
}

/// Chebyshev's iteration is in its form with two recurrences of two terms.
void smooth_plainly(const Matrix& A, const sptc::MultigridOptions& options, std::size_t depth,
                    int steps, const Vector& b, Vector& x) {
  const bool chebyshev = options.smoother == sptc::SmootherType::chebyshev;
  Vector diagonal(A.rows);
  double bound = 0;
  for (std::int64_t row = 0; row < A.rows; ++row) {
    double others = 0;
    for (auto e = A.offsets[row]; e < A.offsets[row + 1]; ++e) {
      diagonal[row] += A.indices[e] == row ? A.values[e] : 0;
      others += A.indices[e] == row ? 0 : std::fabs(A.values[e]);
    }
    bound = std::max(bound, 1 + others / std::fabs(diagonal[row]));
  }
  const double upper = options.bounds.empty() ? bound : options.bounds[depth].upper;
  const double lower =
      options.bounds.empty() ? (chebyshev ? 0.1 : 0.5) * bound : options.bounds[depth].lower;
  const double centre = (upper + lower) / 2;
  const double radius = (upper - lower) / 2;
  double rho = radius / centre;
  Vector move(A.rows);
  for (int step = 0; step < steps; ++step) {
    const Vector r = residual_of(A, b, x);
    const bool accelerates = chebyshev && step > 0;
    const double next = accelerates ? 1 / (2 * centre / radius - rho) : rho;
    for (std::int64_t i = 0; i < A.rows; ++i) {
      const double z = r[i] / diagonal[i];
      move[i] = accelerates ? next * rho * move[i] + 2 * next / radius * z : z / centre;
      x[i] += move[i];
    }
    rho = next;
  }
}

void cycle_plainly(const Levels& levels, const sptc::MultigridOptions& options, std::size_t depth,
                   const Vector& b, Vector& x) {
  const Matrix& A = levels.operators[depth];
  if (depth == levels.interpolations.size()) {
    if (A.rows > options.dense_limit)
      return smooth_plainly(A, options, depth, options.coarse_steps, b, x);
    x = solve_directly(A, b);
    return;
  }
  const Matrix& P = levels.interpolations[depth];
  smooth_plainly(A, options, depth, options.steps, b, x);
  Vector correction(P.columns);
  const Vector coarse_b = add_product(correction, 1, transpose(P), residual_of(A, b, x));
  cycle_plainly(levels, options, depth + 1, coarse_b, correction);
  if (options.cycle == sptc::CycleType::w && depth + 1 < levels.interpolations.size())
    cycle_plainly(levels, options, depth + 1, coarse_b, correction);
  x = add_product(x, 1, P, correction);
  smooth_plainly(A, options, depth, options.steps, b, x);
}

}  // namespace

Levels grid_levels(int side, int count, double ripple) {
  Levels levels{{rippled_poisson(side, ripple)}, {}};
  for (int depth = 1; depth < count; ++depth, side /= 2) {
    const Matrix& P = levels.interpolations.emplace_back(bilinear_interpolation(side));
    levels.operators.push_back(
        sparse_product(transpose(P), sparse_product(levels.operators.back(), P)));
  }
  return levels;
}

void multiply_values(std::vector<Matrix>& matrices, double factor) {
  for (Matrix& A : matrices) {
    for (double& value : A.values) value *= factor;
  }
}

Vector residual_of(const Matrix& A, const Vector& b, const Vector& x) {
  return add_product(b, -1, A, x);
}

Vector reference_cycle(const Levels& levels, const sptc::MultigridOptions& options,
                       const Vector& b) {
  Vector x(b.size());
  cycle_plainly(levels, options, 0, b, x);
  return x;
}

double relative_error(const Vector& x, const Vector& expected) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (std::isnan(x.at(i) - expected[i])) return HUGE_VAL;
    error = std::max(error, std::fabs(x[i] - expected[i]));
    size = std::max(size, std::fabs(expected[i]));
  }
  return error / size;
}

}  // namespace test
