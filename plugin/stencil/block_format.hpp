// A stencilsptc matrix's couplings among a rank's own points, in the format that aijsptc would
// choose.
#pragma once

#include <sptc/product/plan.hpp>
#include <sptc/stencil/matrix/product.hpp>

namespace sptc::plugin {

class BlockFormat {
 public:
  /// On several ranks it has no couplings round a periodic axis, since those come with the ghosts.
  BlockFormat(const detail::Space& space, detail::stencil::Layout layout,
              const detail::stencil::Entries& entries);

  /// False if no format serves these rows, or the space had no room.
  bool exists() const { return plan_.has_format(); }
  /// As `MatrixProduct::interior`, but on all of the rank's rows.
  std::int64_t apply(const detail::Space& space, const detail::stencil::Vectors& vectors);

  const Report& report() const { return plan_.report(); }

 private:
  detail::Plan plan_{{}, false};
};

}  // namespace sptc::plugin
