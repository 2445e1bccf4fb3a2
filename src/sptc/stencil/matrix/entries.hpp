// One rank's rows of a square matrix on a grid, by their offsets instead of their columns.
#pragma once

#include <map>
#include <tuple>

#include <sptc/grid/partition.hpp>
#include <sptc/grid/stencil_data.hpp>
#include <sptc/stencil/matrix/piecewise.hpp>

namespace sptc::detail::stencil {

/// The entries that add x(p + offset, from) to y(p, to), for all points p.
struct Coupling {
  grid::Point offset{};
  int to = 0;
  int from = 0;

  bool is_central() const { return offset[0] == 0 && offset[1] == 0 && offset[2] == 0; }
  auto key() const { return std::tuple(to, offset[2], offset[1], offset[0], from); }
  bool operator<(const Coupling& other) const { return key() < other.key(); }
  bool operator==(const Coupling& other) const { return key() == other.key(); }
};

/// A vector holds the points of the rank's box, each with its fields.
struct Layout {
  int dimensions = 1;
  int fields = 1;
  grid::Partition partition;
  int part = 0;

  grid::Cuboid owned() const { return partition.reach_of(part); }
  /// The rank's points that have a neighbour at this offset.
  grid::Cuboid coupled(const grid::Point& offset) const;
  /// Of the offsets that lead to the same point of a periodic grid, the one that is stored.
  grid::Point shortest(grid::Point offset) const;
};

/// No two couplings share an entry. Where one leads off the grid its value means nothing, and is
/// chosen so as to need no cut. The products among one field's couplings have one factor.
using Entries = std::map<Coupling, Piecewise>;

/// Mirrors are folded into the rows near them; any other side that is not periodic is zero.
Entries entries_of(const Layout& layout, const Stencil& stencil);

/// Makes that choice of the values that mean nothing.
void settle(const Layout& layout, Entries& entries);

/// entries += factor * values, in one coupling.
void add_to(Entries& entries, const Coupling& coupling, double factor, const Piecewise& values);
void scale(Entries& entries, double factor);
void add_identity(const Layout& layout, Entries& entries, double factor);

/// From entries that go on into the halo, as deep as their offsets.
Entries transposed(const Layout& layout, const Entries& extended);

grid::Point reach_of(const Entries& entries);
std::int64_t stored_values(const Entries& entries);
/// The parts of the halo that one product reads.
unsigned halo_regions(const Entries& entries);
/// The largest box within `box` that no coupling cuts.
grid::Cuboid uniform_block(const Entries& entries, const grid::Cuboid& box);

/// Of this rank's rows.
double sum_of_squares(const Layout& layout, const Entries& entries);
double largest_row_sum(const Layout& layout, const Entries& entries);
/// The largest magnitude in the product with a vector of ones.
double largest_signed_row_sum(const Layout& layout, const Entries& entries);

}  // namespace sptc::detail::stencil
