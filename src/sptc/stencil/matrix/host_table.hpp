// A matrix's entries as a CPU reads them: each line of the grid is cut into chunks of a few points,
// and all that a chunk needs lies together, term by term.
#pragma once

#include <sptc/stencil/matrix/groups.hpp>
#include <sptc/stencil/passes.hpp>

namespace sptc::detail::stencil {

constexpr int chunk_width = 8;

struct HostTable {
  /// Terms that lead off the grid get finite values.
  HostTable(const Executor& executor, Allocations& memory, const Layout& layout,
            const TermGroups& groups, Storage storage_of_values);

  int chunks_in_a_line() const { return divide_up(box.extent(0), chunk_width); }

  Storage storage;
  grid::Cuboid box;
  Point radius;
  std::vector<Coupling> terms;
  std::vector<FieldTerms> of_field;
  /// What a chunk's place on each axis adds to the number of its first weight.
  std::array<std::vector<std::int64_t>, 3> block;
  /// For each kind of chunk, those of the terms that have a value for each block.
  const void* weights = nullptr;
  /// For each chunk and field, the factors if it has any, and then the values of its other terms.
  const void* values = nullptr;
  std::int64_t values_of_a_chunk = 0;
};

}  // namespace sptc::detail::stencil
