// Explicit steps of the heat equation on the unit square, checked against the known solution.
#include <cmath>
#include <iostream>

#include <sptc/stencil.hpp>

/// The largest error, relative to the solution's peak.
double diffuse(int n, int steps) {
  const double h = 1.0 / (n + 1);
  const double ratio = 0.2;  // the time step over h^2
  const Kokkos::View<double**> before("before", n, n);
  const Kokkos::View<double**> after("after", n, n);
  const Kokkos::MDRangePolicy<Kokkos::Rank<2>> points({0, 0}, {n, n});
  Kokkos::parallel_for(
      points, KOKKOS_LAMBDA(int i, int j) {
        before(i, j) = sin(M_PI * h * (i + 1)) * sin(M_PI * h * (j + 1));
      });

  sptc::Stencil step = sptc::Stencil::star(2, {ratio, -2 * ratio, ratio}, {sptc::Boundary::zero});
  step.terms.push_back({{0, 0}, 1});
  sptc::StencilOperator op(step, {}, sptc::Polynomial::steps(steps));
  op.apply(Kokkos::DefaultExecutionSpace(), 1, before, 0, after);
  std::cout << sptc::to_string(op.report());

  const double decay = std::exp(-2 * M_PI * M_PI * ratio * h * h * steps);
  double error = 0;
  Kokkos::parallel_reduce(
      points,
      KOKKOS_LAMBDA(int i, int j, double& most) {
        most = fmax(most, fabs(after(i, j) / decay - before(i, j)));
      },
      Kokkos::Max<double>(error));
  return error;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const double error = diffuse(255, 400);
  std::cout << "the error is " << error << '\n';
  return error < 1e-6 ? 0 : 1;
}
