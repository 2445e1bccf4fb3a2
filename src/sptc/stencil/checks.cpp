#include <sptc/stencil/checks.hpp>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

namespace sptc::detail::stencil {
namespace {

/// Leaves room for tiles and halos below 2^31.
constexpr std::int64_t max_extent = 2'100'000'000;

void check_term(const Stencil& stencil, std::size_t number) {
  const Stencil::Term& term = stencil.terms[number];
  for (int d = 0; d < 3; ++d) {
    const int offset = term.offset[d];
    if (d >= stencil.dimensions && offset != 0) {
      refuse("term ", number, " has an offset on index ", d, ", but the stencil has ",
             stencil.dimensions, " dimensions");
    }
    if (offset < -Stencil::max_radius || offset > Stencil::max_radius) {
      refuse("term ", number, " has the offset ", offset, ", but the radius is limited to ",
             Stencil::max_radius);
    }
  }
  if (std::min(term.to, term.from) < 0 || std::max(term.to, term.from) >= stencil.fields) {
    refuse("term ", number, " goes from field ", term.from, " to field ", term.to,
           ", but the fields are 0 to ", stencil.fields - 1);
  }
  if (!std::isfinite(term.weight)) refuse("the weight of term ", number, " is not finite");
}

void check_shape(const char* name, const ViewShape& view, const Stencil& stencil,
                 const ViewShape& x, std::optional<std::int64_t> last, const char* last_counts) {
  const int rank = stencil.dimensions + (last ? 1 : 0);
  if (view.rank != rank) {
    refuse(name, " has rank ", view.rank, " but needs rank ", rank, ": ", stencil.dimensions,
           " dimensions", last ? std::string(", then the ") + last_counts : "");
  }
  for (int d = 0; d < stencil.dimensions; ++d) {
    if (view.extent[d] != x.extent[d]) {
      refuse(name, " has extent ", view.extent[d], " on index ", d, ", but x has ", x.extent[d]);
    }
  }
  if (last && view.extent[rank - 1] != *last) {
    refuse("the last extent of ", name, " is ", view.extent[rank - 1], ", but the stencil has ",
           *last, " ", last_counts);
  }
}

/// From the first element to just after the last.
std::int64_t span_of(const ViewShape& view) {
  std::int64_t span = 1;
  for (int d = 0; d < view.rank; ++d) {
    if (view.extent[d] == 0) return 0;
    span += (view.extent[d] - 1) * view.stride[d];
  }
  return span;
}

/// Whether two elements of the View are this far apart. It takes the widest stride first.
bool is_a_distance(ViewShape view, std::int64_t distance) {
  int widest = -1;
  for (int d = 0; d < view.rank; ++d) {
    if (view.extent[d] > 1 && (widest < 0 || view.stride[d] > view.stride[widest])) widest = d;
  }
  if (widest < 0 || view.stride[widest] == 0) return distance == 0;
  const std::int64_t stride = view.stride[widest];
  const std::int64_t extent = std::exchange(view.extent[widest], 1);
  distance = std::abs(distance);
  const std::int64_t steps = distance / stride;
  return (steps < extent && is_a_distance(view, distance % stride)) ||
         (steps + 1 < extent && is_a_distance(view, distance % stride - stride));
}

/// Parts of one array, such as two of its time levels, may interleave without sharing an element.
bool overlap(const ViewShape& a, const ViewShape& b, int element_bytes) {
  const std::int64_t distance =
      (reinterpret_cast<std::intptr_t>(b.data) - reinterpret_cast<std::intptr_t>(a.data)) /
      element_bytes;
  if (span_of(a) == 0 || span_of(b) == 0 || distance >= span_of(a) || -distance >= span_of(b))
    return false;
  return a.stride != b.stride || a.extent != b.extent || is_a_distance(a, distance);
}

void check_views(const Stencil& stencil, const Arguments& arguments) {
  const ViewShape& x = arguments.x;
  std::optional<std::int64_t> fields;
  if (stencil.fields > 1) fields = stencil.fields;
  const auto check_input = [&](const char* name, const ViewShape& view,
                               std::optional<std::int64_t> last, const char* last_counts) {
    check_shape(name, view, stencil, x, last, last_counts);
    if (overlap(view, arguments.y, arguments.element_bytes))
      refuse(name, " and y overlap in memory");
  };
  check_input("x", x, fields, "fields");
  check_shape("y", arguments.y, stencil, x, fields, "fields");
  arguments.for_fields(
      [&](const char* name, const ViewShape& view) { check_input(name, view, fields, "fields"); });
  if (arguments.coefficients) {
    check_input("the coefficients' View", *arguments.coefficients, stencil.terms.size(), "terms");
  }
}

void check_range(const Stencil& stencil, const Arguments& arguments) {
  if (arguments.element_bytes == sizeof(double)) return;
  const auto too_large = [](double value) {
    return std::fabs(value) > FLT_MAX && std::isfinite(value);
  };
  for (const Stencil::Term& term : stencil.terms) {
    if (too_large(term.weight)) refuse("the weight ", term.weight, " is beyond the range of float");
  }
  if (too_large(arguments.alpha) || too_large(arguments.beta)) {
    refuse("alpha or beta is beyond the range of float");
  }
  const auto check_number = [&](const char* name, double number) {
    if (too_large(number)) refuse(name, ", ", number, ", is beyond the range of float");
  };
  if (arguments.gain) check_number("the gain", arguments.gain->number);
  if (arguments.diagonal) check_number("the diagonal", arguments.diagonal->number);
  if (arguments.previous) check_number("the factor of the previous y", arguments.previous->number);
  if (arguments.constant) check_number("the source", *arguments.constant);
}

void check_series(const char* name, const PointSeries& series, int steps,
                  const Arguments& arguments) {
  const ViewShape& view = series.values;
  if (view.rank != 2)
    refuse(name, " has rank ", view.rank, " but needs rank 2: time steps, then points");
  if (view.extent[1] != static_cast<std::int64_t>(series.points->size())) {
    refuse(name, " has extent ", view.extent[1], " on index 1, but there are ",
           series.points->size(), " points");
  }
  if (arguments.time_step < 0 || arguments.time_step > view.extent[0] - steps) {
    refuse(name, " has ", view.extent[0], " time steps, but the call takes ", steps, " from step ",
           arguments.time_step);
  }
  if (overlap(view, arguments.y, arguments.element_bytes)) refuse(name, " and y overlap in memory");
}

void check_time_steps(const Polynomial& polynomial, const Arguments& arguments) {
  const std::vector<double>& c = polynomial.coefficients;
  const int steps = static_cast<int>(c.size()) - 1;
  if (arguments.previous && c != Polynomial().coefficients) {
    refuse(
        "a factor of the previous y needs a single step; to fuse the steps of a scheme with two "
        "time levels, make those two fields");
  }
  if (!arguments.point_sources.points && !arguments.receivers.points) return;
  if (steps == 0 || c != Polynomial::steps(steps).coefficients)
    refuse("point sources and receivers need Polynomial::steps, with at least one step");
  if (arguments.point_sources.points)
    check_series("the point sources' series", arguments.point_sources, steps, arguments);
  if (!arguments.receivers.points) return;
  const char* traces = "the View of the receivers' traces";
  check_series(traces, arguments.receivers, steps, arguments);
  const auto check_apart = [&](const char* name, const ViewShape& view) {
    if (overlap(arguments.receivers.values, view, arguments.element_bytes))
      refuse(traces, " and ", name, " overlap in memory");
  };
  check_apart("x", arguments.x);
  arguments.for_fields(check_apart);
  if (arguments.coefficients) check_apart("the coefficients' View", *arguments.coefficients);
  if (arguments.point_sources.points)
    check_apart("the point sources' series", arguments.point_sources.values);
}

int radius_on(const Stencil& stencil, int d) {
  int radius = 0;
  for (const Stencil::Term& term : stencil.terms)
    radius = std::max(radius, std::abs(term.offset[d]));
  return radius;
}

void check_inside(const char* name, const PointSeries& series, const Stencil& stencil,
                  const Box& grid) {
  if (series.empty()) return;
  for (std::size_t p = 0; p < series.points->size(); ++p) {
    const auto& [index, field] = (*series.points)[p];
    for (int d = 0; d < 3; ++d) {
      if (d >= stencil.dimensions && index[d] != 0) {
        refuse(name, " ", p, " is at ", index[d], " on index ", d, ", but the stencil has ",
               stencil.dimensions, " dimensions");
      }
      if (d < stencil.dimensions && (index[d] < grid.begin[d] || index[d] >= grid.end[d])) {
        refuse(name, " ", p, " is outside the grid: it is at ", index[d], " on index ", d,
               ", which runs from ", grid.begin[d], " to ", grid.end[d] - 1);
      }
    }
    if (field < 0 || field >= stencil.fields) {
      refuse(name, " ", p, " is in field ", field, ", but the fields are 0 to ",
             stencil.fields - 1);
    }
  }
}

}  // namespace

void check(const Stencil& stencil) {
  if (stencil.dimensions < 1 || stencil.dimensions > 3) {
    refuse("there must be 1, 2 or 3 dimensions, not ", stencil.dimensions);
  }
  if (stencil.fields < 1) refuse("there must be at least 1 field, not ", stencil.fields);
  for (std::size_t t = 0; t < stencil.terms.size(); ++t) check_term(stencil, t);
  for (int d = 0; d < stencil.dimensions; ++d) {
    const auto& [low, high] = stencil.sides[d];
    if ((low.rule == Boundary::periodic) != (high.rule == Boundary::periodic)) {
      refuse("index ", d, " is periodic on one side only");
    }
    for (const Boundary& side : stencil.sides[d]) {
      if (side.rule != Boundary::fixed && side.value != 0) {
        refuse("a side of index ", d, " has the value ", side.value,
               ", but its rule is not `fixed`");
      }
    }
  }
}

void check(const Polynomial& polynomial) {
  const std::vector<double>& c = polynomial.coefficients;
  if (c.empty() || c.size() > Polynomial::max_degree + 1) {
    refuse("a polynomial needs from 1 to ", Polynomial::max_degree + 1, " coefficients");
  }
  for (std::size_t i = 0; i < c.size(); ++i) {
    if (!std::isfinite(c[i])) refuse("coefficient ", i, " of the polynomial is not finite");
  }
}

Box check(const Stencil& stencil, const Polynomial& polynomial, const Arguments& arguments) {
  const auto degree = static_cast<std::int64_t>(polynomial.coefficients.size()) - 1;
  check_views(stencil, arguments);
  check_time_steps(polynomial, arguments);
  check_range(stencil, arguments);
  Box box = arguments.box.value_or(Box{});
  for (int d = 0; d < stencil.dimensions; ++d) {
    const std::int64_t reach = degree * radius_on(stencil, d);
    const std::int64_t extent = arguments.x.extent[d];
    const std::int64_t low = stencil.sides[d][0].rule == Boundary::filled ? reach : 0;
    const std::int64_t high = stencil.sides[d][1].rule == Boundary::filled ? reach : 0;
    if (!arguments.box) {
      box.begin[d] = low;
      box.end[d] = std::max(low, extent - high);
    } else if (box.begin[d] < 0 || box.begin[d] > box.end[d] || box.end[d] > extent) {
      refuse("the box runs from ", box.begin[d], " to ", box.end[d], " on index ", d,
             ", where the Views have extent ", extent);
    }
    if (box.begin[d] < low || box.end[d] > extent - high) {
      refuse("a filled side of index ", d, " needs ", reach, " ghost points (the radius times the ",
             "number of steps), for which the Views' extent of ", extent,
             " has no room around the box");
    }
    if (box.end[d] - box.begin[d] + low + high > max_extent) {
      refuse("index ", d, " has more points than the limit of ", max_extent);
    }
  }
  return box;
}

void check_points(const Stencil& stencil, const Arguments& arguments, const Box& box) {
  Box sources;
  for (int d = 0; d < stencil.dimensions; ++d) {
    const auto ghosts = [&](int side) {
      return !arguments.box && stencil.sides[d][side].rule == Boundary::filled
                 ? radius_on(stencil, d)
                 : 0;
    };
    sources.begin[d] = ghosts(0);
    sources.end[d] = arguments.x.extent[d] - ghosts(1);
  }
  check_inside("point source", arguments.point_sources, stencil, sources);
  check_inside("receiver", arguments.receivers, stencil, arguments.box ? sources : box);
}

}  // namespace sptc::detail::stencil
