// Lists of terms: their extent, and the wide stencil that is a polynomial of one.
#pragma once

#include <vector>

#include <sptc/stencil/sweep.hpp>

namespace sptc::detail::stencil {

/// The largest distance of a term from the centre, on each axis.
Point radii_of(const std::vector<Term>& terms);

inline int largest_of(const Point& point) { return larger(point[0], larger(point[1], point[2])); }

/// The value for Sweep::regions.
unsigned regions_of(const std::vector<Term>& terms);

/// Sorted by the field that they add to, and then as in memory.
std::vector<Term> sorted(std::vector<Term> terms);

/// Sorted, with those of the same offset and fields added up, and without zero weights.
std::vector<Term> merged(const std::vector<Term>& terms);

/// c[0] + c[1] S + c[2] S^2 + ... on a grid without boundaries, for one field.
std::vector<Term> polynomial_of(const std::vector<Term>& terms, const std::vector<double>& c);

/// The steps by which Horner's rule applies a polynomial of degree 1 or more, from u = x.
std::vector<HornerStep> horner_steps(const std::vector<double>& c);

/// The polynomial of S that the source meets, where x meets c.
std::vector<double> source_polynomial(const std::vector<double>& c);

}  // namespace sptc::detail::stencil
