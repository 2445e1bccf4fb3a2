#include "stencil/block_format.hpp"

#include <sptc/stencil/matrix/expansion.hpp>

namespace sptc::plugin {

BlockFormat::BlockFormat(const detail::Space& space, detail::stencil::Layout layout,
                         const detail::stencil::Entries& entries) {
  if (layout.partition.parts().count() > 1) layout.partition.periodic = {};
  const detail::PoolScope pool(space);
  detail::SharedCsr rows;
  try {
    rows = expand_diagonal_block(space, layout, entries, {});
  } catch (const std::exception&) {
    // There are too many rows, or there is no room. The stencil's own kernels need far less.
    return;
  }
  plan_.prepare(space, {rows}, {});
}

std::int64_t BlockFormat::apply(const detail::Space& space,
                                const detail::stencil::Vectors& vectors) {
  const std::int64_t parts = vectors.dot_parts != nullptr ? plan_.format()->dot_parts() : 0;
  detail::Operands operands{vectors.alpha, vectors.x, vectors.beta, vectors.addend, vectors.y};
  if (parts > 0) operands.dot_parts = vectors.dot_parts;
  plan_.apply(space, operands);
  return parts;
}

}  // namespace sptc::plugin
