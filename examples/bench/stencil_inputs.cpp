#include "stencil_inputs.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>

namespace bench {

const char* const stencil_forms =
    "  boxDd:RADIUS:SIDE   a box in D = 1, 2 or 3 dimensions, with random weights\n"
    "  starDd:RADIUS:SIDE  a star, likewise\n"
    "  heatDd:RADIUS:SIDE  a step of diffusion: a box with binomial weights\n"
    "  acoustic3d:RADIUS:SIDE  a leapfrog step of radius 2 or 4, with a medium, a sponge and a "
    "point source\n";

namespace {

using Index = std::array<std::int64_t, 3>;

void set_weights(StencilInput& input) {
  std::mt19937 random(1);
  double sum = 0;
  for (sptc::Stencil::Term& term : input.stencil.terms) {
    if (input.shape == "heat") {
      term.weight = 1;
      for (const int i : term.offset) {
        term.weight /= std::tgamma(input.radius + i + 1) * std::tgamma(input.radius - i + 1);
      }
    } else {
      term.weight = std::uniform_real_distribution<double>(-1, 1)(random);
    }
    sum += std::fabs(term.weight);
  }
  for (sptc::Stencil::Term& term : input.stencil.terms) term.weight /= sum;
}

/// Of the second derivative, by central differences.
std::vector<double> central_weights(int radius) {
  std::vector<double> weights(2 * radius + 1);
  double binomials = -1;
  for (int r = 1; r <= radius; ++r) {
    binomials *= -(radius - r + 1.0) / (radius + r);
    weights[radius - r] = weights[radius + r] = 2 * binomials / (r * r);
    weights[radius] -= 2 * weights[radius + r];
  }
  return weights;
}

StencilInput acoustic(StencilInput input, const StencilSettings& s) {
  if (input.radius != 2 && input.radius != 4)
    throw std::invalid_argument(input.name + ": the radius must be 2 or 4");
  if (s.steps > 1 || s.fields > 1 || s.variable || s.source || s.periodic || s.layout == "right") {
    throw std::invalid_argument(input.name +
                                " takes none of --n, --fields, --variable, --source, "
                                "--periodic and --layout right");
  }
  input.stencil = sptc::Stencil::star(3, central_weights(input.radius), {sptc::Boundary::filled});
  return input;
}

void repeat_for_fields(sptc::Stencil& stencil, int fields) {
  const std::vector<sptc::Stencil::Term> terms = stencil.terms;
  stencil.fields = fields;
  for (int f = 1; f < fields; ++f) {
    for (const auto& term : terms) stencil.terms.push_back({term.offset, term.weight, f, f});
  }
}

/// Takes the steps on the cube of points that one result depends on.
class Patch {
 public:
  Patch(const StencilInput& input, const Index& centre, int field)
      : input_(input), centre_(centre), field_(field), reach_(input.radius * input.steps) {}

  std::pair<double, double> result() const {
    std::vector<std::pair<double, double>> u(2 * place({}) + 1);
    for_points(reach_, [&](const Index& i, std::int64_t point) {
      const double x = datum(Role::x, point, field_);
      u[place(i)] = {x, std::fabs(x)};
    });
    for (int left = input_.steps - 1; left >= 0; --left) {
      const auto old = u;
      for_points(left * input_.radius,
                 [&](const Index& i, std::int64_t point) { u[place(i)] = step(old, i, point); });
    }
    return u[place({})];
  }

 private:
  std::size_t place(const Index& i) const {
    std::int64_t place = 0;
    for (int d = 0; d < input_.stencil.dimensions; ++d)
      place = place * (2 * reach_ + 1) + reach_ + i[d];
    return place;
  }

  /// Leaves out those beyond sides that are zero.
  template <class Body>
  void for_points(int radius, const Body& body) const {
    const int dimensions = input_.stencil.dimensions;
    const bool periodic = input_.stencil.sides[0][0].rule == sptc::Boundary::periodic;
    const std::int64_t side = input_.side;
    for (int count = static_cast<int>(std::lround(std::pow(2 * radius + 1, dimensions)));
         count-- > 0;) {
      Index i{};
      std::int64_t point = 0;
      bool inside = true;
      for (int d = dimensions - 1, rest = count; d >= 0; --d, rest /= 2 * radius + 1) {
        i[d] = rest % (2 * radius + 1) - radius;
        const std::int64_t at = centre_[d] + i[d];
        inside &= at >= 0 && at < side;
        point = point * side + (at % side + side) % side;
      }
      if (inside || periodic) body(i, point);
    }
  }

