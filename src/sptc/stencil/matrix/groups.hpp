// Sorts a matrix's terms by how their values are best stored for a product.
#pragma once

#include <string>

#include <sptc/stencil/matrix/entries.hpp>
#include <sptc/stencil/matrix/rows.hpp>

namespace sptc::detail::stencil {

/// As in "1 term" and "2 terms".
std::string counted(std::int64_t number, const char* noun);

/// It refers to the entries.
struct TermGroups {
  using Terms = std::map<Coupling, const Piecewise*>;

  /// The entries are on `box`.
  TermGroups(const Layout& layout, const Entries& entries, const grid::Cuboid& box);

  /// Of the field's scaled terms; null if it has none.
  const Piecewise* factor_of(int field) const {
    const Terms& scaled = of_field[field][FieldTerms::scaled];
    return scaled.empty() ? nullptr : scaled.begin()->second->factor();
  }
  /// Over all fields.
  int count(FieldTerms::Group group) const;
  int count_factors() const;
  /// What is stored, for a report.
  std::string describe() const;

  /// Those of the terms that have a value for each block. All such values are finite.
  Blocks blocks;
  std::vector<std::array<Terms, FieldTerms::groups>> of_field;
  Point radius;
};

}  // namespace sptc::detail::stencil
