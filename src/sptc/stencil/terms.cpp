#include <sptc/stencil/terms.hpp>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <tuple>

namespace sptc::detail::stencil {
namespace {

auto key_of(const Term& term) {
  return std::tuple(term.to, term.offset[2], term.offset[1], term.offset[0], term.from);
}

}  // namespace

Point radii_of(const std::vector<Term>& terms) {
  Point radii{};
  for (const Term& term : terms) {
    for (int a = 0; a < 3; ++a) radii[a] = std::max(radii[a], std::abs(term.offset[a]));
  }
  return radii;
}

unsigned regions_of(const std::vector<Term>& terms) {
  const Point radii = radii_of(terms);
  unsigned regions = 1;
  for (const Term& term : terms) {
    // An axis without any offset has no regions of its own to be left out.
    unsigned off_centre = 0;
    for (int a = 0; a < 3; ++a) off_centre |= (term.offset[a] != 0 || radii[a] == 0 ? 1U : 0U) << a;
    for (unsigned mask = 0; mask < 8; ++mask)
      regions |= ((mask & ~off_centre) == 0 ? 1U : 0U) << mask;
  }
  return regions;
}

std::vector<Term> sorted(std::vector<Term> terms) {
  std::stable_sort(terms.begin(), terms.end(),
                   [](const Term& a, const Term& b) { return key_of(a) < key_of(b); });
  return terms;
}

std::vector<Term> merged(const std::vector<Term>& terms) {
  std::vector<Term> result;
  for (const Term& term : sorted(terms)) {
    if (!result.empty() && key_of(result.back()) == key_of(term)) {
      result.back().weight += term.weight;
    } else {
      result.push_back(term);
    }
  }
  const auto is_zero = [](const Term& term) { return term.weight == 0; };
  result.erase(std::remove_if(result.begin(), result.end(), is_zero), result.end());
  return result;
}

std::vector<Term> polynomial_of(const std::vector<Term>& terms, const std::vector<double>& c) {
  std::vector<Term> result;
  for (std::size_t power = c.size(); power-- > 0;) {
    std::vector<Term> next{{{}, 0, 0, 0, c[power]}};
    for (const Term& outer : terms) {
      for (Term inner : result) {
        for (int a = 0; a < 3; ++a) inner.offset[a] += outer.offset[a];
        inner.weight *= outer.weight;
        next.push_back(inner);
      }
    }
    result = merged(next);
  }
  return result;
}

std::vector<double> source_polynomial(const std::vector<double>& c) {
  std::vector<double> sums(c.begin() + 1, c.end());
  std::partial_sum(sums.rbegin(), sums.rend(), sums.rbegin());
  return sums;
}

std::vector<HornerStep> horner_steps(const std::vector<double>& c) {
  const std::vector<double> sums = source_polynomial(c);
  std::vector<HornerStep> steps;
  for (std::size_t i = sums.size(); i-- > 0;) {
    const bool first = steps.empty();
    steps.push_back({first ? sums[i] : 1, first ? 1 : sums[i], sums[i], c[i]});
  }
  return steps;
}

}  // namespace sptc::detail::stencil