  std::pair<double, double> step(const std::vector<std::pair<double, double>>& u, const Index& i,
                                 std::int64_t point) const {
    double sum = input_.source ? datum(Role::source, point, field_) : 0;
    double magnitude = std::fabs(sum);
    for (int t = 0; t < static_cast<int>(input_.stencil.terms.size()); ++t) {
      const auto& [offset, weight, to, from] = input_.stencil.terms[t];
      if (to != field_) continue;
      const double factor = weight * (input_.variable ? datum(Role::coefficient, point, t) : 1);
      const auto& value = u[place({i[0] + offset[0], i[1] + offset[1], i[2] + offset[2]})];
      sum += factor * value.first;
      magnitude += std::fabs(factor) * value.second;
    }
    return {sum, magnitude};
  }

  const StencilInput& input_;
  Index centre_;
  int field_;
  int reach_;
};

}  // namespace

std::int64_t StencilInput::points() const {
  std::int64_t points = 1;
  for (int d = 0; d < stencil.dimensions; ++d) points *= side;
  return points;
}

StencilInput parse_stencil(const std::string& name, const StencilSettings& settings) {
  StencilInput input;
  std::array<char, 9> shape{};
  int dimensions = 0;
  long long side = 0;
  int length = 0;
  std::sscanf(name.c_str(), "%8[a-z]%1dd:%4d:%12lld%n", shape.data(), &dimensions, &input.radius,
              &side, &length);
  input.name = name;
  input.shape = shape.data();
  input.side = side;
  if (length != static_cast<int>(name.size()) || dimensions < 1 || dimensions > 3 ||
      (input.shape != "box" && input.shape != "star" && input.shape != "heat" &&
       (input.shape != "acoustic" || dimensions != 3))) {
    throw std::invalid_argument("unknown input '" + name + "'; the forms are\n" + stencil_forms);
  }
  if (input.radius < 1 || input.radius > sptc::Stencil::max_radius || side < 1 ||
      std::pow(side, dimensions) > 0x1p40) {
    throw std::invalid_argument(name +
                                ": the radius must be from 1 to 8, and the points from 1 to 2^40");
  }
  if (input.shape == "acoustic") return acoustic(input, settings);
  const bool star = input.shape == "star";
  const std::vector<double> weights(
      std::lround(std::pow(2 * input.radius + 1, star ? 1 : dimensions)));
  input.stencil = (star ? sptc::Stencil::star : sptc::Stencil::box)(
      dimensions, weights, {settings.periodic ? sptc::Boundary::periodic : sptc::Boundary::zero});
  set_weights(input);
  repeat_for_fields(input.stencil, settings.fields);
  input.steps = settings.steps > 0      ? settings.steps
                : input.shape == "heat" ? std::max(7 / input.radius, 1)
                                        : 1;
  input.variable = settings.variable;
  input.source = settings.source;
  input.with_cudnn = !settings.no_cudnn && !settings.periodic && !settings.variable &&
                     !settings.source && settings.fields == 1 && input.points() <= INT32_MAX;
  return input;
}

std::vector<SuiteEntry> stencil_suite() {
  std::vector<SuiteEntry> suite{
      {"box1d:7:104857600", "f16", true}, {"heat2d:1:10240", "f16", true},
      {"star3d:1:512", "fp64", true},     {"box3d:1:512", "fp64", true},
      {"star3d:4:512", "fp64", true},     {"acoustic3d:4:512", "fp32", true}};
  for (const char* precision : {"f16", "fp32", "fp64"}) {
    for (int radius = 1; radius <= sptc::Stencil::max_radius; ++radius) {
      suite.push_back({"box2d:" + std::to_string(radius) + ":10240", precision, radius == 7});
    }
  }
  return suite;
}

std::vector<Expected> sample_results(const StencilInput& input) {
  const int dimensions = input.stencil.dimensions;
  const int reach = input.radius * input.steps;
  const double work = std::pow(2 * reach + 1, dimensions) *
                      (1 + (input.steps - 1) * static_cast<double>(input.stencil.terms.size()));
  std::mt19937_64 random(2);
  std::vector<Expected> samples;
  for (int s = 0; s < std::clamp(3e7 / work, 8.0, 4000.0); ++s) {
    Index centre{};
    std::int64_t point = 0;
    for (int d = dimensions - 1; d >= 0; --d) {
      const std::int64_t range = s < 8               ? 1
                                 : random() % 3 == 0 ? std::min<std::int64_t>(2 * reach, input.side)
                                                     : input.side;
      const auto depth = static_cast<std::int64_t>(random() % range);
      centre[d] = (s >> d & 1) == 0 ? depth : input.side - 1 - depth;
      point = point * input.side + centre[d];
    }
    const int field = s % input.stencil.fields;
    const auto [value, magnitude] = Patch(input, centre, field).result();
    samples.push_back({point, field, value, magnitude});
  }
  return samples;
}

}  // namespace bench
