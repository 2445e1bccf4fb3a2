// A shot in a 3-D medium whose speed rises with depth, of order 8 in space and in fp32, on any
// number of MPI ranks. The receivers' traces and the last wave field are checked against the exact
// solution, and a section is drawn:  sptc-seismic [POINTS A SIDE] [PICTURE.pgm]
#include <sptc/halo.hpp>

#include "ranks.hpp"

using Cube = Part<3>;
constexpr int radius = Cube::radius;
using Field = Kokkos::View<float***>;
using Series = Kokkos::View<float**>;
using Points = Kokkos::MDRangePolicy<Kokkos::Rank<3>>;

/// Lengths count points, and times count steps. Index 2 is the depth, and the shot is in the
/// middle.
struct Model {
  int side;

  KOKKOS_FUNCTION int middle() const { return side / 2; }
  KOKKOS_FUNCTION int sponge_width() const { return side / 8; }
  KOKKOS_FUNCTION double period() const { return side / 8.0 / speed_at_shot(); }
  int steps() const { return static_cast<int>(3.5 * period()); }

  /// It grows as the square of the distance from a point high above the shot. Inversion in a sphere
  /// around that point makes the medium uniform, which is why the solution is known.
  KOKKOS_FUNCTION double speed(int i, int j, int k) const {
    const double x = i - middle();
    const double y = j - middle();
    const double z = k + 2.0 * side;
    return 0.04 * (x * x + y * y + z * z) / side / side;
  }
  KOKKOS_FUNCTION double speed_at_shot() const { return speed(middle(), middle(), middle()); }

  KOKKOS_FUNCTION double distance(int i, int j, int k) const {
    const double squares = pow(i - middle(), 2.0) + pow(j - middle(), 2.0) + pow(k - middle(), 2.0);
    return sqrt(squares);
  }

  /// Ricker's.
  KOKKOS_FUNCTION double wavelet(double time) const {
    const double phase = M_PI * (time / period() - 1.25);
    return (1 - 2 * phase * phase) * exp(-phase * phase);
  }

  /// The solution of u_tt / speed^2 = laplacian(u) + 4 pi wavelet(t) delta, times the distance.
  KOKKOS_FUNCTION double exact(int i, int j, int k, double time) const {
    return wavelet(time - distance(i, j, k) / sqrt(speed(i, j, k) * speed_at_shot()));
  }

  /// How far the point is within the sponge, from 0 to 1.
  KOKKOS_FUNCTION double in_sponge(int i, int j, int k) const {
    const double to_side = fmin(fmin(fmin(1.0 * i, 1.0 * j), 1.0 * k),
                                side - 1 - fmax(fmax(1.0 * i, 1.0 * j), 1.0 * k));
    return fmax(1 - to_side / sponge_width(), 0.0);
  }
};

/// One rank's share of the survey.
struct Shot {
  Cube part;
  Model model;
  Field now = make_field();
  Field before = make_field();
  Field gain = make_field();
  Field sponge = make_field();
  Series traces;

  explicit Shot(int side) : part(side, false), model{side} {}

  Field make_field() const {
    return Field("field", part.count[0] + 2 * radius, part.count[1] + 2 * radius,
                 part.count[2] + 2 * radius);
  }

  /// Those of the whole grid's points that this rank owns, as its Views number them.
  std::vector<sptc::GridPoint> own(const std::vector<sptc::GridPoint>& points) const {
    std::vector<sptc::GridPoint> mine;
    for (sptc::GridPoint point : points) {
      bool owned = true;
      for (int d = 0; d < 3; ++d) {
        point.index[d] += radius - part.first[d];
        owned &= point.index[d] >= radius && point.index[d] < radius + part.count[d];
      }
      if (owned) mine.push_back(point);
    }
    return mine;
  }

  /// A well beside the shot.
  std::vector<sptc::GridPoint> receivers() const {
    std::vector<sptc::GridPoint> well;
    for (int k = model.side / 3; k < 3 * model.side / 4; ++k)
      well.push_back({{model.middle() + model.side / 6, model.middle(), k}});
    return own(well);
  }
};

Points own_points(const Cube& part) {
  return Points({radius, radius, radius},
                {radius + part.count[0], radius + part.count[1], radius + part.count[2]});
}

void set_medium(const Cube& part, const Model& model, const Field& gain, const Field& sponge) {
  Kokkos::parallel_for(
      own_points(part), KOKKOS_LAMBDA(int i, int j, int k) {
        const int x = part.first[0] + i - radius;
        const int y = part.first[1] + j - radius;
        const int z = part.first[2] + k - radius;
        const double speed = model.speed(x, y, z);
        const double depth = model.in_sponge(x, y, z);
        gain(i, j, k) = static_cast<float>(speed * speed);
        sponge(i, j, k) =
            static_cast<float>(exp(-6 * speed * depth * depth / model.sponge_width()));
      });
}

