#include "acoustic.hpp"

#include <sptc/stencil.hpp>

#include "acoustic_loops.hpp"
#include "stencil.hpp"
#include "timing.hpp"

namespace bench {

/// Two time levels of the wave, and its medium. Fields hold `radius` ghosts on each side.
template <class T>
struct Wave {
  using Exec = Kokkos::DefaultExecutionSpace;
  using Field = Kokkos::View<T***, Kokkos::LayoutLeft, Exec>;
  using Points =
      Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3, Kokkos::Iterate::Left, Kokkos::Iterate::Left>>;
  static constexpr double strength = 0.75;

  int radius;
  int side;
  Kokkos::Array<double, sptc::Stencil::max_radius + 1> weights{};  ///< by distance
  Field now;
  Field next;
  Field v;  ///< the square of the Courant number
  Field g;  ///< the sponge

  explicit Wave(const StencilInput& input)
      : radius(input.radius),
        side(static_cast<int>(input.side)),
        now(make()),
        next(make()),
        v(make()),
        g(make()) {
    for (const sptc::Stencil::Term& term : input.stencil.terms) {
      if (term.offset[0] >= 0 && term.offset[1] == 0 && term.offset[2] == 0)
        weights[term.offset[0]] += term.weight;
    }
  }

  Field make() const {
    return Field("wave", side + 2 * radius, side + 2 * radius, side + 2 * radius);
  }
  Points points() const {
    return Points({radius, radius, radius}, {radius + side, radius + side, radius + side});
  }
  KOKKOS_FUNCTION T first_value(int level, int i, int j, int k) const {
    return datum(Role::x, &now(i, j, k) - now.data(), level);
  }

  void reset() const {
    constexpr int sponge_points = 12;
    const Wave wave = *this;
    Kokkos::parallel_for(
        points(), KOKKOS_LAMBDA(int i, int j, int k) {
          const int index[] = {i, j, k};
          int depth = 0;
          for (const int at : index) {
            const int from_side =
                sptc::detail::smaller(at - wave.radius, wave.radius + wave.side - 1 - at);
            depth = sptc::detail::larger(depth, sponge_points - from_side);
          }
          wave.g(i, j, k) = static_cast<T>(1 - 0.001 * depth * depth);
          wave.v(i, j, k) = static_cast<T>(0.06 + 0.04 * k / (wave.side + 2 * wave.radius)) +
                            wave.first_value(2, i, j, k) / 64;
          wave.now(i, j, k) = wave.first_value(0, i, j, k);
          wave.next(i, j, k) = wave.first_value(1, i, j, k);
        });
  }

  /// One step after a reset: the worst error, as a share of `allowed` times its point's magnitude.
  double error(double allowed) const {
    const Wave wave = *this;
    double worst = 0;
    Kokkos::parallel_reduce(
        points(),
        KOKKOS_LAMBDA(int i, int j, int k, double& most) {
          double sum = 0;
          double magnitude = 0;
          const auto add = [&](double term) {
            sum += term;
            magnitude += fabs(term);
          };
          const double damping = wave.g(i, j, k);
          const double gain = damping * wave.v(i, j, k);
          add((2 * damping) * wave.now(i, j, k));
          add(gain * wave.weights[0] * wave.now(i, j, k));
          add(-damping * damping * wave.first_value(1, i, j, k));
          for (int r = -wave.radius; r <= wave.radius; ++r) {
            const double weight = r == 0 ? 0 : gain * wave.weights[r < 0 ? -r : r];
            add(weight * wave.now(i + r, j, k));
            add(weight * wave.now(i, j + r, k));
            add(weight * wave.now(i, j, k + r));
          }
          if (const int middle = wave.radius + wave.side / 2;
              i == middle && j == middle && k == middle)
            add(double{strength});
          const double share = fabs(wave.next(i, j, k) - sum) / (allowed * magnitude + 0x1p-126);
          most = fmax(most, share < 1e300 ? share : 1e300);
        },
        Kokkos::Max<double>(worst));
    return worst;
  }
};

namespace {

/// Of a leapfrog step, whose levels trade places. Throws if a step from known data is wrong.
template <class T, class Step, class Allowed>
double time_steps(Wave<T>& wave, const std::string& name, const Step& step, const Allowed& allowed,
                  double& error) {
  wave.reset();
  step();
  error = wave.error(allowed());
  require_accuracy(name, error);
  return seconds_per_call([&] {
    std::swap(wave.now, wave.next);
    step();
  });
}

template <class T>
void time_sptc(const StencilInput& input, Wave<T>& wave, Result& result) {
  using Exec = typename Wave<T>::Exec;
  const Kokkos::View<T**, Exec> series("series", 1, 1);
  Kokkos::deep_copy(series, static_cast<T>(Wave<T>::strength));
  const int middle = wave.radius + wave.side / 2;
  const sptc::PointSources source({{{middle, middle, middle}}}, series);
  sptc::StencilOperator op(input.stencil, result.requested);
  const auto step = [&] {
    op.apply(Exec(), wave.now, wave.next, sptc::Gain(wave.v), sptc::Diagonal(2), sptc::Previous(-1),
             sptc::Sponge(wave.g), source);
  };
  const auto allowed = [&] {
    result.report = op.report();
    return allowed_error(input, result.report.precision, result.report.method);
  };
  result.time_s = time_steps(wave, name(result.requested.method), step, allowed, result.error);
}

template <class T, int Radius>
void time_loops(const StencilInput& input, Wave<T>& wave, Result& result) {
  using Loop = AcousticLoop<T, Radius>;
  const auto allowed = [&] {
    return allowed_error(input, sizeof(T) == 8 ? sptc::Precision::fp64 : sptc::Precision::fp32,
                         sptc::Method::direct);
  };
  Kokkos::Array<T, Radius + 1> weights{};
  for (int r = 0; r <= Radius; ++r) weights[r] = static_cast<T>(wave.weights[r]);
  for (const typename Loop::Way& way : Loop::ways()) {
    const auto step = [&] {
      way.second({wave.now.data(), wave.next.data(), wave.v.data(), wave.g.data(), wave.side,
                  static_cast<T>(Wave<T>::strength), weights});
    };
    double error = 0;
    const double time = time_steps(wave, "the loop by " + way.first, step, allowed, error);
    if (result.baseline_s > 0 && result.baseline_s <= time) continue;
    result.baseline = "Kokkos by " + way.first;
    result.baseline_s = time;
  }
}

template <class T>
std::vector<Result> time_on(const StencilInput& input, sptc::Precision precision,
                            const std::vector<sptc::Method>& methods) {
  Wave<T> wave(input);
  Result control = stencil_result(input, sizeof(T), precision);
  control.bytes = 5.0 * sizeof(T) * static_cast<double>(input.points());
  time_sptc(input, wave, control);
  control.control_s = control.time_s;
  (input.radius == 2 ? time_loops<T, 2> : time_loops<T, 4>)(input, wave, control);
  return for_methods(control, methods, [&](Result& result) { time_sptc(input, wave, result); });
}

}  // namespace

std::vector<Result> time_acoustic(const StencilInput& input, const std::string& type,
                                  sptc::Precision precision,
                                  const std::vector<sptc::Method>& methods) {
  if (type == "f16") throw std::invalid_argument("acoustic3d needs --vectors fp32 or fp64");
  return (type == "fp64" ? time_on<double> : time_on<float>)(input, precision, methods);
}

}  // namespace bench
