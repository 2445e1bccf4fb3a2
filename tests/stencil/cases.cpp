#include "cases.hpp"

#include <algorithm>
#include <cmath>

namespace test {
namespace {

std::mt19937& generator() {
  static std::mt19937 random(7);
  return random;
}

int radius_of(const Stencil& stencil, int d) {
  int radius = 0;
  for (const Stencil::Term& term : stencil.terms)
    radius = std::max(radius, std::abs(term.offset[d]));
  return radius;
}

int degree_of(const Case& c) { return static_cast<int>(c.polynomial.coefficients.size()) - 1; }

/// The box with the ghosts of that many steps.
sptc::Box with_ghosts(const Case& c, int steps) {
  sptc::Box box = c.box;
  for (int d = 0; d < c.stencil.dimensions; ++d) {
    const int depth = steps * radius_of(c.stencil, d);
    if (c.stencil.sides[d][0].rule == Boundary::filled) box.begin[d] -= depth;
    if (c.stencil.sides[d][1].rule == Boundary::filled) box.end[d] += depth;
  }
  return box;
}

/// Whether a single step may read this point, of the box or its ghosts.
bool is_reached(const Case& c, const Index& i) {
  return std::any_of(c.stencil.terms.begin(), c.stencil.terms.end(),
                     [&](const Stencil::Term& term) {
                       for (int d = 0; d < 3; ++d) {
                         if ((i[d] < c.box.begin[d] || i[d] >= c.box.end[d]) && term.offset[d] == 0)
                           return false;
                       }
                       return true;
                     });
}

double value_at(const Case& c, const Values& u, Index i, int field, bool magnitudes) {
  double constants = 0;
  double sum = 0;
  for (int d = 0; d < c.stencil.dimensions; ++d) {
    const std::int64_t first = c.box.begin[d];
    const std::int64_t last = c.box.end[d] - 1;
    const auto& sides = c.stencil.sides[d];
    if (first == last && sides[0].rule == Boundary::mirror && sides[1].rule == Boundary::mirror)
      i[d] = first;
    while (i[d] < first || i[d] > last) {
      const bool low = i[d] < first;
      const Boundary& side = sides[low ? 0 : 1];
      if (side.rule == Boundary::periodic) {
        i[d] += (low ? 1 : -1) * (last - first + 1);
      } else if (side.rule == Boundary::mirror) {
        i[d] = 2 * (low ? first : last) - i[d];
      } else {
        sum += magnitudes ? std::fabs(side.value) : side.value;
        constants += side.rule == Boundary::filled ? 0 : 1;
        break;
      }
    }
  }
  return constants > 0 ? sum / constants : u(i, field);
}

bool contains(const sptc::Box& box, const Index& i) {
  for (int d = 0; d < 3; ++d) {
    if (i[d] < box.begin[d] || i[d] >= box.end[d]) return false;
  }
  return true;
}

/// The result of step number `step` from u, in the box and the ghosts that later steps need.
Values step_from(const Case& c, const Values& u, int step, bool magnitudes) {
  const auto take = [&](double value) { return magnitudes ? std::fabs(value) : value; };
  const sptc::Box box = with_ghosts(c, degree_of(c) - step - 1);
  Values next = u;
  for_box(box, [&](const Index& i) {
    for (int f = 0; f < c.stencil.fields; ++f) next(i, f) = 0;
    int t = 0;
    for (const auto& [offset, weight, to, from] : c.stencil.terms) {
      const Index at{i[0] + offset[0], i[1] + offset[1], i[2] + offset[2]};
      const double coefficient = c.coefficients ? (*c.coefficients)(i, t++) : 1;
      next(i, to) += take(weight * coefficient * value_at(c, u, at, from, magnitudes));
    }
    for (int f = 0; f < c.stencil.fields; ++f) {
      double& value = next(i, f);
      const double g = c.sponge ? take((*c.sponge)(i, f)) : 1;
      if (c.gain) value *= take((*c.gain)(i, f));
      if (c.diagonal) value += take((*c.diagonal)(i, f) * u(i, f));
      if (c.previous) value += take((*c.previous)(i, f) * g * c.y(i, f));
      value = g * (value + take(c.source ? (*c.source)(i, f) : c.constant.value_or(0)));
    }
  });
  const Values series = c.series();
  std::int64_t number = 0;
  for (const auto& [i, field] : c.point_sources) {
    const double strength = series({c.time_step + step, number++});
    if (contains(box, i)) next(i, field) += take(strength);
  }
  return next;
}

double round_off(const sptc::Report& report) {
  if (report.precision == Precision::fp64) return 0x1p-53;
  if (report.precision == Precision::fp32)
    return report.method == Method::direct ? 0x1p-24 : 0x1p-22;
  return report.precision == Precision::bf16 ? 0x1p-8 : 0x1p-11;
}

}  // namespace

std::vector<Variant> all_variants() {
  std::vector<Variant> variants;
  for (const Site site : {Site::host, Site::emulator, Site::gpu}) {
    for (const int bytes : {2, 4, 8}) {
      variants.push_back({site, Method::direct, Precision::native, bytes});
      if (site == Site::host) continue;
      variants.push_back({site, Method::banded, Precision::native, bytes});
      variants.push_back({site, Method::swapped, Precision::f16, bytes});
      if (site == Site::gpu)
        variants.push_back({site, Method::automatic, Precision::native, bytes});
      if (bytes == 2) continue;
      for (const Precision precision : {Precision::fp32, Precision::tf32, Precision::bf16}) {
        variants.push_back({site, Method::swapped, precision, bytes});
      }
    }
  }
  for (const SparseKernel kernel :
       {SparseKernel::warps, SparseKernel::tiled, SparseKernel::marching}) {
    variants.push_back({Site::gpu, Method::swapped, Precision::f16, 2, kernel});
    variants.push_back({Site::gpu, Method::swapped, Precision::fp32, 4, kernel});
  }
  return variants;
}

std::string name(const Variant& variant) {
  constexpr std::array sites{"host", "emulator", "gpu"};
  constexpr std::array kernels{"_by_warps", "_in_tiles", "_in_marches"};
  return std::string(sites.at(static_cast<std::size_t>(variant.site))) + "_" +
         sptc::name(variant.method) + "_" + sptc::name(variant.precision) + "_on_" +
         std::to_string(8 * variant.bytes) + "_bits" +
         (variant.sparse_kernel ? kernels.at(static_cast<std::size_t>(*variant.sparse_kernel))
                                : "");
}

void for_box(const sptc::Box& box, const std::function<void(const Index&)>& body) {
  for (Index i = box.begin; i[0] < box.end[0]; ++i[0]) {
    for (i[1] = box.begin[1]; i[1] < box.end[1]; ++i[1]) {
      for (i[2] = box.begin[2]; i[2] < box.end[2]; ++i[2]) body(i);
    }
  }
}

Case::Case(Stencil s, const Index& size, sptc::Polynomial p, int margin)
    : stencil(std::move(s)), polynomial(std::move(p)), box{{}, {1, 1, 1}} {
  for (int d = 0; d < stencil.dimensions; ++d) box.end[d] = size[d];
  const sptc::Box needed = with_ghosts(*this, degree_of(*this));
  for (int d = 0; d < stencil.dimensions; ++d) {
    box.begin[d] = margin - needed.begin[d];
    box.end[d] += box.begin[d];
    x.extent[d] = needed.end[d] - needed.begin[d] + 2 * margin;
  }
  x = random_values(stencil.fields);
  y = x;
  std::fill(y.data.begin(), y.data.end(), 77);
  set_beta(0);
}

Values Case::random_values(int last) const {
  Values values{x.extent, last};
  values.data.assign(x.extent[0] * x.extent[1] * x.extent[2] * last, NAN);
  for_box(with_ghosts(*this, degree_of(*this)), [&](const Index& i) {
    if (degree_of(*this) == 1 && !stencil.terms.empty() && !is_reached(*this, i)) return;
    for (int l = 0; l < last; ++l)
      values(i, l) = static_cast<double>(generator()() % 4095) / 2048 - 1;
  });
  return values;
}

void Case::set_beta(double value) {
  beta = value;
  const Values old = random_values(stencil.fields);
  for_box(box, [&](const Index& i) {
    for (int f = 0; f < stencil.fields; ++f) y(i, f) = beta == 0 ? NAN : old(i, f);
  });
}

void Case::set_previous(Factor c) {
  set_beta(1);
  beta = 0;
  previous = std::move(c);
}

Values Case::series() const {
  Values values{
      {time_step + degree_of(*this) + 2, static_cast<std::int64_t>(point_sources.size()), 1}};
  for (std::int64_t e = 0; e < values.extent[0] * values.extent[1]; ++e)
    values.data.push_back(static_cast<double>(e * 37 % 101) / 8 - 6.0625);
  return values;
}

Values Case::blank_traces() const {
  Values values{{time_step + degree_of(*this) + 2, static_cast<std::int64_t>(receivers.size()), 1}};
  values.data.assign(values.extent[0] * values.extent[1], 77);
  return values;
}

Outcome reference(const Case& c, bool magnitudes) {
  const auto take = [&](double value) { return magnitudes ? std::fabs(value) : value; };
  Outcome result{c.y, c.blank_traces()};
  if (magnitudes) {
    for (Values* untouched : {&result.y, &result.traces})
      std::fill(untouched->data.begin(), untouched->data.end(), 0);
  }
  Values u = c.x;
  const auto add = [&](double factor, const Values& values) {
    for_box(c.box, [&](const Index& i) {
      for (int f = 0; f < c.stencil.fields; ++f) result.y(i, f) += take(factor * values(i, f));
    });
  };
  for_box(c.box, [&](const Index& i) { std::fill_n(&result.y(i), c.stencil.fields, 0); });
  if (c.beta != 0) add(c.beta, c.y);
  for (int step = 0; c.alpha != 0; ++step) {
    if (const double factor = c.alpha * c.polynomial.coefficients[step]; factor != 0)
      add(factor, u);
    if (step == degree_of(c)) break;
    u = step_from(c, u, step, magnitudes);
    std::int64_t number = 0;
    for (const auto& [i, field] : c.receivers) {
      double& sample = result.traces({c.time_step + step, number++});
      if (contains(c.box, i)) sample = u(i, field);
    }
  }
  return result;
}

testing::AssertionResult agrees(const Variant& variant, const Case& c, const Outcome& outcome) {
  const sptc::Report& report = outcome.report;
  if (variant.method != Method::automatic && report.method != variant.method && degree_of(c) > 0) {
    return testing::AssertionFailure() << "another method ran: " << to_string(report);
  }
  const Outcome exact = reference(c);
  const Outcome magnitude = reference(c, true);
  const int steps = std::max(degree_of(c), 1);
  double terms = 1;
  for (int d = 0; d < 3; ++d) terms *= 2 * steps * radius_of(c.stencil, d) + 1;
  terms = std::max(steps > 1 ? terms : 0, static_cast<double>(c.stencil.terms.size())) + 3;
  if (c.gain || c.diagonal || c.previous || c.sponge) terms += 6;
  // The plain loop rounds as much as fp64 itself.
  const double share = steps * (3 * round_off(report) +
                                terms * (report.precision == Precision::fp64 ? 0x1p-52 : 0x1p-24));
  // Factors and point sources can make some values far smaller than the others, which are at most
  // about 8.
  const bool spans_range = report.method != Method::direct && report.precision != Precision::fp64 &&
                           (c.gain || c.sponge || !c.point_sources.empty());
  const double underflow = steps * (variant.bytes == 2 ? 0x1p-24 : spans_range ? 8 * 0x1p-32 : 0);
  for (const auto part : {&Outcome::y, &Outcome::traces}) {
    for (std::size_t e = 0; e < (exact.*part).data.size(); ++e) {
      const double size = (magnitude.*part).data[e];
      const double allowed = size == 0 ? 0 : share * size + underflow;
      const double value = (outcome.*part).data[e];
      if (!(std::fabs(value - (exact.*part).data[e]) <= allowed)) {
        return testing::AssertionFailure()
               << "element " << e << " of " << (part == &Outcome::y ? "y " : "the traces ")
               << testing::PrintToString((exact.*part).extent) << " is " << value << ", not within "
               << allowed << " of " << (exact.*part).data[e] << "\n"
               << to_string(report);
      }
    }
  }
  return testing::AssertionSuccess();
}

Stencil random_stencil(int dimensions, int radius, bool star, Boundary boundary) {
  const std::vector<double> zeros(
      static_cast<std::size_t>(std::pow(2 * radius + 1, star ? 1 : dimensions)));
  Stencil stencil = (star ? Stencil::star : Stencil::box)(dimensions, zeros, boundary);
  std::uniform_real_distribution<double> size(0.1, 1.9);
  for (Stencil::Term& term : stencil.terms) {
    term.weight = size(generator()) * (generator()() % 3 == 0 ? -1 : 1) /
                  static_cast<double>(stencil.terms.size());
  }
  return stencil;
}

}  // namespace test
