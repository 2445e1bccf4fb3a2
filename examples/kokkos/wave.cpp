// An acoustic pulse on a periodic square, of order 8 in space, on any number of MPI ranks. It is
// checked against the known solution and drawn:  sptc-wave [POINTS A SIDE] [PICTURE.pgm]
#include <sptc/halo.hpp>

#include "ranks.hpp"

using Square = Part<2>;
constexpr int radius = Square::radius;
using Field = Kokkos::View<double**>;
using Points = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;

/// A sum of standing waves, which at first is a bump of height 1 in the middle.
KOKKOS_FUNCTION double pressure(double x, double y, double time) {
  constexpr int modes = 16;
  double sum = 0;
  double weights = 0;
  for (int m = 0; m < modes; ++m) {
    for (int n = 0; n < modes; ++n) {
      const double weight = (m == 0 ? 1 : 2) * (n == 0 ? 1 : 2) * exp(-(m * m + n * n) / 40.0);
      sum += weight * cos(2 * M_PI * m * (x - 0.5)) * cos(2 * M_PI * n * (y - 0.5)) *
             cos(2 * M_PI * sqrt(1.0 * m * m + n * n) * time);
      weights += weight;
    }
  }
  return sum / weights;
}

Field exact_field(const Square& part, double time) {
  Field field("pressure", part.count[0] + 2 * radius, part.count[1] + 2 * radius);
  Kokkos::parallel_for(
      Points({0, 0}, {part.count[0], part.count[1]}), KOKKOS_LAMBDA(int i, int j) {
        field(i + radius, j + radius) = pressure(1.0 * (part.first[0] + i) / part.side,
                                                 1.0 * (part.first[1] + j) / part.side, time);
      });
  return field;
}

/// Leapfrog: the next pressure is 2 now + (courant^2) laplacian(now) - before.
Field propagate(const Square& part, double courant, int steps) {
  sptc::Stencil stencil =
      sptc::Stencil::star(2, second_derivative(courant * courant), {sptc::Boundary::filled});
  stencil.terms.push_back({{0, 0}, 2});
  // One for each box, so that none has to plan again.
  std::vector<sptc::StencilOperator> operators;
  const auto boxes = part.boxes();
  while (operators.size() < boxes.size()) operators.emplace_back(stencil);
  sptc::HaloExchange halo(part.comm, {part.count[0], part.count[1]}, {radius, radius}, {false});

  const Kokkos::DefaultExecutionSpace exec;
  Field before = exact_field(part, -courant / part.side);
  Field now = exact_field(part, 0);
  for (int step = 0; step < steps; ++step) {
    halo.start(exec, now);
    operators[0].apply(exec, 1, now, -1, before, boxes[0]);
    halo.finish();
    for (std::size_t b = 1; b < boxes.size(); ++b)
      operators[b].apply(exec, 1, now, -1, before, boxes[b]);
    std::swap(before, now);
  }
  return now;
}

Picture draw(const Square& part, const Field& field) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), field);
  Picture picture(part.side);
  for (int i = 0; i < part.count[0]; ++i) {
    for (int j = 0; j < part.count[1]; ++j)
      picture.set(part.first[0] + i, part.first[1] + j, 12 * host(i + radius, j + radius));
  }
  return picture;
}

bool simulate(int side, const std::string& path, int rank) {
  constexpr double courant = 0.25;
  Square part(side, true);
  const int steps = 5 * side / 2;
  const Field result = propagate(part, courant, steps);
  const Field exact = exact_field(part, steps * courant / side);
  double error = 0;
  Kokkos::parallel_reduce(
      Points({radius, radius}, {radius + part.count[0], radius + part.count[1]}),
      KOKKOS_LAMBDA(int i, int j, double& most) {
        const double difference = fabs(result(i, j) - exact(i, j));
        most = fmax(most, difference < 1 ? difference : 1);
      },
      Kokkos::Max<double>(error));
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, part.comm);
  // The time steps are of order 2.
  const double allowed = 30.0 / side / side + 1e-10;
  if (rank == 0)
    std::cout << steps << " steps; the error is " << error << ", of " << allowed << " allowed\n";
  const bool drawn = draw(part, result).write(path, rank);
  MPI_Comm_free(&part.comm);
  return drawn && error < allowed;
}

int main(int argc, char** argv) {
  return Program{"wave", 96, 192, 1'000'000, simulate}.main(argc, argv);
}