Series source_series(const Model& model, std::size_t sources) {
  Series series("series", model.steps(), sources);
  const auto host = Kokkos::create_mirror_view(series);
  for (int step = 0; step < model.steps() && sources > 0; ++step)
    host(step, 0) =
        static_cast<float>(4 * M_PI * pow(model.speed_at_shot(), 2) * model.wavelet(step));
  Kokkos::deep_copy(series, host);
  return series;
}

/// Leapfrog. The inner box is done while the halo travels. Ghosts beyond the cube stay zero.
void propagate(Shot& shot) {
  const Cube& part = shot.part;
  const int middle = shot.model.middle();
  const auto source_points = shot.own({{{middle, middle, middle}}});
  const sptc::PointSources source(source_points, source_series(shot.model, source_points.size()));
  const sptc::Receivers receivers(shot.receivers(), shot.traces);

  const auto laplacian = sptc::Stencil::star(3, second_derivative(1), {sptc::Boundary::filled});
  const std::vector<sptc::Box> boxes = part.boxes();
  // One for each box, so that none has to plan again. Each serves the points that are in its box.
  std::vector<sptc::StencilOperator> operators;
  while (operators.size() < boxes.size()) operators.emplace_back(laplacian);
  sptc::HaloExchange halo(part.comm, {part.count[0], part.count[1], part.count[2]},
                          {radius, radius, radius}, {false});

  const Kokkos::DefaultExecutionSpace exec;
  for (int step = 0; step < shot.model.steps(); ++step) {
    halo.start(exec, shot.now);
    for (std::size_t b = 0; b < boxes.size(); ++b) {
      if (b == 1) halo.finish();
      operators[b].apply(exec, shot.now, shot.before, boxes[b], sptc::Gain(shot.gain),
                         sptc::Diagonal(2), sptc::Previous(-1), sptc::Sponge(shot.sponge), source,
                         receivers, sptc::TimeStep{step});
    }
    std::swap(shot.now, shot.before);
  }
}

/// As a share of the wave's peak at that distance. It is 1 for anything that is not a number.
KOKKOS_FUNCTION double error_at(const Cube& part, const Model& model, int i, int j, int k, int time,
                                double value) {
  const int x = part.first[0] + i - radius;
  const int y = part.first[1] + j - radius;
  const int z = part.first[2] + k - radius;
  if (model.in_sponge(x, y, z) > 0) return 0;
  const double error = fabs(value * model.distance(x, y, z) - model.exact(x, y, z, time));
  return error < 1 ? error : 1;
}

double error_of_field(const Cube& part, const Model& model, const Field& field) {
  const int time = model.steps();
  double error = 0;
  Kokkos::parallel_reduce(
      own_points(part),
      KOKKOS_LAMBDA(int i, int j, int k, double& most) {
        most = fmax(most, error_at(part, model, i, j, k, time, field(i, j, k)));
      },
      Kokkos::Max<double>(error));
  return error;
}

double error_of_traces(const Shot& shot) {
  const auto traces = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), shot.traces);
  double error = 0;
  int number = 0;
  for (const sptc::GridPoint& receiver : shot.receivers()) {
    const auto at = [&](int d) { return static_cast<int>(receiver.index[d]); };
    for (int step = 0; step < shot.model.steps(); ++step) {
      error = fmax(error, error_at(shot.part, shot.model, at(0), at(1), at(2), step + 1,
                                   traces(step, number)));
    }
    ++number;
  }
  return error;
}

/// The vertical section through the shot and the well.
Picture draw(const Shot& shot) {
  const Cube& part = shot.part;
  Picture picture(part.side);
  const int j = shot.model.middle() - part.first[1];
  if (j < 0 || j >= part.count[1]) return picture;
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), shot.now);
  for (int i = 0; i < part.count[0]; ++i) {
    for (int k = 0; k < part.count[2]; ++k) {
      picture.set(part.first[0] + i, part.first[2] + k,
                  0.5 * part.side * host(i + radius, j + radius, k + radius));
    }
  }
  return picture;
}

bool simulate(int side, const std::string& path, int rank) {
  Shot shot(side);
  const int steps = shot.model.steps();
  shot.traces = Series("traces", steps, shot.receivers().size());
  set_medium(shot.part, shot.model, shot.gain, shot.sponge);
  propagate(shot);
  double errors[] = {error_of_traces(shot), error_of_field(shot.part, shot.model, shot.now)};
  MPI_Allreduce(MPI_IN_PLACE, errors, 2, MPI_DOUBLE, MPI_MAX, shot.part.comm);
  // The time steps are of order 2, and the sponge has a faint echo.
  const double allowed = 250.0 / side / side + 0.005;
  if (rank == 0) {
    std::cout << steps << " steps; the error is " << errors[0] << " in the traces and " << errors[1]
              << " in the field, of " << allowed << " allowed\n";
  }
  const bool drawn = draw(shot).write(path, rank);
  MPI_Comm_free(&shot.part.comm);
  return drawn && errors[0] < allowed && errors[1] < allowed;
}

int main(int argc, char** argv) {
  return Program{"seismic", 64, 96, 10'000, simulate}.main(argc, argv);
}
