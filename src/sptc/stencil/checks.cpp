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
  if (arguments.source) check_input("the source", *arguments.source, fields, "fields");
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

Box check(const Stencil& stencil, int degree, const Arguments& arguments) {
  check_views(stencil, arguments);
  check_range(stencil, arguments);
  Box box = arguments.box.value_or(Box{});
  for (int d = 0; d < stencil.dimensions; ++d) {
    std::int64_t reach = 0;
    for (const Stencil::Term& term : stencil.terms) {
      reach = std::max(reach, std::int64_t{degree} * std::abs(term.offset[d]));
    }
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

}  // namespace sptc::detail::stencil
