// An acoustic pulse on a periodic square, of order 8 in space, on any number of MPI ranks. It is
// checked against the known solution and drawn:  sptc-wave [POINTS A SIDE] [PICTURE.pgm]
#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>

#include <sptc/halo.hpp>
#include <sptc/stencil.hpp>

constexpr int radius = 4;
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

/// This rank's part of the square.
struct Part {
  MPI_Comm comm = MPI_COMM_NULL;
  int side;
  int first[2];
  int count[2];

  explicit Part(int points) : side(points), first{}, count{} {
    int ranks = 0;
    int parts[2] = {};
    int periodic[2] = {1, 1};
    int place[2] = {};
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, parts);
    MPI_Cart_create(MPI_COMM_WORLD, 2, parts, periodic, 0, &comm);
    MPI_Cart_get(comm, 2, parts, periodic, place);
    for (int d = 0; d < 2; ++d) {
      first[d] = static_cast<int>(std::int64_t{side} * place[d] / parts[d]);
      count[d] = static_cast<int>(std::int64_t{side} * (place[d] + 1) / parts[d]) - first[d];
    }
  }

  Field exact(double time) const {
    Field field("pressure", count[0] + 2 * radius, count[1] + 2 * radius);
    const Part part = *this;
    Kokkos::parallel_for(
        Points({0, 0}, {count[0], count[1]}), KOKKOS_LAMBDA(int i, int j) {
          field(i + radius, j + radius) = pressure(1.0 * (part.first[0] + i) / part.side,
                                                   1.0 * (part.first[1] + j) / part.side, time);
        });
    return field;
  }
};

/// The points that need no ghosts, and then the four strips around them.
std::array<sptc::Box, 5> boxes_of(const Part& part) {
  std::array<std::array<std::int64_t, 4>, 2> cuts{};
  for (int d = 0; d < 2; ++d) {
    const int end = radius + part.count[d];
    const int inner = std::min(2 * radius, end);
    cuts[d] = {radius, inner, std::max(inner, end - radius), end};
  }
  const auto& [x, y] = cuts;
  return {{{{x[1], y[1]}, {x[2], y[2]}},
           {{x[0], y[0]}, {x[3], y[1]}},
           {{x[0], y[2]}, {x[3], y[3]}},
           {{x[0], y[1]}, {x[1], y[2]}},
           {{x[2], y[1]}, {x[3], y[2]}}}};
}

/// Leapfrog: the next pressure is 2 now + (courant^2) laplacian(now) - before.
Field propagate(const Part& part, double courant, int steps) {
  std::vector<double> weights{-1. / 560, 8. / 315, -1. / 5,  8. / 5,   -205. / 72,
                              8. / 5,    -1. / 5,  8. / 315, -1. / 560};
  for (double& weight : weights) weight *= courant * courant;
  sptc::Stencil stencil = sptc::Stencil::star(2, weights, {sptc::Boundary::filled});
  stencil.terms.push_back({{0, 0}, 2});
  // One for each box, so that none has to plan again.
  std::vector<sptc::StencilOperator> operators;
  const auto boxes = boxes_of(part);
  while (operators.size() < boxes.size()) operators.emplace_back(stencil);
  sptc::HaloExchange halo(part.comm, {part.count[0], part.count[1]}, {radius, radius}, {false});

  const Kokkos::DefaultExecutionSpace exec;
  Field before = part.exact(-courant / part.side);
  Field now = part.exact(0);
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

/// Of at most 1024 pixels a side. Only rank 0 writes.
bool draw(const Part& part, const Field& field, const std::string& path, bool writes) {
  const int skip = (part.side + 1023) / 1024;
  const int size = (part.side + skip - 1) / skip;
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), field);
  std::vector<unsigned char> pixels(static_cast<std::size_t>(size) * size);
  for (int i = 0; i < part.count[0]; ++i) {
    for (int j = 0; j < part.count[1]; ++j) {
      const int x = part.first[0] + i;
      const int y = part.first[1] + j;
      if (x % skip != 0 || y % skip != 0) continue;
      pixels[y / skip * size + x / skip] =
          static_cast<unsigned char>(128 + 127 * std::tanh(12 * host(i + radius, j + radius)));
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, pixels.data(), size * size, MPI_UNSIGNED_CHAR, MPI_MAX, part.comm);
  if (!writes) return true;
  std::ofstream file(path, std::ios::binary);
  file << "P5 " << size << ' ' << size << " 255\n"
       << std::string(pixels.begin(), pixels.end()) << std::flush;
  if (!file) std::cerr << "cannot write " << path << '\n';
  return file.good();
}

bool simulate(int side, const std::string& path, int rank) {
  constexpr double courant = 0.25;
  Part part(side);
  const int steps = 5 * side / 2;
  const Field result = propagate(part, courant, steps);
  const Field exact = part.exact(steps * courant / side);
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
  const bool drawn = draw(part, result, path, rank == 0);
  MPI_Comm_free(&part.comm);
  return drawn && error < allowed;
}

int main(int argc, char** argv) {
  int rank = 0;
  bool passed = false;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  // On each node, Kokkos deals the GPUs out to the ranks.
  Kokkos::initialize(argc, argv);
  const long side = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 192;
  if (side >= 96 && side <= 1'000'000) {
    passed = simulate(static_cast<int>(side), argc > 2 ? argv[2] : "wave.pgm", rank);
  } else if (rank == 0) {
    std::cerr << "usage: sptc-wave [POINTS A SIDE, from 96 to 1000000] [PICTURE.pgm]\n";
  }
  Kokkos::finalize();
  MPI_Finalize();
  return passed ? 0 : 1;
}
